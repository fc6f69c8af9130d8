import io
import json

import pdfplumber
import pytest
from bs4 import BeautifulSoup

from cfreport.report import write_report
from tests.reports import (
    CHINESE,
    HOSTILE,
    UNIT,
    awkward_project,
    chromium,
    editable_copy,
    overflows,
    visiting,
)

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return awkward_project(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def report(awkward):
    return awkward.root / "published" / "report.html"


@pytest.fixture(scope="module")
def soup(report):
    return BeautifulSoup(report.read_text(encoding="utf-8"), "lxml")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def row(soup, series):
    return soup.find("tbody", attrs={"data-series": series})


def shown(page):
    return page.eval_on_selector_all("#prices > tbody:not([hidden])", "all => all.map(b => b.dataset.series)")


def test_the_table_has_the_snapshots_changes_without_a_script(awkward, soup):
    query = "select p50, p10, p90, last_price from forecasts where series = 'rebar' and horizon in (3, 6, 12)"
    for cell, (*prices, last) in zip(row(soup, "rebar").select(".ahead"), awkward.sql(query), strict=True):
        figures = [float(word[:-1]) for word in cell.get_text(" ").split() if word != "to"]
        assert figures == pytest.approx([100 * (price / last - 1) for price in prices], abs=0.051)
    assert "As of 2025-01-20" in soup.header.text


@pytest.mark.parametrize(
    ("series", "words"),
    [
        ("old", "Stale"),
        ("flat", "Fallback"),
        ("young", "untested"),
        ("margin", "No forecast"),
        (CHINESE, "alert"),
    ],
)
def test_a_weak_forecast_is_flagged_in_its_row(soup, series, words):
    assert words in row(soup, series).text
    assert words not in row(soup, "rebar").text


def test_slow_series_show_only_the_horizons_that_they_have(soup):
    assert [cell.text == "–" for cell in row(soup, "output").select(".ahead")] == [True, True, False]
    assert "–" not in row(soup, "tender").text
    assert "2024-Q3" in row(soup, "tender").text


def test_the_chart_marks_the_filled_month_and_holds_the_earlier_forecast(awkward, soup):
    chart = json.loads(soup.find(id=row(soup, "rebar")["data-panel"]).text)[-1]
    (place,), (earlier,) = chart["history"]["imputed"], chart["earlier"]
    assert divmod(chart["history"]["start"] + place, 12) == (2023 - 1970, 4)
    query = "select forecast from forecast_history where series = 'rebar' and actual > 0 order by period"
    assert earlier["values"][1:] == pytest.approx([value for (value,) in awkward.sql(query)], rel=1e-5)


@slow
def test_every_series_opens_on_a_chart_and_names_stay_text(browser, report):
    with visiting(browser, report) as page:
        assert page.evaluate("window.Plotly") is None
        assert {*HOSTILE, CHINESE} <= set(page.locator(".row .name button").all_inner_texts())
        page.eval_on_selector_all(".row", "rows => rows.forEach(row => row.click())")
        assert page.locator(".js-plotly-plot").count() == len(shown(page)) == 15
        assert page.locator("main img, main b").count() == 0
        rebar = page.locator("[data-series=rebar]")
        assert rebar.locator(".ytitle").text_content() == UNIT
        assert {"Imputed", "Past forecasts"} <= set(rebar.locator(".legendtext").all_text_contents())
        assert "Source: Yearbook <i>. Annual" in page.inner_text("[data-series=output]")
        rebar.locator(".chart").hover(position={"x": 1000, "y": 150})
        assert "P80" in rebar.locator(".hoverlayer .legend").text_content()
        rebar.locator(".row").click()
        assert rebar.locator(".chart").count() == 0


@slow
def test_columns_sort_both_ways_with_blanks_last(awkward, browser, report):
    query = "select series from forecasts where horizon * (select period_months from series s "
    query += "where s.series = forecasts.series) = 12 order by p50 / last_price desc"
    rising = [series for (series,) in awkward.sql(query)]
    with visiting(browser, report) as page:
        page.get_by_role("button", name="12 months").click()
        assert shown(page) == [*rising, "margin"]
        page.get_by_role("button", name="12 months").click()
        assert shown(page) == [*rising[::-1], "margin"]


@slow
def test_search_finds_names_sources_and_flags(browser, report):
    searches = {"钢筋": [CHINESE], "20 REBAR": ["rebar"], "yearbook": ["output"], "stale": ["old"], ".*": []}
    with visiting(browser, report) as page:
        for words, found in searches.items():
            page.fill("#search", words)
            assert shown(page) == found
        assert page.inner_text("#tally") == "No series to show."


@slow
def test_a_phone_needs_no_sideways_scrolling(browser, report):
    with visiting(browser, report, width=360) as page:
        page.click("[data-series=rebar] .row")
        assert 300 < page.locator(".main-svg").first.bounding_box()["width"] < 360
        assert not overflows(page)


@slow
def test_print_holds_the_names_and_the_open_chart_inside_the_margins(browser, report):
    with visiting(browser, report) as page:
        page.click("[data-series=rebar] .row")
        with pdfplumber.open(io.BytesIO(page.pdf(format="A4"))) as pdf:
            text = " ".join(sheet.extract_text() for sheet in pdf.pages)
            assert max(word["x1"] for sheet in pdf.pages for word in sheet.chars) < pdf.pages[0].width - 30
        assert all(words in text for words in ("=CMD()", "Past forecasts", "2026", "Yearbook <i>"))
        page.wait_for_function("document.querySelector('.main-svg').clientWidth > 1000")


@slow
@pytest.mark.parametrize("change", ["delete from forecasts", "update series set role = 'indicator'"])
def test_a_project_without_forecasts_still_has_a_report(awkward, browser, tmp_path, change):
    with editable_copy(awkward) as snapshot:
        snapshot.execute(change)
        write_report(snapshot, tmp_path / "report.html")
    with visiting(browser, tmp_path / "report.html") as page:
        page.eval_on_selector_all(".row", "rows => rows[0]?.click()")
        assert "· 0 of" in page.inner_text("header")


@slow
def test_of_2500_series_a_hundred_are_laid_out_and_any_can_be_found(awkward, browser, tmp_path):
    with editable_copy(awkward) as snapshot:
        for table in ("series", "history", "forecasts", "forecast_history", "model_forecasts", "accuracy"):
            snapshot.execute(
                f"create or replace table {table} as select one.* replace ('item' || range || 'x' as series) "
                f"from {table} as one, range(2500) where series = 'rebar'"
            )
        write_report(snapshot, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 20e6
    with visiting(browser, tmp_path / "report.html") as page:
        assert page.inner_text("#tally") == "Showing 100 of 2,500 series."
        page.click("#more")
        assert len(shown(page)) == 300
        page.fill("#search", "item999x")
        page.click("[data-series=item999x] .row")
        assert page.locator(".js-plotly-plot").count() == 1
