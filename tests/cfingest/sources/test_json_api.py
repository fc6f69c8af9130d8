import json
from urllib.parse import parse_qsl

import pytest
from pydantic import ValidationError

from cfingest.batch import SourceError
from tests.loopback import Reply, serve_site
from tests.services.china import CHALLENGE
from tests.services.fetching import Fetcher, values

ROWS = [{"month": f"2026-0{month}", "price": month} for month in range(1, 6)]


def source(site, **settings):
    defaults = {"url": f"{site.url}/", "records": "rows", "period": "month"}
    return Fetcher("json", **defaults | ({} if "values" in settings else {"value": "price"}) | settings)


def page_of(first, **more):
    return json.dumps({"rows": ROWS[first : first + 2], "total": 5, "pages": 3} | more)


def test_fields_of_a_record_become_series(site):
    site.routes["/"] = json.dumps({"rows": [{"month": "2026-05-20", "1Y": "3.000", "5Y": "3.50"}]})
    batch = source(site, values={"short": '"1Y"', "long": '"5Y"'}, frequency="month")()
    assert (values(batch, "short"), values(batch, "long")) == ({"2026-05-01": 3}, {"2026-05-01": 3.5})


@pytest.mark.parametrize(
    ("paging", "answer"),
    [
        ({"pages": "pages"}, lambda at: page_of(2 * int(at) - 2)),
        ({"first_page": 0}, lambda at: page_of(2 * int(at))),
        ({"by": "offset", "total": "total"}, lambda at: page_of(int(at))),
        (
            {"by": "cursor", "next": "after"},
            lambda at: page_of(len(at), after=None if at == "xxxx" else at + "xx"),
        ),
    ],
)
def test_every_page_is_read(site, paging, answer):
    site.routes["/"] = lambda request: answer(request.query.get("at", ""))
    assert source(site, paging={"parameter": "at"} | paging)().rows["value"].tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (Reply(status=500), "HTTP 500"),
        (page_of(0), "repeats"),
        (page_of(9), "is empty"),
        (page_of(2), "more than 2 pages"),
    ],
)
def test_pages_that_stop_short_fail_the_fetch(site, second, cause):
    site.routes["/"] = lambda request: page_of(0) if request.query["at"] == "1" else second
    with pytest.raises(SourceError, match=cause):
        source(site, paging={"parameter": "at", "total": "total", "max_pages": 2})()


def test_post_carries_its_page_key_and_day(site, monkeypatch):
    monkeypatch.setenv("TOKEN", "very-secret")
    site.routes["/"] = lambda request: page_of(2 * json.loads(request.body)["page"] - 2, echo="very-secret")
    paging = {"parameter": "page", "pages": "pages"}
    fetch = source(site, body={"to": "{today}"}, headers={"Authorization": "Bearer ${TOKEN}"}, paging=paging)
    assert len(fetch().rows) == 5
    assert json.loads(site.requests[2].body) == {"to": "2026-09-15", "page": 3}
    assert site.requests[0].headers["authorization"] == "Bearer very-secret"
    assert "very-secret" not in repr(fetch.kept)


def test_redirect_to_another_host_is_not_followed(site):
    with serve_site() as other:
        site.routes["/"] = Reply(status=307, headers={"Location": other.url})
        with pytest.raises(SourceError, match=f'add "{other.address}" to `hosts`'):
            source(site)()
        assert not other.requests


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (CHALLENGE, "blocked"),
        ("", "empty"),
        ('{"error": "no such report"}', "finds no list.*no such report"),
        ('{"rows": []}', "no records"),
        ('{"rows": [{"month": "2026-01", "cost": 1}]}', "no record has a value"),
        ('{"rows": [{"date": "2026-01", "price": 1}]}', "no period"),
        ('{"rows": [{"month": "2026-01", "price": "53,2"}]}', "decimal"),
        ('{"rows": [{"month": "2026-01", "price": {"net": 1}}]}', "not a number"),
        (
            '{"rows": [{"month": "2026-01", "price": 1}, {"month": "2026-01", "price": 2}]}',
            "both 1.0 and 2.0",
        ),
    ],
)
def test_reply_without_sound_values_is_a_named_failure(site, body, cause):
    site.routes["/"] = body
    with pytest.raises(SourceError, match=cause):
        source(site)()


def test_bad_expression_is_refused_with_the_settings(site):
    with pytest.raises(ValidationError, match="quote an unusual name"):
        source(site, value="1Y")


def test_lists_of_years_and_issues_lead_to_prices_and_old_issues_are_read_once(site):
    issues = {"2025": [{"id": 1, "yearMonth": "2025-12"}], "2026": [{"id": 2, "yearMonth": "2026-03"}]}

    def form(request):
        return dict(parse_qsl(request.body.decode()))

    def prices(request):
        issue = int(form(request)["periodId"])
        items = [("水泥", "P.O 42.5", f"{400 + issue}"), ("碎石", "5~25", "100-120"), ("钢筋", None, "")]
        return json.dumps(
            {"rows": [{"mc": name, "gg": spec, "dw": "t", "djSq": price} for name, spec, price in items]}
        )

    site.routes["/yearinfo"] = json.dumps([2026, 2025])
    site.routes["/currentyear"] = lambda request: json.dumps(issues[form(request)["year"]])
    site.routes["/all"] = prices
    each = [
        {"url": "yearinfo", "method": "POST", "fields": {"year": "@"}},
        {"url": "currentyear", "form": {"year": "{year}"}, "fields": {"issue": "id", "month": "yearMonth"}},
    ]
    fields = {"series": "[mc, gg]", "value": "djSq", "unit": "dw"}
    fetch = source(site, base_url=site.url, url="all", each=each, form={"periodId": "{issue}"}, **fields)
    batch = fetch()
    assert values(batch, "水泥 P.O 42.5") == {"2025-12-01": 401, "2026-03-01": 402}
    assert values(batch, "碎石 5~25")["2026-03-01"] == 110
    assert (len(batch.series), batch.coverage, batch.failures) == (2, "part", [])
    issues["2026"].append({"id": 3, "yearMonth": "2026-04"})
    assert values(fetch(), "水泥 P.O 42.5") == {"2026-03-01": 402, "2026-04-01": 403}


DBNOMICS = {"records": "series.docs", "series": "series_code", "value": "value", "period": "period"}


def test_parallel_arrays_are_paired_and_where_picks_records(site):
    docs = [{"series_code": code, "period": ["2026-01", "2026-02"], "value": ["NA", 1.125]} for code in "AB"]
    site.routes["/"] = json.dumps({"series": {"docs": docs}})
    batch = source(site, where="series_code == 'B'", decimal=",", **DBNOMICS)()
    assert (list(batch.series), values(batch, "B")) == (["B"], {"2026-02-01": 1.125})


def test_recorded_dbnomics_reply_gives_every_number(site, shared):
    body = site.routes["/"] = (shared / "data/replies/dbnomics/monthly_with_na.json").read_bytes()
    batch = source(
        site, paging={"parameter": "offset", "by": "offset", "total": "series.num_found"}, **DBNOMICS
    )()
    docs = json.loads(body)["series"]["docs"]
    assert len(batch.series) == 3
    for doc in docs:
        pairs = zip(doc["period_start_day"], doc["value"], strict=True)
        assert values(batch, doc["series_code"]) == {day: value for day, value in pairs if value != "NA"}
