import pytest

from cfingest.batch import SourceError
from tests.loopback import Reply
from tests.services.china import CHALLENGE, serve_portal
from tests.services.fetching import Fetcher, values

OLD, NEW = {"cid": "c1", "indicator": "i1"}, {"cid": "c2", "indicator": "i2"}


def source(site, **series):
    return Fetcher("nbs", base_url=site.url, series=series)


def test_tables_are_joined_into_one_series(site):
    serve_portal(
        site, {("c1", "i1"): ("CPI", "", {"202512MM": 100.8}), ("c2", "i2"): ("CPI", "", {"202601MM": 100.2})}
    )
    batch = source(site, cpi={"tables": [OLD, NEW]})()
    assert values(batch, "cpi") == {"2025-12-01": 100.8, "2026-01-01": 100.2}


@pytest.mark.parametrize(
    ("newer", "cause"),
    [
        (("CPI", "%", {}), "table c2 has no values"),
        (("CPI", "%", {"202512MM": 3}), "both 1.0 and 3.0"),
        (("CPI", "点", {"202601MM": 3}), "different units"),
    ],
)
def test_tables_that_do_not_join_are_a_failure(site, newer, cause):
    serve_portal(site, {("c1", "i1"): ("CPI", "%", {"202512MM": 1}), ("c2", "i2"): newer})
    with pytest.raises(SourceError, match=cause):
        source(site, cpi={"tables": [OLD, NEW]})()


def test_year_to_date_series_is_marked_and_has_no_january(site):
    serve_portal(
        site, {("c1", "i1"): ("水泥产量累计值", "万吨", {"202512MM": 900, "202601MM": "", "202602MM": 120})}
    )
    batch = source(site, output=OLD, stock=OLD | {"cumulative": False})()
    assert values(batch, "output") == {"2025-12-01": 900, "2026-02-01": 120}
    assert [(info.is_cumulative, info.unit) for info in batch.series.values()] == [
        (True, "万吨"),
        (False, "万吨"),
    ]


@pytest.mark.parametrize(
    ("frequency", "code", "day"), [("quarter", "202504SS", "2025-10-01"), ("year", "2025YY", "2025-01-01")]
)
def test_quarters_and_years_are_dated_by_their_first_day(site, frequency, code, day):
    serve_portal(site, {("c1", "i1"): ("GDP", "亿元", {code: 5})})
    assert values(source(site, gdp=OLD | {"frequency": frequency})(), "gdp") == {day: 5}


@pytest.mark.parametrize("label", [{}, {"label": "水泥"}])
def test_id_that_comes_to_mean_another_series_is_a_failure(site, label):
    tables = {("c1", "i1"): ("水泥产量", "万吨", {"202603MM": 1})}
    serve_portal(site, tables)
    fetch = source(site, output=OLD | label)
    fetch()
    tables["c1", "i1"] = ("钢筋产量", "万吨", {"202603MM": 1})
    with pytest.raises(SourceError, match="钢筋产量"):
        fetch()


@pytest.mark.parametrize(("reply", "requests"), [(CHALLENGE, 1), (Reply("", 403), 2)])
def test_firewall_is_reported_and_left_alone(site, reply, requests):
    site.routes["/stream/esData"] = reply
    with pytest.raises(SourceError, match="blocked"):
        source(site, a=OLD, b=NEW, c=NEW)()
    assert len(site.requests) == requests


def test_recorded_reply_gives_only_the_indicator_asked_for(site, shared):
    site.routes["/stream/esData"] = (shared / "data/replies/nbs/values_floor_space.json").read_bytes()
    batch = source(site, starts={"cid": "c", "indicator": "17660a75e3494e389bad3658ff124995"})("2026-11-01")
    found = values(batch, "starts")
    assert (len(found), found["2026-02-01"], found["2026-09-01"]) == (8, 5083.9, 34031.3)
    assert batch.series["starts"].is_cumulative


@pytest.mark.parametrize(("newer", "unit"), [("无", None), ("%", "%")])
def test_unit_that_says_none_is_no_unit(site, newer, unit):
    serve_portal(
        site, {("c1", "i1"): ("CPI", "无", {"202512MM": 1}), ("c2", "i2"): ("CPI", newer, {"202601MM": 2})}
    )
    assert source(site, cpi={"tables": [OLD, NEW]})().series["cpi"].unit == unit
