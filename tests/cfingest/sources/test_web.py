import pytest
from pydantic import ValidationError

from benchmarks.bulletins import draw_table, write_pdf
from cfingest.batch import SourceError
from cfingest.http.failures import StopError, UnavailableError
from tests.loopback import Reply, serve_site
from tests.services.china import CHALLENGE, Bulletins
from tests.services.fetching import Fetcher, values
from tests.services.world_bank import pink_sheet, serve_edition

TABLE = (
    "<html><noscript>Please enable JavaScript</noscript><table><tr><th>Month</th><th>Cement</th></tr>"
    "<tr><td>2026-01</td><td>53,2</td></tr><tr><td>2026-02</td><td>{}</td></tr></table></html>"
)
REBAR = "螺纹钢（Φ20mm，HRB400E）"


def links(*targets, more=""):
    anchors = "".join(f'<a href="{href}">{text}</a>' for href, text in targets)
    return f'<html><meta charset="utf-8">{anchors}{more}</html>'


def paths(site):
    found = [request.path for request in site.requests if request.path != "/robots.txt"]
    site.requests.clear()
    return found


def csv_files(site, **settings):
    return Fetcher("web", url=f"{site.url}/", **{"follow": [{"pattern": r"\.csv$"}]} | settings)


def test_single_page_is_read_archived_and_then_only_when_changed(site):
    site.routes["/"] = Reply(TABLE.format("54,1"), headers={"Last-Modified": "Mon, 02 Mar 2026 00:00:00 GMT"})
    fetch = Fetcher("web", url=f"{site.url}/")
    batch = fetch()
    assert (values(batch, "Cement"), batch.coverage) == ({"2026-01-01": 53.2, "2026-02-01": 54.1}, "span")
    assert fetch() is None
    assert site.requests[-1].headers["if-modified-since"] == "Mon, 02 Mar 2026 00:00:00 GMT"
    assert fetch.kept == [(TABLE.format("54,1").encode(), f"{site.url}/")]
    site.routes["/"] = TABLE.format("55,5")
    assert values(fetch(), "Cement")["2026-02-01"] == 55.5


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (CHALLENGE, "blocked"),
        ("", "empty"),
        ("<html><p>We have moved</p></html>", "no table"),
        (Reply("", 404), "404"),
    ],
)
def test_page_without_its_table_is_a_named_failure(site, reply, cause):
    site.routes["/"] = reply
    with pytest.raises(SourceError, match=cause):
        Fetcher("web", url=site.url)()


def test_key_in_the_address_is_not_remembered_or_shown(site, monkeypatch):
    monkeypatch.setenv("TOKEN", "very-secret")
    site.routes["/"] = TABLE.format("54,1")
    fetch = Fetcher("web", url=f"{site.url}/?token=${{TOKEN}}")
    batch = fetch()
    assert site.requests[-1].query == {"token": "very-secret"}
    assert "very-secret" not in repr((fetch.memory, fetch.kept, batch))


@pytest.mark.parametrize(
    ("robots", "cause"),
    [
        ("User-agent: *\nDisallow: /*.html$", "forbids"),
        ("User-agent: costcast\nDisallow: /", "forbids"),
        (Reply(status=503), "503"),
        (Reply(status=501), "501"),
    ],
)
def test_robots_txt_is_obeyed(site, robots, cause):
    site.routes |= {"/robots.txt": robots, "/prices.html": TABLE.format("1,5")}
    with pytest.raises(SourceError, match=cause):
        Fetcher("web", url=f"{site.url}/prices.html")()
    assert paths(site) == []


def test_robots_txt_is_followed_to_another_host(site):
    with serve_site() as other:
        other.routes["/rules.txt"] = "User-agent: *\nDisallow: /"
        site.routes["/robots.txt"] = Reply(status=301, headers={"Location": f"{other.url}/rules.txt"})
        with pytest.raises(SourceError, match="forbids"):
            Fetcher("web", url=f"{site.url}/prices.html")()


def test_typed_key_that_the_page_repeats_is_not_archived(site):
    site.routes["/"] = TABLE.format("54,1").replace("</html>", "<p>Asked with typed-k3y</p></html>")
    fetch = Fetcher("web", url=f"{site.url}/?apikey=typed-k3y")
    assert len(fetch().rows) == 2
    assert b"Asked with ***" in fetch.kept[0][0]
    assert "typed-k3y" not in repr((fetch.kept, fetch.memory))


@pytest.mark.parametrize(
    ("reply", "kind"),
    [(Reply(status=503), UnavailableError), (CHALLENGE, StopError), (Reply(status=404), SourceError)],
)
def test_failed_fetch_says_by_its_type_whether_to_try_again(site, reply, kind):
    site.routes |= {"/": links(("gone.csv", "Old"), ("a.csv", "New")), "/a.csv": reply}
    with pytest.raises(SourceError) as failure:
        csv_files(site)()
    assert failure.type is kind


def test_crawl_delay_slows_the_crawl(site):
    site.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 60"
    site.routes |= {"/": links(("a.csv", "a")), "/a.csv": "Month,Sand\n2026-01,5\n"}
    with pytest.raises(SourceError, match="ran out"):
        csv_files(site, timeout=1)()
    assert "/a.csv" not in paths(site)


def test_other_host_is_asked_only_once_it_is_listed(site):
    with serve_site() as other:
        other.routes["/a.csv"] = "Month,Sand\n2026-01,5\n2026-02,6\n"
        site.routes["/"] = links((f"{other.url}/a.csv", "prices"), ("mailto:x.csv", "write"))
        with pytest.raises(SourceError, match=f'add "{other.address}" to `hosts`'):
            csv_files(site)()
        assert not other.requests
        assert len(csv_files(site, hosts=[other.address])().rows) == 2


def test_list_without_a_matching_link_is_a_changed_layout(site):
    site.routes["/"] = links(("about.html", "About"))
    with pytest.raises(SourceError, match="no link matches step 1"):
        csv_files(site)()


def test_workbook_is_followed_to_its_new_address(site):
    follow = [{"pattern": r"Monthly\.xlsx$", "limit": 1}]
    fetch = Fetcher("web", base_url=site.url, url="/en/research/commodity-markets", follow=follow)
    serve_edition(site, "old", pink_sheet({"Copper": {"2025-10": 9000, "2025-11": 9100}}))
    assert fetch().coverage == "span"
    assert fetch() is None
    serve_edition(site, "new", pink_sheet({"Copper": {"2025-11": 9100, "2025-12": 9200}}))
    assert values(fetch(), "Copper")["2025-12-01"] == 9200


def test_later_edition_wins_in_whatever_order_editions_arrive(site):
    site.routes["/"] = links(("old.csv", "February 2026"), ("new.csv", "March 2026"))
    old = "Month,Sand\n2026-01,5\n2026-02,6\n"
    site.routes |= {"/old.csv": old, "/new.csv": "Month,Sand\n2026-02,6.5\n2026-03,7\n"}
    assert values(csv_files(site)(), "Sand") == {"2026-01-01": 5, "2026-02-01": 6.5, "2026-03-01": 7}
    del site.routes["/old.csv"]
    fetch = csv_files(site)
    assert "404" in fetch().failures[0]
    site.routes["/old.csv"] = old
    assert values(fetch(), "Sand") == {"2026-01-01": 5}


def test_file_that_grows_in_place_is_rechecked_though_it_lags(site):
    site.routes["/"] = links(("sand.csv", "Sand"), ("lime.csv", "Lime"))
    site.routes |= {
        "/sand.csv": "Month,Sand\n2026-06,5\n2026-07,6\n",
        "/lime.csv": "Month,Lime\n2025-01,1\n2025-02,2\n",
    }
    fetch = csv_files(site)
    fetch()
    site.routes["/lime.csv"] += "2025-03,3\n"
    assert list(fetch().series) == ["Lime"]


def city_notice(site, month, price):
    site.routes[f"/post_{month}.html"] = links(
        (f"f/{month}.csv", "附件1：材料价格"), (f"f/chart{month}.csv", "附件2：走势图")
    )
    site.routes[f"/f/{month}.csv"] = f"序号,材料名称,单位,除税价\n1,水泥,t,{price}\n2,中砂,m3,150\n".encode(
        "gbk"
    )
    return f"post_{month}.html", f"关于发布2026年{month}月建设工程材料信息价的通知"


def test_attachment_takes_its_month_from_the_notice_on_a_list_that_grows_at_its_end(site):
    def publish(month):
        site.routes[f"/page{month}"] = links(city_notice(site, month, 400 + month))
        if month > 1:
            site.routes[f"/page{month - 1}"] += f'<li class="next"><a href="page{month}">下一页</a></li>'

    follow = [{"pattern": "信息价"}, {"pattern": r"\.csv$", "exclude": "走势图"}]
    fetch = Fetcher("web", url=f"{site.url}/page1", follow=follow, next_page=".next", recheck_days=0)
    for month in (1, 2, 3):
        publish(month)
    batch = fetch()
    assert values(batch, "水泥") == {"2026-01-01": 401, "2026-02-01": 402, "2026-03-01": 403}
    assert (batch.series["水泥"].tax_basis, batch.coverage) == ("excluded", "part")
    publish(4)
    assert values(fetch(), "水泥") == {"2026-04-01": 404}


@pytest.mark.parametrize(
    ("notice", "attachment", "headers"),
    [
        ("2026年5月信息价<span>2026-06-10</span>", "附件", {}),
        ("[2026-06-10] Prices for May 2026", "Download", {}),
        ("2026年5月信息价", "2026年材料价格表", {}),
        (
            "Prices",
            "Download",
            {"Content-Disposition": "inline; filename*=UTF-8''2026%E5%B9%B45%E6%9C%88.csv"},
        ),
    ],
)
def test_month_of_a_bulletin_is_not_its_posting_date_or_its_year(site, notice, attachment, headers):
    site.routes |= {"/": links(("notice", notice)), "/notice": links(("file", attachment))}
    site.routes["/file"] = Reply("Material,Unit,Price\nCement,t,405\nSand,t,90\n", headers=headers)
    batch = Fetcher("web", url=site.url, follow=[{}, {}])()
    assert (values(batch, "Cement"), batch.series["Cement"].frequency) == ({"2026-05-01": 405}, "month")


def test_monthly_pdfs_are_read_and_one_that_is_unreadable_is_reported(site):
    site.routes["/"] = links(*((f"{month}.pdf", f"2026年{month}月信息价") for month in (3, 2, 1)))
    for month in (1, 3):
        table = [
            ["材料名称", "单位", "税前综合价格"],
            ["圆钢", "t", f"3{month}00～3{month}50"],
            ["水泥", "t", "400"],
        ]
        site.routes[f"/{month}.pdf"] = write_pdf([draw_table(table)])
    site.routes["/2.pdf"] = write_pdf([""])
    batch = Fetcher("web", url=site.url, follow=[{"pattern": r"\.pdf$"}])()
    assert values(batch, "圆钢") == {"2026-01-01": 3125, "2026-03-01": 3325}
    assert "/2.pdf" in batch.failures[0]


@pytest.fixture
def bulletins(site):
    bulletins = Bulletins(site)
    for number, (month, third) in enumerate(
        (month, third) for month in ("2026-06", "2026-07") for third in "上中下"
    ):
        bulletins.publish(month, third, {REBAR: 3100.5 + number, "线材": 3300})
    return bulletins


def ten_day(site, **settings):
    return Fetcher(
        "web",
        url=f"{site.url}/sj/zxfb/",
        page_url="index_{page}.html",
        second_page=1,
        follow=[{"pattern": "生产资料"}],
        published="meta[name=PubDate]",
        timezone="Asia/Shanghai",
        recheck_days=0,
        **settings,
    )


def test_bulletins_are_dated_by_title_and_stamped_by_release(site, bulletins):
    batch = ten_day(site)()
    assert list(values(batch, REBAR)) == [f"2026-0{month}-{day}1" for month in "67" for day in "012"]
    assert list(values(batch, REBAR).values()) == [3100.5 + number for number in range(6)]
    assert str(batch.rows["published"].max()) == "2026-08-04 01:30:00"
    assert batch.series[REBAR].frequency == "day"


def test_later_visit_asks_only_for_the_new_and_the_newest(site, bulletins):
    fetch = ten_day(site)
    fetch()
    paths(site)
    new = bulletins.publish("2026-08", "上", {REBAR: 3200, "线材": 3300})
    batch = fetch()
    assert (values(batch, REBAR), batch.series[REBAR].frequency) == ({"2026-08-01": 3200}, "day")
    assert paths(site) == ["/sj/zxfb/", new, "/sj/zxfb/202608/t20260803_07.html", "/sj/zxfb/index_1.html"]


def test_corrected_bulletin_is_not_dated_back_to_its_release(site, bulletins):
    fetch = ten_day(site)
    fetch()
    bulletins.publish("2026-07", "下", {REBAR: 3150, "线材": 3300})
    batch = fetch()
    assert values(batch, REBAR) == {"2026-07-21": 3150}
    assert batch.rows["published"].isna().all()


def test_challenge_stops_the_crawl_and_the_next_visit_goes_on(site, bulletins):
    fetch, path = ten_day(site), "/sj/zxfb/index_2.html"
    page, site.routes[path] = site.routes[path], CHALLENGE
    batch = fetch()
    assert len(values(batch, REBAR)) == 4
    assert "blocked" in batch.failures[0]
    assert paths(site)[-1] == path
    site.routes[path] = page
    assert list(values(fetch(), REBAR)) == ["2026-06-01", "2026-06-11"]


def test_list_longer_than_its_limit_is_reported(site, bulletins):
    assert "more than 2 pages" in ten_day(site, max_pages=2)().failures[0]


def test_list_that_repeats_its_last_page_ends(site, bulletins):
    site.routes["/sj/zxfb/index_3.html"] = site.routes["/sj/zxfb/index_2.html"]
    assert ten_day(site)().failures == []
    assert paths(site)[-1] == "/sj/zxfb/index_3.html"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "example.org/prices"}, "must start with https://"),
        ({"follow": [{"select": "a["}]}, "not a CSS selector"),
        ({"follow": [{"pattern": "("}]}, "regular expression"),
        ({"next_page": ".next"}, "needs `follow`"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        Fetcher("web", **{"url": "http://127.0.0.1/"} | settings)
