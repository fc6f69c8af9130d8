"""PDFs as a browser prints them, with every common way to draw a table."""

import calendar

import pytest

from tests.cfingest.formats.test_formats import html
from tests.cfingest.tables.reading import read, values
from tests.reports import chromium

STYLES = {
    "ruled": "table {border-collapse: collapse} td {border: 1px solid; padding: 2px 5px}",
    "boxed": "td, table {border: 1px solid}",
    "underlined": "table {border-collapse: collapse; width: 100%} td {border-bottom: 1px solid}",
    "striped": "table {width: 100%} tr:nth-child(even) td {background: #ddd}",
    "bare": "td {padding: 1px 4px}",
}


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        yield browser.new_page()


def years_by_months(base, years):
    rows = [
        [f"{year}<sup>1</sup>", *(f"{base + year % 100}.{month:02}" for month in range(1, 13))]
        for year in years
    ]
    return html(["Year", *calendar.month_abbr[1:]], *rows)


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES)
def test_titled_tables_are_read_across_pages_whatever_their_lines(page, style):
    page.set_content(
        f"<style>body, table {{font: 11px sans-serif}} {STYLES[style]}</style><h2>Price indexes</h2>"
        f"<h3>Table 1: Bricks</h3>{years_by_months(100, range(1945, 2025))}<p>1 Revised in 2023.</p>"
        f"<h3>Table 2: Tiles</h3>{years_by_months(200, range(2022, 2025))}"
    )
    found = values(read(page.pdf(format="A4", print_background=True), "indexes.pdf"))
    assert {name: (len(prices), prices["2023-04"]) for name, prices in found.items()} == {
        "Table 1: Bricks": (960, 123.04),
        "Table 2: Tiles": (36, 223.04),
    }
