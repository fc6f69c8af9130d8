import csv
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import openpyxl
import pytest

from tests.projects import walks
from tests.reports import CHINESE, HOSTILE, chromium, overflows


def csv_rows(reply):
    assert reply.content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"))))


def test_every_public_view_is_whole_as_csv_and_as_json(awkward, web):
    views = [view for (view,) in awkward.sql("show tables")]
    listed = web.get("/data").text
    assert len(views) > 15
    for view in set(views) - {"forecast_paths"}:
        count = awkward.one(f"select count(*) from {view}")
        assert (len(csv_rows(web.get(f"/api/{view}.csv"))), len(web.get(f"/api/{view}.json").json())) == (
            count,
            count,
        )
        assert f'href="api/{view}.csv"' in listed


def test_figures_are_exact_over_many_batches(awkward, web):
    expected = awkward.sql("select period::varchar, path, value from forecast_paths where series = 'rebar'")
    assert len(expected) > 10_000
    for rows in (
        csv_rows(web.get("/api/forecast_paths.csv?series=rebar")),
        web.get("/api/forecast_paths.json?series=rebar").json(),
    ):
        assert [(row["period"], int(row["path"]), float(row["value"])) for row in rows] == expected


def test_names_keep_their_characters_and_none_is_a_formula(web):
    chosen = {"series": [*HOSTILE, CHINESE]}
    assert {row["series"] for row in web.get("/api/series.json", params=chosen).json()} == {*HOSTILE, CHINESE}
    names = {row["series"] for row in csv_rows(web.get("/api/series.csv", params=chosen))}
    assert names == {*HOSTILE, CHINESE, "'=CMD()"} - {"=CMD()"}


def test_a_wildcard_chooses_series_and_an_empty_answer_keeps_its_header(web):
    assert [row["series"] for row in web.get("/api/series.json?series=o*").json()] == ["old", "output"]
    assert web.get("/api/forecasts.csv?series=cpi").text.startswith("\ufeffseries,period,")
    assert web.get("/api/forecasts.json?series=cpi").json() == []


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/api/forecast.csv", 404, "Did you mean 'forecasts'"),
        ("/api/data.versions.csv", 404, "unknown view"),
        ("/api/duckdb_views.json", 404, "unknown view"),
        ("/api/(select 1).csv", 404, "unknown view"),
        ("/api/forecasts.xml", 404, "ends in .csv or .json"),
        ("/api/forecasts.csv?series=rebbar", 404, "Did you mean 'rebar'"),
        ("/api/runs.csv?series=rebar", 400, "no column series"),
        ("/explain?series=rebbar", 404, "Did you mean 'rebar'"),
        ("/explain", 400, "series: Field required"),
        ("/docs", 404, "Not Found"),
    ],
)
def test_a_wrong_address_is_told_why_in_plain_text(web, path, status, words):
    reply = web.get(path)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "text/plain; charset=utf-8")
    assert words in reply.text


def test_the_workbook_is_the_one_that_a_run_publishes(awkward, web):
    served = openpyxl.load_workbook(io.BytesIO(web.get("/forecasts.xlsx").content))
    published = openpyxl.load_workbook(awkward.root / "published" / "forecasts.xlsx")
    assert [list(sheet.values) for sheet in served] == [list(sheet.values) for sheet in published]
    assert web.head("/forecasts.xlsx").status_code == 200


@pytest.mark.slow
def test_fifty_readers_get_whole_answers_during_a_publish_and_then_the_new_ones(project, start):
    web, prices = start(project.root), walks("rebar", "cement", "sand")
    assert web.get("/").status_code == web.get("/api/forecasts.csv").status_code == 503
    project.write(prices[:-1])
    project.run("2024-12-20")
    project.write(prices)
    published = threading.Event()

    def origin(reader):
        if reader % 5 == 0:
            page = web.get("/").raise_for_status().text
            assert page.rstrip().endswith("</html>")
            return "2024-12-01" if "as of 2025-01-20" in page else "2024-11-01"
        rows = csv_rows(web.get("/api/forecasts.csv").raise_for_status())
        (only,) = {row["origin"] for row in rows}
        assert len(rows) == 18
        return only

    def read(reader):
        try:
            seen = [origin(reader)]
        finally:
            all_reading.wait()
        while not published.wait(0.02 * reader) and len(seen) < 10:
            seen.append(origin(reader))
        published.wait()
        return [*seen, origin(reader)]

    all_reading = threading.Barrier(51, timeout=120)
    with ThreadPoolExecutor(50) as pool:
        readers = pool.map(read, range(50))
        try:
            all_reading.wait()
            assert project.command("run", "--as-of", "2025-01-20").returncode == 0
        finally:
            published.set()
        for seen in readers:
            assert (seen[0], seen[-1], seen) == ("2024-11-01", "2024-12-01", sorted(seen))


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_a_browser_goes_from_a_search_to_an_explanation_and_back(web, width):
    with chromium() as browser, closing(browser.new_page(viewport={"width": width, "height": 800})) as page:
        faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.goto(str(web.base_url))
        page.fill("#search", "drop table")
        page.get_by_role("link", name="Explain").click()
        page.wait_for_selector("#page canvas")
        assert (page.inner_text("h1"), overflows(page)) == (HOSTILE[4], False)
        page.go_back()
        page.wait_for_selector("#tally:has-text('Showing 1 of')")
        assert (page.input_value("#search"), overflows(page)) == ("drop table", False)
        page.get_by_role("link", name="Data").click()
        page.wait_for_selector("a[href='api/forecasts.csv']")
        assert (overflows(page), faults) == (False, [])
