import pytest

from cfingest.batch import SourceError
from cfingest.http.failures import UnavailableError
from tests.services.bls import Bls, rows
from tests.services.fetching import Fetcher, values
from tests.services.histories import months, walk

HISTORY = rows(walk("A", months("2015-01", "2026-07")))
THIRTY = {f"S{number:02}": HISTORY for number in range(30)}


def source(site, series=("A",), start=2015, **settings):
    return Fetcher("bls", base_url=site.url, series=list(series), start=start, **settings)


def windows(service):
    return [(int(query["startyear"]), int(query["endyear"])) for query in service.queries]


def test_long_range_is_asked_in_windows_and_reaches_the_newest_year(site):
    service = Bls(site, {"A": HISTORY})
    assert sorted(values(source(site)(), "A")) == [f"{month}-01" for month in months("2015-01", "2026-07")]
    assert windows(service) == [(2017, 2026), (2015, 2016)]


def test_range_that_bls_cut_short_is_a_failure(site):
    Bls(site, {"A": HISTORY}, years=5)
    with pytest.raises(SourceError, match="Year range has been reduced"):
        source(site)()


def test_later_fetches_ask_for_recent_years_and_monthly_for_all(site):
    service, fetch = Bls(site, {"A": HISTORY}), source(site)
    for day in ("2026-09-15", "2026-09-16", "2026-10-15"):
        fetch(day)
    assert [start for start, _ in windows(service)] == [2017, 2015, 2017, 2017, 2015]


def test_dash_is_missing_and_footnote_p_is_provisional(site):
    data = rows({"2025-09": 101, "2025-10": "-", "2025-11": 103})
    data[0]["footnotes"] = [{"code": "P", "text": "Preliminary"}]
    Bls(site, {"A": data})
    batch = source(site)()
    assert values(batch, "A") == {"2025-09-01": 101, "2025-11-01": 103}
    assert batch.rows["is_provisional"].tolist() == [False, True]


def test_annual_average_is_no_month(site):
    Bls(site, {"A": rows({"2024-11": 109, "2024-12": 110, "2024-13": 105}), "B": rows({"2024-13": 7})})
    batch = source(site, "AB")()
    assert values(batch, "A") == {"2024-11-01": 109, "2024-12-01": 110}
    assert list(batch.series) == ["A"]
    assert "B has no monthly data" in batch.failures[0]


def test_unknown_id_costs_no_other_series(site):
    Bls(site, {"AB": HISTORY})
    batch = source(site, ["A", "AB"])()
    assert list(batch.series) == ["AB"]
    assert "BLS has no series A;" in batch.failures[0]


@pytest.mark.parametrize("note", ["Database is locked for Series {}", "Series {} is being rebuilt."])
def test_unknown_note_on_old_years_fails_its_series_until_they_come_whole(site, note):
    service, fetch = Bls(site, dict.fromkeys("ABCD", HISTORY)), source(site, "ABCD")
    service.notes = lambda query: [note.format(code) for code in "ABC" if query["endyear"] == "2016"]
    batch = fetch()
    assert list(batch.series) == ["D"]
    assert batch.failures[0].endswith(note.format("A"))
    service.notes = lambda query: ["Unable to get Catalog Data for series A"]
    assert len(values(fetch("2026-09-16"), "A")) == len(HISTORY)


def test_note_that_names_no_series_is_an_outage_of_all(site):
    Bls(site, {"A": HISTORY}).notes = lambda query: ["Partial results."]
    with pytest.raises(UnavailableError, match="Partial results"):
        source(site)()


def test_spent_quota_keeps_whole_series_and_the_rest_come_first_next_day(site):
    service, fetch = Bls(site, THIRTY, quota=3), source(site, THIRTY)
    batch = fetch()
    assert batch.rows.groupby("series").size().tolist() == [len(HISTORY)] * 25
    assert "daily quota" in batch.failures[0]
    service.quota = 2
    assert len(values(fetch("2026-09-16"), "S29")) == len(HISTORY)


def test_no_request_is_sent_past_the_daily_quota(site):
    service, fetch = Bls(site, {"A": HISTORY}), source(site)
    fetch.memory = {"requests": {"2026-09-15": 25}}
    with pytest.raises(SourceError, match="daily quota of 25"):
        fetch()
    assert not service.queries
    assert fetch("2026-09-16").failures == []


def test_key_raises_the_limits(site, monkeypatch):
    monkeypatch.setenv("BLS_KEY", "a1b2c3d4e5")
    service = Bls(site, THIRTY, key="a1b2c3d4e5")
    assert len(source(site, THIRTY, api_key="${BLS_KEY}")().series) == 30
    assert windows(service) == [(2015, 2026)]


def test_echoed_key_reaches_neither_error_nor_archive(site, monkeypatch):
    monkeypatch.setenv("BLS_KEY", "a1b2c3d4e5")
    Bls(site, THIRTY)
    fetch = source(site, api_key="${BLS_KEY}")
    with pytest.raises(SourceError, match=r"The key:\*\*\* provided"):
        fetch()
    assert b"The key:*** provided" in fetch.kept[0][0]


@pytest.mark.parametrize(
    "body", ["[]", "{}", '{"status": "REQUEST_SUCCEEDED", "Results": []}', "<html>Down</html>"]
)
def test_changed_layout_is_a_named_failure(site, body):
    site.routes["/publicAPI/v1/timeseries/data/"] = body
    with pytest.raises(SourceError, match="the reply is not"):
        source(site)()


def replay(site, shared, file):
    site.routes["/publicAPI/v1/timeseries/data/"] = (shared / f"data/replies/bls/{file}.json").read_bytes()


@pytest.mark.parametrize(
    ("file", "code", "cause"),
    [
        ("quota_spent", "A", "daily quota"),
        ("invalid_key", "A", "is invalid"),
        ("no_series", "A", "did not answer for the series"),
        ("invalid_series", "NOTASERIES1", "has no series"),
        ("series_does_not_exist", "OEUN0000000000000000000004", "has no series"),
    ],
)
def test_recorded_failure_inside_http_200_is_named(site, shared, file, code, cause):
    replay(site, shared, file)
    with pytest.raises(SourceError, match=cause):
        source(site, [code])()


def test_recorded_annual_averages_are_left_out(site, shared):
    replay(site, shared, "annual_m13")
    assert len(source(site, ["CUUR0000SA0"], 1913)("1915-02-01").rows) == 24


def test_recorded_lapse_is_missing_from_cpi_and_ppi_is_preliminary(site, shared):
    replay(site, shared, "lapse_and_preliminary")
    batch = source(site, ["CUUR0000SA0", "WPUFD4"], 2025)()
    assert "2025-10-01" in values(batch, "WPUFD4").keys() - values(batch, "CUUR0000SA0").keys()
    assert batch.rows["is_provisional"].sum() == 4
