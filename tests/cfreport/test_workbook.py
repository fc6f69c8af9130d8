import re
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from cfreport.workbook import write_workbook
from tests.projects import walks
from tests.reports import CHINESE, HOSTILE, editable_copy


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


def test_the_median_prices_are_those_of_price_at_and_no_cell_is_empty(awkward, book):
    expected = awkward.sql("select series_, month_, value_ from data.monthly_prices where series_ <> 'cpi'")
    found = {
        (series, month.date()): cell.value
        for series, cells in rows(book["P50 prices"]).items()
        for month, cell in cells.items()
        if isinstance(month, datetime) and cell.value != "n/a"
    }
    assert found == pytest.approx({(series, month): value for series, month, value in expected})


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_the_manuals_lookup_keeps_its_escalation_across_refreshes(project, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/report.md").read_text(encoding="utf-8")
    formula = " ".join(re.search(r"^```\n(=.*?)```", manual, re.MULTILINE | re.DOTALL)[1].split())
    name = "cable 4*25~35"  # as a pattern, it matches the other series too
    prices = walks("cable 4*125~35", name).mul([1.02**month for month in range(36)], axis=0).round(2)
    lookups = [(datetime(2024, 6, 1), datetime(2024, 11, 1)), (datetime(2023, 2, 15), datetime(2025, 3, 20))]
    lookups.append((datetime(2024, 6, 1), datetime(2030, 1, 1)))
    expected = {}
    for day in ("2024-10-20", "2024-11-20", "2025-01-20"):
        project.write(prices[prices.index < day[:7]])
        project.run(day)
        p80s = dict(
            project.sql(f"select strftime(period, '%Y-%m'), p80 from forecasts where series = '{name}'")
        )
        known = prices[name].to_dict() | p80s
        expected[day] = [500 * known[f"{to:%Y-%m}"] / known[f"{base:%Y-%m}"] for base, to in lookups[:2]]
        estimate = openpyxl.load_workbook(project.root / "published/forecasts.xlsx")
        sheet = estimate.create_sheet("Estimate")
        for row, months in enumerate(lookups, 1):
            sheet.append([name, 500, *months, re.sub(r"\b([A-D])2\b", rf"\g<1>{row}", formula)])
        estimate.save(tmp_path / f"{day}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'office').as_uri()}"
    files = [f"{day}.xlsx" for day in expected]
    subprocess.run(
        ["soffice", profile, "--convert-to", "xlsx", "--outdir", "done", *files], cwd=tmp_path, check=True
    )
    for day, costs in expected.items():
        sheet = openpyxl.load_workbook(tmp_path / f"done/{day}.xlsx", data_only=True)["Estimate"]
        *found, beyond = [row[4] for row in sheet.values]
        assert found == pytest.approx(costs)
        assert beyond == "#N/A"


def test_a_slow_series_factor_fills_each_month_of_its_period(book):
    factors = rows(book["P80 factors"])
    assert len({factors["output"][datetime(2025, month, 1)].value for month in range(1, 13)}) == 1
    quarters = [factors["tender"][datetime(2025, month, 1)].value for month in range(1, 5)]
    assert quarters[0] == quarters[2] != quarters[3]


def test_an_abandoned_series_is_flagged_and_adds_no_columns(book):
    assert book["P50 factors"]["E1"].value == datetime(2023, 12, 1)
    assert rows(book["P50 factors"])["old"]["Flags"].value == "Stale, Expired"
    assert sum(row[0] == "old" for row in book["Forecasts"].values) == 36 + 24  # to the project's horizon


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
    for name in ("Summary", "P50 prices", "P50 factors", "P80 factors", "Forecasts"):
        assert {*HOSTILE, CHINESE} <= set(rows(book[name]))
    assert {cell.data_type for sheet in book for row in sheet.rows for cell in row} == {"s", "n", "d"}


def test_a_project_without_forecasts_gets_headers_alone(awkward, tmp_path):
    with editable_copy(awkward) as snapshot:
        snapshot.execute("delete from forecasts")
        write_workbook(snapshot, tmp_path / "empty.xlsx")
    book = openpyxl.load_workbook(tmp_path / "empty.xlsx")
    assert book["P80 factors"].max_row == book["Forecasts"].max_row == 1
    assert "No forecast" in rows(book["Summary"])["rebar"]["Flags"].value
