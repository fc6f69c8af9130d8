from datetime import datetime

import openpyxl
import pytest

from cfreport.workbook import write_workbook
from tests.reports import CHINESE, HOSTILE, awkward_project, editable_copy


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return awkward_project(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def book(awkward):
    return openpyxl.load_workbook(awkward.root / "published" / "forecasts.xlsx")


def rows(sheet):
    header, *body = sheet.rows
    return {row[0].value: {top.value: cell for top, cell in zip(header, row, strict=True)} for row in body}


@pytest.mark.parametrize("level", ["p50", "p80"])
def test_factors_are_the_snapshots_forecasts_over_the_base_price(awkward, book, level):
    factors = rows(book[f"{level.upper()} factors"])
    expected = awkward.sql(
        f"select series, period, {level} / last_price from forecasts where series <> 'old'"
    )
    assert len(expected) > 200
    for series, period, factor in expected:
        assert factors[series][datetime(period.year, period.month, 1)].value == pytest.approx(factor)
    assert factors["rebar"][datetime(2024, 12, 1)].value == 1


def test_a_slow_series_factor_fills_each_month_of_its_period(book):
    factors = rows(book["P80 factors"])
    assert len({factors["output"][datetime(2025, month, 1)].value for month in range(1, 13)}) == 1
    quarters = [factors["tender"][datetime(2025, month, 1)].value for month in range(1, 5)]
    assert quarters[0] == quarters[2] != quarters[3]


def test_an_abandoned_series_is_flagged_and_adds_no_columns(book):
    assert book["P50 factors"]["E1"].value == datetime(2023, 12, 1)
    assert rows(book["P50 factors"])["old"]["Flags"].value == "Stale"
    assert sum(row[0] == "old" for row in book["Forecasts"].values) == 24


def test_untested_factors_are_in_italics(book):
    factors, month = rows(book["P50 factors"]), datetime(2025, 12, 1)
    assert (factors["young"][month].font.i, factors["rebar"][month].font.i) == (True, False)


def test_the_summary_says_why_a_series_has_no_forecast(book):
    summary = rows(book["Summary"])
    assert summary["margin"]["Flags"].value == "No forecast"
    assert "Not forecast" in summary["margin"]["Notes"].value
    assert summary["output"]["3 months P50"].value is None
    assert summary["output"]["Source"].value == "Yearbook <i>"
    assert "cpi" not in summary
    assert book["Notes"]["B1"].value == "2025-01-20"


def test_hostile_names_are_text_and_no_cell_is_a_formula(book):
    for name in ("Summary", "P50 factors", "P80 factors", "Forecasts"):
        assert {*HOSTILE, CHINESE} <= set(rows(book[name]))
    assert {cell.data_type for sheet in book for row in sheet.rows for cell in row} == {"s", "n", "d"}


def test_a_project_without_forecasts_gets_headers_alone(awkward, tmp_path):
    with editable_copy(awkward) as snapshot:
        snapshot.execute("delete from forecasts")
        write_workbook(snapshot, tmp_path / "empty.xlsx")
    book = openpyxl.load_workbook(tmp_path / "empty.xlsx")
    assert book["P80 factors"].max_row == book["Forecasts"].max_row == 1
    assert "No forecast" in rows(book["Summary"])["rebar"]["Flags"].value
