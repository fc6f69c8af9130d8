"""published/forecasts.xlsx: a summary, series-by-month escalation factors, and every forecast."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection
from xlsxwriter import Workbook

from cfmodels.series import first_day, month_of
from cfreport.outlook import HEADLINE_MONTHS, Outlook, read_outlooks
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
from cfreport.verdicts import GLOSSARY, cautions, flags, standing, verdict
from warehouse.queries import Database
from warehouse.report import alert_rows, publication, source_rows

SERIES = Column("Series", width=24)
FACTORS = (
    "The forecast for a month divided by the series' price in its base period. Multiply a price that was "
    "quoted in the base period by it. A quarter's or a year's factor is repeated in each of its months. "
    "Grey italics mark untested horizons. A series far older than the rest may have no month here: "
    "see the sheet Forecasts."
)


def write_workbook(snapshot: DuckDBPyConnection, path: Path) -> None:
    db = Database(snapshot)
    prices = [outlook for outlook in read_outlooks(db) if outlook.role == "price"]
    forecast = [outlook for outlook in prices if outlook.steps]
    with new_workbook(path) as book:
        _write_summary(book, prices)
        for level in ("p50", "p80"):
            _write_factors(book, forecast, level)
        _write_forecasts(book, forecast)
        _write_alerts(book, db)
        write_notes(book, "Notes", _notes(db))


def _write_summary(book: Workbook, outlooks: Sequence[Outlook]) -> None:
    columns = [SERIES, Column("Title", width=42), Column("Unit"), Column("Last period", MONTH, 10)]
    columns += [Column("Last price", PRICE), Column("Flags", width=14)]
    for months in HEADLINE_MONTHS:
        columns += [Column(f"{months} months {level}", CHANGE, 11) for level in ("P50", "P10", "P90")]
    columns += [Column("Track record", width=17), Column("Average miss", PERCENT, 10)]
    columns += [Column("at months ahead", "0", 11), Column("Open alerts", "0", 9)]
    columns += [Column("Source", width=30), Column("Notes", width=60)]
    write_table(book, "Summary", columns, map(_summary, outlooks))


def _summary(outlook: Outlook) -> list[Any]:
    row: list[Any] = [outlook.series, outlook.title, outlook.unit, outlook.last_period, outlook.last_value]
    row.append(", ".join(flags(outlook)) or None)
    for step in map(outlook.ahead, HEADLINE_MONTHS):
        changes = (
            [price / outlook.base - 1 for price in (step.p50, step.p10, step.p90)] if step else [None] * 3
        )
        row += map(Faint, changes) if step and not step.is_tested else changes
    record = outlook.backtest
    row += [verdict(outlook) or None, record and record["mape"] / 100, record and record["months"]]
    return [*row, len(outlook.alerts), outlook.source, " ".join(cautions(outlook)) or None]


def _write_factors(book: Workbook, outlooks: Sequence[Outlook], level: str) -> None:
    months = _calendar(outlooks)
    columns = [SERIES, Column("Base period", MONTH, 10), Column("Base price", PRICE, 10), Column("Flags")]
    columns += [Column(first_day(month), FACTOR, 10.5) for month in months]
    write_table(book, f"{level.upper()} factors", columns, (_factors(one, level, months) for one in outlooks))


def _calendar(outlooks: Sequence[Outlook]) -> range:
    """From the base periods of the last year, so that one abandoned series adds no empty columns."""
    if not outlooks:
        return range(0)
    bases = [month_of(outlook.steps[0].period) - 1 for outlook in outlooks]
    recent = max(bases) - 12
    end = max(month_of(outlook.steps[-1].period) + outlook.step for outlook in outlooks)
    return range(min(base for base in bases if base >= recent), end)


def _factors(outlook: Outlook, level: str, months: range) -> list[Any]:
    factors: list[Any] = [1.0]
    for step in outlook.steps:
        factor = getattr(step, level) / outlook.base
        factors.append(factor if step.is_tested else Faint(factor))
    first = month_of(outlook.steps[0].period) - outlook.step
    by_month = dict(enumerate((factor for factor in factors for _ in range(outlook.step)), first))
    labels = [outlook.series, outlook.origin, outlook.base, ", ".join(flags(outlook)) or None]
    return [*labels, *map(by_month.get, months)]


def _write_forecasts(book: Workbook, outlooks: Sequence[Outlook]) -> None:
    columns = [SERIES, Column("Period", MONTH), *(Column(f"P{level}", PRICE) for level in (10, 50, 80, 90))]
    rows = (
        (outlook.series, step.period, step.p10, step.p50, step.p80, step.p90, standing(step))
        for outlook in outlooks
        for step in outlook.steps
    )
    write_table(book, "Forecasts", [*columns, Column("Track record", width=17)], rows)


def _write_alerts(book: Workbook, db: Database) -> None:
    columns = [SERIES, Column("Severity"), Column("Kind"), Column("Raised", "yyyy-mm-dd")]
    write_table(
        book,
        "Alerts",
        [*columns, Column("Message", width=160)],
        [list(row.values()) for row in alert_rows(db, only=None)],
    )


def _notes(db: Database) -> Iterator[tuple[str, str]]:
    made = publication(db)
    yield "As of", f"{made['as_of']:%Y-%m-%d}"
    yield (
        "Made by",
        f"Costcast {made['version']}, run {made['run_id']}. Each run replaces this file, so work in a copy.",
    )
    yield "Summary", "Forecast changes, counted from the price in the base period: as a rule, the last one."
    yield "Factors", FACTORS
    yield from GLOSSARY.items()
    for source in source_rows(db):
        read = f"last read on {source['succeeded_at']:%Y-%m-%d}" if source["succeeded_at"] else "never read"
        yield "Source", f"{source['source']}: {read}{'; now failing' if source['error'] else ''}"
