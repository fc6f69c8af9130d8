"""published/forecasts.xlsx: a summary, series-by-month prices and factors, and every forecast."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

from duckdb import DuckDBPyConnection
from xlsxwriter import Workbook

from cfreport import trust
from cfreport.glossary import TERMS
from cfreport.large_sheets import write_large_table
from cfreport.series import HEADLINE_MONTHS, PublishedSeries, month_number, read_series
from cfreport.sheets import (
    CHANGE,
    FACTOR,
    MONTH,
    PERCENT,
    PRICE,
    Column,
    Faint,
    new_workbook,
    write_notes,
    write_table,
)
from warehouse.queries import Database
from warehouse.report import alert_rows, publication, source_rows

SERIES = Column("Series", width=24)
NO_PRICE = "n/a"  # a lookup would read an empty cell as a price of 0
PRICES = (
    "Each series' prices so far, with filled and carried months, then its forecast; n/a outside both. To "
    "escalate a price from any month to another, multiply it by the later month's figure here, and divide by "
    "the earlier month's in P50 prices. A quarter's or a year's price is repeated in each of its months. "
    "Grey italics mark untested horizons."
)
FACTORS = (
    "The forecast for a month divided by the series' price in its base period, which moves on with each new "
    "price. An estimate that is kept should look up the sheets of prices. A series far older than the rest "
    "may have no month here."
)


def write_workbook(snapshot: DuckDBPyConnection, path: Path | IO[bytes]) -> None:
    db = Database(snapshot)
    prices = [series for series in read_series(db) if series.role == "price"]
    forecast = [series for series in prices if series.forecast]
    with new_workbook(path) as book:
        _write_summary(book, prices)
        for level in ("p50", "p80"):
            _write_prices(book, [series for series in prices if series.last_period], level)
        for level in ("p50", "p80"):
            _write_factors(book, forecast, level)
        _write_forecasts(book, forecast)
        _write_alerts(book, db)
        write_notes(book, "Notes", _notes(db))


def _write_summary(book: Workbook, prices: Sequence[PublishedSeries]) -> None:
    columns = [SERIES, Column("Title", width=42), Column("Unit"), Column("Last period", MONTH, 10)]
    columns += [Column("Last price", PRICE), Column("Flags", width=14)]
    for months in HEADLINE_MONTHS:
        columns += [Column(f"{months} months {level}", CHANGE, 11) for level in ("P50", "P10", "P90")]
    columns += [Column("Track record", width=17), Column("Average miss", PERCENT, 10)]
    columns += [Column("at months ahead", "0", 11), Column("Open alerts", "0", 9)]
    columns += [Column("Source", width=30), Column("Notes", width=60)]
    write_large_table(book, "Summary", columns, map(_summary, prices))


def _summary(series: PublishedSeries) -> list[Any]:
    last = (series.origin, series.base) if series.is_carried else (series.last_period, series.last_value)
    cells: list[Any] = [series.name, series.title, series.unit, *last, _flags(series)]
    for row in map(series.ahead, HEADLINE_MONTHS):
        changes = [price / series.base - 1 for price in (row.p50, row.p10, row.p90)] if row else [None] * 3
        cells += map(Faint, changes) if row and not row.is_tested else changes
    record = series.backtest
    cells += [trust.verdict(series).label or None, record and record.mape / 100, record and record.months]
    carrier = series.material or "its index"
    notes = [f"Carried by {carrier} since {series.when(series.last_period)}."] if series.is_carried else []
    return [*cells, len(series.alerts), series.source, " ".join(notes + trust.cautions(series)) or None]


def _write_prices(book: Workbook, prices: Sequence[PublishedSeries], level: str) -> None:
    tables = [_monthly(series, _forecast(series, level, 1)) | _actuals(series) for series in prices]
    priced = set().union(*tables)
    months = range(min(priced, default=0), max(priced, default=-1) + 1)
    columns = [SERIES, Column("Last period", MONTH, 10), *_month_columns(months, PRICE)]
    rows = (
        [series.name, series.last_period, *(table.get(month, NO_PRICE) for month in months)]
        for series, table in zip(prices, tables, strict=True)
    )
    sheet = write_large_table(book, f"{level.upper()} prices", columns, rows, frozen=0)
    sheet.repeat_columns(0, 1)
    recent = max((month_number(series.last_period) for series in prices if series.last_period), default=0) - 3
    sheet.freeze_panes(1, 2, 1, 2 + max(0, recent - months.start))  # so that it opens near the present


def _write_factors(book: Workbook, prices: Sequence[PublishedSeries], level: str) -> None:
    """From the base periods of the last year, so that one abandoned series adds no empty columns."""
    bases = [month_number(series.forecast[0].period) - 1 for series in prices]
    recent = max(bases, default=0) - 12
    end = max((month_number(series.forecast[-1].period) + series.step for series in prices), default=0)
    months = range(min((base for base in bases if base >= recent), default=0), end)
    columns = [SERIES, Column("Base period", MONTH, 10), Column("Base price", PRICE, 10), Column("Flags")]

    def factors(series: PublishedSeries) -> list[Any]:
        origin = month_number(series.forecast[0].period) - series.step
        table = _monthly(series, {origin: 1.0} | _forecast(series, level, series.base))
        return [series.name, series.origin, series.base, _flags(series), *map(table.get, months)]

    write_large_table(
        book, f"{level.upper()} factors", columns + _month_columns(months, FACTOR), map(factors, prices)
    )


def _forecast(series: PublishedSeries, level: str, divisor: float) -> dict[int, Any]:
    values = ((row, getattr(row, level) / divisor) for row in series.forecast)
    return {month_number(row.period): value if row.is_tested else Faint(value) for row, value in values}


def _actuals(series: PublishedSeries) -> dict[int, float]:
    """By month, as `price_at` gives them: with carried values, and a straight line through a long gap.

    An unfinished month is left out, since the forecast is the better figure for it.
    """
    last = month_number(max(series.last_period or date.min, series.origin or date.min))
    known = _monthly(series, {month: value for month, value in series.history.items() if month <= last})
    for start, end in pairwise(sorted(known)):
        for month in range(start + 1, end):
            known[month] = known[start] + (known[end] - known[start]) * (month - start) / (end - start)
    return known


def _monthly(series: PublishedSeries, periods: dict[int, Any]) -> dict[int, Any]:
    """A quarter's or a year's value is repeated in each of its months."""
    if series.step == 1:
        return periods
    return {first + offset: value for first, value in periods.items() for offset in range(series.step)}


def _month_columns(months: range, number_format: str) -> list[Column]:
    return [Column(date(1970 + month // 12, month % 12 + 1, 1), number_format, 10.5) for month in months]


def _flags(series: PublishedSeries) -> str | None:
    return ", ".join(trust.flags(series)) or None


def _write_forecasts(book: Workbook, prices: Sequence[PublishedSeries]) -> None:
    columns = [SERIES, Column("Period", MONTH), *(Column(f"P{level}", PRICE) for level in (10, 50, 80, 90))]
    rows = (
        (series.name, row.period, row.p10, row.p50, row.p80, row.p90, trust.label(row))
        for series in prices
        for row in series.forecast
    )
    write_large_table(book, "Forecasts", [*columns, Column("Track record", width=17)], rows)


def _write_alerts(book: Workbook, db: Database) -> None:
    columns = [SERIES, Column("Severity"), Column("Kind"), Column("Raised", "yyyy-mm-dd")]
    write_table(
        book, "Alerts", [*columns, Column("Message", width=160)], (alert[:-1] for alert in alert_rows(db))
    )


def _notes(db: Database) -> Iterator[tuple[str, str]]:
    made = publication(db)
    yield "As of", f"{made['as_of']:%Y-%m-%d}"
    by = f"Costcast {made['version']}, run {made['run_id']}"
    yield "Made by", f"{by}. Each run replaces this file, so work in a copy."
    yield "Summary", "Forecast changes, counted from the price in the base period: as a rule, the last one."
    yield "Prices", PRICES
    yield "Factors", FACTORS
    yield from TERMS.items()
    for source in source_rows(db):
        read = f"last read on {source.succeeded_at:%Y-%m-%d}" if source.succeeded_at else "never read"
        yield "Source", f"{source.source}: {read}{'; now failing' if source.error else ''}"
