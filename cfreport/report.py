"""published/report.html: a table of every series, with each one's chart and explanation, and the jobs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection
from markupsafe import Markup

from cfreport import trust
from cfreport.explain import explain_series
from cfreport.jobs import chance, failed_jobs, job_pages, money
from cfreport.page import render
from cfreport.price_chart import sparkline
from cfreport.sections import Page
from cfreport.series import HEADLINE_MONTHS, PublishedSeries, read_series
from cfreport.wording import change, figure
from warehouse.queries import Database
from warehouse.report import ForecastRow, alert_rows, source_rows

FIRST_ROWS = 100  # the others wait for a search or a click, which keeps a long table quick
MOST_WITH_MODEL_CHARTS = 50  # series; the models' charts triple what a series adds to the file


class PriceCell(NamedTuple):
    price: str
    change: str
    range: str
    period: str
    style: str
    sort_key: str


class TableRow(NamedTuple):
    series: PublishedSeries
    page: Page
    flags: list[str]
    sparkline: Markup
    cells: list[PriceCell | None]  # the headline months, then the P80
    verdict: trust.Verdict
    trust_key: str


def write_report(snapshot: DuckDBPyConnection, path: Path) -> None:
    path.write_text(report_html(Database(snapshot)), encoding="utf-8")


def report_html(db: Database, menu: Sequence[tuple[str, str]] = (), explain_address: str = "#series=") -> str:
    """A row links to `explain_address` followed by its series' name."""
    every = read_series(db)
    prices = sorted(
        (series for series in every if series.role == "price"), key=lambda series: series.is_expired
    )
    pages = explain_series(db, prices, with_model_charts=not menu and len(prices) <= MOST_WITH_MODEL_CHARTS)
    return render(
        db,
        "report.html",
        rows=list(map(_row, prices, pages)),
        jobs=job_pages(db),
        failed_jobs=failed_jobs(db),
        money=money,
        chance=chance,
        indicators=[series for series in every if series.role != "price"],
        alerts=alert_rows(db),
        sources=source_rows(db),
        headline_months=HEADLINE_MONTHS,
        first_rows=FIRST_ROWS,
        menu=menu,
        explain_address=explain_address,
    )


def _row(series: PublishedSeries, page: Page) -> TableRow:
    verdict, record = trust.verdict(series), series.backtest
    cells = [
        row and _cell(series, row, row.p50, f"{figure(row.p10)} to {figure(row.p90)}")
        for row in map(series.ahead, HEADLINE_MONTHS)
    ]
    budget, trust_key = None, ""
    if series.forecast:
        budget = _cell(series, series.headline, series.headline.p80, "80% at or below")
        trust_key = f"{1e6 * trust.LABELS.index(verdict.label) + (record.mape if record else 0):.2f}"
    return TableRow(
        series,
        page,
        trust.flags(series),
        sparkline(series),
        [*cells, budget],
        verdict,
        trust_key,
    )


def _cell(series: PublishedSeries, row: ForecastRow, price: float, price_range: str) -> PriceCell:
    is_past, ratio = series.is_past(row), price / series.base
    return PriceCell(
        figure(price),
        change(ratio),
        price_range,
        series.when(row.period) + (", past" if is_past else "" if row.is_tested else ", untested"),
        style=(" past" if is_past else "") + ("" if row.is_tested else " untested"),
        sort_key="" if is_past and not series.is_expired else f"{ratio:.5f}",
    )
