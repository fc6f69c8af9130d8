import json

import pytest
from pydantic import ValidationError

from cfingest.batch import SourceError
from tests.loopback import Reply
from tests.services.fetching import Fetcher, values
from tests.services.fred import FredApi, serve_csv

KEY = "0123456789abcdef0123456789abcdef"
NOW = "9999-12-31"
FIVE_MONTHS = [(f"2020-0{month}-01", str(month), "2020-09-01", NOW) for month in range(1, 6)]


def keyless(site, series=("X",)):
    return Fetcher("fred", base_url=site.url, series=series)


@pytest.fixture
def keyed(site, monkeypatch):
    monkeypatch.setenv("FRED_KEY", KEY)
    return lambda **settings: Fetcher(
        "fred", base_url=site.url, api_key="${FRED_KEY}", **{"series": ["X"]} | settings
    )


def vintages(batch):
    return [(f"{row.published:%Y-%m-%d}", row.value) for row in batch.rows.itertuples()]


@pytest.mark.parametrize(
    "body", ["DATE,X\n2024-01-01,1.5\n2024-02-01,.\n", "observation_date,X\n2024-01-01,1.5\n2024-02-01,\n"]
)
def test_old_and_new_csv_give_january_and_no_february(site, body):
    site.routes["/graph/fredgraph.csv"] = body
    batch = keyless(site)()
    assert values(batch, "X") == {"2024-01-01": 1.5}
    assert batch.series["X"].frequency == "month"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<html><body>Maintenance</body></html>", "not FRED's CSV"),
        ("", "empty"),
        ("DATE,OTHER\n2024-01-01,1\n2024-02-01,2\n", "not FRED's CSV"),
        ("DATE,X\n2024-01-01,1\n2024-02-01,inf\n", "not FRED's CSV"),
        ("DATE,X\n2024-01-01,.\n2024-02-01,.\n", "no values"),
    ],
)
def test_reply_without_the_series_is_an_error(site, body, cause):
    site.routes["/graph/fredgraph.csv"] = body
    with pytest.raises(SourceError, match=cause):
        keyless(site)()


@pytest.mark.parametrize(
    ("second", "frequency"), [("2024-01-08", "day"), ("2024-04-01", "quarter"), ("2025-01-01", "year")]
)
def test_frequency_follows_from_the_dates(site, second, frequency):
    serve_csv(site, {"X": {"2024-01-01": 1, second: 2}})
    assert keyless(site)().series["X"].frequency == frequency


def test_unknown_id_costs_no_other_series(site):
    serve_csv(site, {"X": {"2024-01-01": 1, "2024-02-01": 2}})
    batch = keyless(site, {"typo": "Y", "cement": "X"})()
    assert list(batch.series) == ["cement"]
    assert "has no series Y" in batch.failures[0]


def test_outage_is_not_tried_for_every_series(site):
    site.routes["/graph/fredgraph.csv"] = Reply(status=503)
    with pytest.raises(SourceError, match="503"):
        keyless(site, list("ABCDEF"))()
    assert {request.query["id"] for request in site.requests} == {"A", "B"}


def test_unchanged_csv_is_nothing_new(site):
    histories, fetch = {code: {"2024-01-01": 1, "2024-02-01": 2} for code in "XY"}, keyless(site, ["X", "Y"])
    serve_csv(site, histories)
    fetch()
    assert fetch() is None
    histories["Y"]["2024-03-01"] = 3
    assert list(fetch().series) == ["Y"]


def test_vintages_carry_their_release_days(site, keyed):
    spans = [
        ("100", "2025-02-13", "2025-03-12"),
        ("101", "2025-03-13", "2025-06-11"),
        ("102", "2025-06-12", NOW),
    ]
    FredApi(site, KEY, [("2025-01-01", *span) for span in spans])
    assert vintages(keyed()()) == [("2025-02-13", 100), ("2025-03-13", 101), ("2025-06-12", 102)]
    current = keyed(vintages=False)().rows
    assert current["value"].tolist() == [102]
    assert current["published"].isna().all()


def test_refused_window_is_split_and_the_cut_is_no_revision(site, keyed):
    FredApi(
        site,
        KEY,
        [("2019-11-01", "5", "2020-01-01", NOW), ("2020-11-01", "6", "2021-01-01", NOW)],
        max_vintages=1,
    )
    assert vintages(keyed()()) == [("2020-01-01", 5), ("2021-01-01", 6)]
    windows = [
        (r.query["realtime_start"], r.query["realtime_end"])
        for r in site.requests
        if "realtime_end" in r.query
    ]
    assert windows == [("1776-07-04", NOW), ("2020-01-01", "2020-12-31"), ("2021-01-01", NOW)]


def test_withdrawn_value_is_not_passed_off_as_current(site, keyed):
    withdrawn = [("2019-12-01", "9", "2020-01-15", "2020-08-31"), ("2019-12-01", ".", "2020-09-01", NOW)]
    FredApi(site, KEY, withdrawn + FIVE_MONTHS)
    assert min(values(keyed()(), "X")) == "2020-01-01"


def test_every_page_is_read(site, keyed):
    FredApi(site, KEY, FIVE_MONTHS, page=2)
    assert keyed()().rows["value"].tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (Reply(status=500), "HTTP 500"),
        (json.dumps({"count": 5, "offset": 2, "observations": []}), "only 2 of 5"),
    ],
)
def test_failing_second_page_fails_the_fetch(site, keyed, second, cause):
    api = FredApi(site, KEY, FIVE_MONTHS, page=2)
    site.routes["/fred/series/observations"] = lambda r: (
        second if r.query["offset"] == "2" else api.rows(r.query)
    )
    with pytest.raises(SourceError, match=cause) as failure:
        keyed()()
    assert KEY not in str(failure.value)


def test_series_is_fetched_again_only_once_updated(site, keyed):
    api, fetch = FredApi(site, KEY, FIVE_MONTHS), keyed()
    fetch()
    assert fetch() is None
    api.last_updated = "2026-09-10 07:54:01-05"
    assert len(fetch().rows) == 5
    assert KEY not in repr((fetch.kept, fetch.memory, fetch.source))
    assert "api_key=***" in fetch.kept[0][1]


def test_wrong_key_stops_at_the_first_request(site, keyed):
    FredApi(site, "another", FIVE_MONTHS)
    with pytest.raises(SourceError, match=r"not registered.*FRED_KEY"):
        keyed(series=["X", "Y"])()
    assert len(site.requests) == 1


def test_source_with_a_key_does_not_leave_https():
    source = Fetcher("fred", base_url="https://127.0.0.1", series=["X"], api_key="${FRED_KEY}").source
    source.check_host("https://127.0.0.1/moved")
    with pytest.raises(SourceError, match="from https to http"):
        source.check_host("http://127.0.0.1/moved")


def test_key_written_into_the_settings_is_refused_unseen():
    with pytest.raises(ValidationError, match="environment variable") as failure:
        Fetcher("fred", series=["X"], api_key=KEY)
    assert KEY not in str(failure.value)


@pytest.mark.parametrize(
    ("file", "code"),
    [("graph_2026", "WPUSI012011"), ("graph_2024_old_header", "WPUSI012011"), ("alfred_cpi_gap", "CPIAUCSL")],
)
def test_recorded_csv_gives_each_filled_row(site, shared, file, code):
    body = site.routes["/graph/fredgraph.csv"] = (shared / f"data/replies/fred/{file}.csv").read_text()
    rows = [line.split(",") for line in body.split()[1:]]
    assert values(keyless(site, [code])(), code) == {
        day: float(value) for day, value in rows if value.strip(".")
    }


def test_recorded_vintages_are_read(site, shared, keyed):
    site.routes["/fred/series"] = (shared / "data/replies/fred/api_series.json").read_bytes()
    site.routes["/fred/series/observations"] = (
        shared / "data/replies/fred/api_all_vintages.json"
    ).read_bytes()
    batch = keyed(series=["GDP"])()
    assert (batch.series["GDP"].frequency, batch.series["GDP"].unit) == ("quarter", "Billions of Dollars")
    assert (batch.rows["published"] > batch.rows["period"]).all()
    assert batch.rows.groupby("period").size()["2015-01-01"] > 3


@pytest.mark.parametrize(
    ("file", "status", "cause"), [("api_400_bad_id", 400, "25 or less"), ("api_empty", 200, "no values")]
)
def test_recorded_failure_is_named(site, shared, keyed, file, status, cause):
    FredApi(site, KEY, [])
    site.routes["/fred/series/observations"] = Reply(
        (shared / f"data/replies/fred/{file}.json").read_bytes(), status
    )
    with pytest.raises(SourceError, match=cause):
        keyed()()
