import io
import re

import pdfplumber
import pytest
from bs4 import BeautifulSoup

from cfreport.report import report_html, write_report
from cfreport.wording import change, figure
from tests.reports import (
    CHINESE,
    HOSTILE,
    UNIT,
    editable_copy,
    multiply_rebar,
    overflows,
    visiting,
)
from warehouse.queries import Database

slow = pytest.mark.slow


@pytest.fixture(scope="module")
def soup(report):
    return BeautifulSoup(report.read_text(encoding="utf-8"), "lxml")


def row(soup, series):
    return soup.find("tbody", attrs={"data-series": series})


def shown(page):
    return page.eval_on_selector_all("[data-series]:not([hidden])", "all => all.map(b => b.dataset.series)")


def test_the_table_has_the_snapshots_prices_and_months_without_a_script(awkward, soup):
    forecasts = awkward.sql(
        "select period, p10, p50, p80, p90, last_price from forecasts "
        "where series = 'rebar' and horizon in (3, 6, 12)"
    )
    for cell, (period, p10, p50, _, p90, last) in zip(
        row(soup, "rebar").select(".ahead"), forecasts, strict=True
    ):
        expected = [figure(p50), change(p50 / last), f"{figure(p10)} to {figure(p90)}", f"{period:%Y-%m}"]
        assert list(cell.stripped_strings) == expected
    price, _, _, month = row(soup, "rebar").select_one(".budget").stripped_strings
    assert (price, month) == (figure(forecasts[-1][3]), "2025-12")
    assert "As of 2025-01-20" in soup.header.text


def test_the_report_is_small_enough_to_mail(report):
    assert report.stat().st_size < 300_000


def test_expired_forecasts_stand_apart_and_name_their_past_periods(soup):
    assert [body["data-series"] for body in soup.find(id="past").find_next_siblings()] == ["old", "output"]
    assert "2022-12, past" in row(soup, "old").text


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


def test_an_alert_about_several_series_counts_in_the_row_of_each(awkward):
    with editable_copy(awkward) as snapshot:
        snapshot.execute("update data.alerts set series = null, affected = ['rebar', 'tender']")
        soup = BeautifulSoup(report_html(Database(snapshot)), "lxml")
    assert {flag.find_parent("tbody")["data-series"] for flag in soup.select(".count .flag")} == {
        "rebar",
        "tender",
    }


def test_slow_series_show_only_the_horizons_that_they_have(soup):
    assert [cell.text == "–" for cell in row(soup, "output").select(".ahead")] == [True, True, False]
    assert "–" not in row(soup, "tender").text
    assert "2024-Q3" in row(soup, "tender").text


@slow
def test_every_series_opens_on_a_chart_and_names_stay_text(browser, report):
    with visiting(browser, report) as page:
        assert {*HOSTILE, CHINESE} <= set(page.locator(".row .name button").all_inner_texts())
        page.eval_on_selector_all(".row", "rows => rows.forEach(row => row.click())")
        assert page.locator("canvas").count() == len(shown(page)) == 15
        assert page.locator("main img, main i").count() == 0
        rebar = page.locator("[data-series=rebar]")
        assert rebar.locator(".y-label").text_content() == UNIT
        assert {"Imputed", "Past forecasts"} <= set(rebar.locator(".key").all_text_contents())
        assert "Source: Yearbook <i>. Annual" in page.inner_text("[data-series=output]")
        rebar.locator(".row").click()
        assert rebar.locator(".chart").count() == 0


@slow
def test_an_open_row_has_every_forecast_period_in_a_table(awkward, browser, report):
    query = "select period, p10, p50, p80, p90, last_price from forecasts where series = 'rebar'"
    with visiting(browser, report) as page:
        page.click("[data-series=rebar] .row")
        assert [line.split("\t") for line in page.locator(".periods tbody tr").all_inner_texts()] == [
            [f"{day:%Y-%m}", figure(p50), change(p50 / last), f"{figure(p10)} to {figure(p90)}", figure(p80)]
            for day, p10, p50, p80, p90, last in awkward.sql(query)
        ]


@slow
def test_every_row_links_to_its_explanation_inside_the_file(browser, report):
    with visiting(browser, report) as page:
        for at, title in enumerate(page.locator(".row .name button").all_inner_texts()):
            page.locator(".row a").nth(at).dispatch_event("click")
            page.wait_for_selector("#page canvas")
            assert (page.inner_text("h1"), page.is_visible("#prices")) == (title, False)
            page.go_back()
            page.wait_for_selector("#prices")


@slow
def test_back_and_reload_keep_the_search_the_order_and_the_open_row(browser, report):
    with visiting(browser, report) as page:
        page.fill("#search", "quotes")
        page.get_by_role("button", name="12 months").click()
        page.click("[data-series=rebar] .name button")
        before = shown(page)
        assert 1 < len(before) < 15
        page.click("[data-series=rebar] .trust a")
        page.wait_for_selector("#page canvas")
        page.reload()
        assert page.inner_text("h1") == "Rebar, 20 mm"
        for step in (page.go_back, page.reload):
            step()
            page.wait_for_selector("[data-series=rebar] canvas")
            assert (shown(page), page.input_value("#search")) == (before, "quotes")


@slow
def test_columns_sort_both_ways_with_blanks_and_then_expired_forecasts_last(awkward, browser, report):
    query = "select series from forecasts join series using (series) "
    query += "where horizon * period_months = 12 and period >= '2025-01-01' order by p50 / last_price desc"
    rising = [series for (series,) in awkward.sql(query)]
    with visiting(browser, report) as page:
        for order in (rising, rising[::-1]):
            page.get_by_role("button", name="12 months").click()
            assert shown(page)[:-2] == [*order, "margin"]
            assert page.locator("#past ~ tbody").count() == 2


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
        assert 300 < page.locator("canvas").first.bounding_box()["width"] < 360
        assert not overflows(page)


@slow
def test_print_holds_the_names_and_the_open_chart_inside_the_margins(browser, report):
    with visiting(browser, report) as page:
        page.click("[data-series=rebar] .row")
        with pdfplumber.open(io.BytesIO(page.pdf(format="A4"))) as pdf:
            text = " ".join(sheet.extract_text() for sheet in pdf.pages)
            assert max(word["x1"] for sheet in pdf.pages for word in sheet.chars) < pdf.pages[0].width - 30
        assert all(words in text for words in ("=CMD()", "Past forecasts", "2026-12", "Yearbook <i>"))
        page.wait_for_function("document.querySelector('canvas').clientWidth > 1000")


@slow
def test_print_has_every_alert_and_each_price_beside_its_name(awkward, browser, tmp_path):
    with editable_copy(awkward) as snapshot:
        multiply_rebar(snapshot, 120)
        snapshot.execute(
            "create or replace table data.alerts as select a.* replace ('note' || range || 'x' as message) "
            "from (from data.alerts where resolved_at is null limit 1) as a, range(25)"
        )
        write_report(snapshot, tmp_path / "report.html")
    last = figure(awkward.one("select last_price from forecasts where series = 'rebar' and horizon = 1"))
    with (
        visiting(browser, tmp_path / "report.html") as page,
        pdfplumber.open(io.BytesIO(page.pdf(format="A4"))) as pdf,
    ):
        sheets = [sheet.extract_text() for sheet in pdf.pages]
    names = [len(re.findall(r"item\d+x", text)) for text in sheets]
    assert names == [text.count(f"Rebar, 20 mm {last}") for text in sheets]
    assert (sum(names), len(set(re.findall(r"note\d+x", " ".join(sheets))))) == (120, 25)


@slow
@pytest.mark.parametrize("edit", ["delete from forecasts", "update series set role = 'indicator'"])
def test_a_project_without_forecasts_still_has_a_report(awkward, browser, tmp_path, edit):
    with editable_copy(awkward) as snapshot:
        snapshot.execute(edit)
        write_report(snapshot, tmp_path / "report.html")
    with visiting(browser, tmp_path / "report.html") as page:
        page.eval_on_selector_all(".row", "rows => rows[0]?.click()")
        assert "· 0 of" in page.inner_text("header")


@slow
def test_of_2500_series_a_hundred_are_laid_out_and_any_can_be_found(awkward, browser, tmp_path):
    with editable_copy(awkward) as snapshot:
        multiply_rebar(snapshot, 2500)
        write_report(snapshot, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 20e6
    with visiting(browser, tmp_path / "report.html") as page:
        assert page.inner_text("#tally") == "Showing 100 of 2,500 series."
        page.click("#more")
        assert len(shown(page)) == 300
        page.fill("#search", "item999x")
        page.click("[data-series=item999x] .row")
        assert page.locator("canvas").count() == 1
