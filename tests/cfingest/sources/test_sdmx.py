import pytest

from cfingest.batch import SourceError
from cfingest.sources import sdmx
from tests.loopback import Reply
from tests.services.fetching import Fetcher, values
from tests.services.sdmx import serve_key

HISTORY = {"2026-01": 101.5, "2026-02": 102}
CEMENT = "M.PRC_PRR_DOM.C235.NSA.I21."
HEADER = "DATAFLOW,freq,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\n"


def answering(site, reply, name="x", key="K"):
    site.routes[f"/sdmx/2.1/data/F/{key}"] = reply
    return Fetcher("sdmx", provider="eurostat", base_url=site.url, flow="F", series={name: key})


@pytest.mark.parametrize(
    ("provider", "flow", "key"),
    [
        ("eurostat", "sts_inppd_m", f"{CEMENT}DE"),
        ("oecd", "OECD.SDD.STES,DSD_STES@DF_CLI,4.1", "G20.M.LI...AA.IX..H"),
        ("ecb", "EXR", "M.USD.EUR.SP00.A"),
        ("imf", "IMF.RES,PCPS", "G001.PCOPP.USD.M"),
    ],
)
def test_each_provider_is_asked_and_read_in_its_own_way(site, provider, flow, key):
    serve_key(site, provider, flow, key, lambda key: HISTORY)
    fetch = Fetcher("sdmx", provider=provider, base_url=site.url, flow=flow, series={"x": key}, start=2015)
    assert values(fetch(), "x") == {"2026-01-01": 101.5, "2026-02-01": 102}
    assert site.requests[0].query["startPeriod"] == "2015"
    assert fetch() is None


def countries(site, series, key):
    serve_key(site, "eurostat", "sts_inppd_m", key, lambda key: {} if key.endswith("XX") else HISTORY)
    return Fetcher("sdmx", provider="eurostat", base_url=site.url, flow="sts_inppd_m", series=series)()


def test_several_series_are_named_by_dimension_and_an_absent_one_is_reported(site):
    key = f"{CEMENT}DE+FR+XX"
    batch = countries(site, {"cement_{geo}": key}, key)
    assert list(batch.series) == ["cement_DE", "cement_FR"]
    assert "nothing came for XX" in batch.failures[0]
    assert list(countries(site, [key], key).series) == [f"{CEMENT}DE", f"{CEMENT}FR"]


def test_one_name_for_several_series_is_an_error_with_the_remedy(site):
    with pytest.raises(SourceError, match=r'"cement_\{GEO\}"'):
        countries(site, {"cement": f"{CEMENT}DE+FR"}, f"{CEMENT}DE+FR")


def test_flags_mark_provisional_values_and_drop_forecasts(site):
    cells = ["2025-Q1,1,b", "2025-Q2,,c", "2025-Q3,NaN,", "2025-Q4,4,bp", "2026-Q1,5,f"]
    batch = answering(site, HEADER + "".join(f"F,Q,DE,{cell}\n" for cell in cells))()
    assert values(batch, "x") == {"2025-01-01": 1, "2025-10-01": 4}
    assert batch.rows["is_provisional"].tolist() == [False, True]
    assert batch.series["x"].frequency == "quarter"


def test_semicolons_and_decimal_commas_are_read(site):
    batch = answering(site, "STRUCTURE;geo;TIME_PERIOD;OBS_VALUE\ndataflow;DE;2026-01;101,125\n")()
    assert values(batch, "x") == {"2026-01-01": 101.125}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("NoResultsFound", 404), "NoResultsFound"),
        ("", "no SDMX-CSV came"),
        (HEADER, "no series matches"),
        (HEADER + "F,M,DE,2026-01,1,\nF,M,DE,2026-0", "not SDMX-CSV"),
        (HEADER + "F,M,DE,2026-01,1,\nF,M,DE,2026-01,2,\n", "both 1.0 and 2.0"),
        (HEADER + "F,S,DE,2026-S1,1,\n", "2026-S1"),
        ("<html><title>Just a moment...</title></html>", "blocked"),
    ],
)
def test_reply_without_sound_data_is_a_named_failure(site, reply, cause):
    with pytest.raises(SourceError, match=cause):
        answering(site, reply)()


def queue(site, monkeypatch, ticket, *statuses):
    monkeypatch.setattr(sdmx, "POLL_SECONDS", 0)
    statuses = iter(statuses)
    site.routes[f"/1.0/async/status/{ticket}"] = lambda request: f"<status>{next(statuses)}</status>"
    site.routes[f"/1.0/async/data/{ticket}"] = HEADER + "F,M,DE,2026-01,7,\n"


def test_queued_request_that_expires_is_a_failure(site, monkeypatch):
    queue(site, monkeypatch, "a-1", "SUBMITTED", "EXPIRED")
    with pytest.raises(SourceError, match="dropped it"):
        answering(site, "<reply><queued><id>a-1</id></queued></reply>")()


def test_queued_request_is_polled_until_available(site, monkeypatch):
    queue(site, monkeypatch, "a-1", "SUBMITTED", "PROCESSING", "AVAILABLE")
    assert values(answering(site, "<reply><queued><id>a-1</id></queued></reply>")(), "x") == {"2026-01-01": 7}


def recorded(shared, file):
    return (shared / "data/replies" / file).read_bytes()


def test_recorded_ticket_is_followed(site, shared, monkeypatch):
    queue(site, monkeypatch, "f9044d49-7f83-4500-b8f7-284db98ffc6e", "AVAILABLE")
    assert len(answering(site, recorded(shared, "eurostat/async_queued.xml"))().rows) == 1


@pytest.mark.parametrize(
    ("file", "name", "series", "day", "value"),
    [
        ("sdmx/oecd_cli.csv", "cli", "cli", "2023-01-01", 99.09398),
        ("sdmx/ecb_exr_four_columns.csv", "{currency}", "AUD", "2026-02-18", 1.6748),
        ("eurostat/sdmx_csv_labels.csv", "{geo}", "Albania", "2019-02-01", 2.3),
    ],
)
def test_recorded_csv_is_read(site, shared, file, name, series, day, value):
    batch = answering(site, recorded(shared, file), name)()
    assert values(batch, series)[day] == value
    assert not batch.failures


@pytest.mark.parametrize(
    ("file", "status", "cause"),
    [
        ("fault_404.xml", 404, "not available for dissemination"),
        ("fault_413.xml", 413, "EXTRACTION_TOO_BIG"),
        ("error_400_dimension.json", 400, "INDIC_IL"),
        ("error_no_results.json", 200, "NO_RESULTS"),
    ],
)
def test_recorded_error_is_passed_on(site, shared, file, status, cause):
    with pytest.raises(SourceError, match=cause):
        answering(site, Reply(recorded(shared, f"eurostat/{file}"), status))()


def test_imf_heading_and_its_row_about_the_dataset_are_no_series(site):
    header = "STRUCTURE[;],STRUCTURE_ID,ACTION,COUNTRY,INDICATOR,TIME_PERIOD,OBS_VALUE,TOPIC[]\n"
    about = "dataflow,IMF.RES:PCPS(9.0.0),R,,,,,a;b\n"
    row = "dataflow,IMF.RES:PCPS(9.0.0),R,G001,PCOPP,2026-M08,9700.5,\n"
    batch = answering(site, header + about + row, "G001.", "G001.")()
    assert values(batch, "G001.PCOPP") == {"2026-08-01": 9700.5}
    with pytest.raises(SourceError, match="no series matches"):
        answering(site, header + about)()
