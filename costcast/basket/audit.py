"""The workbook that lets a bid be audited: the result, the bill, the run and the values used."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from xlsxwriter.exceptions import FileCreateError

from cfmodels.costing.escalation import NEVER, percentiles
from cfmodels.series import Floats, first_day, month_text
from cfreport.sheets import (
    MONEY,
    MONTH,
    PERCENT,
    PRICE,
    TEXT,
    Column,
    new_workbook,
    write_notes,
    write_table,
)
from costcast.basket import findings
from costcast.basket.prices import DOUBTS
from costcast.basket.pricing import Priced
from flows.project.errors import UsageError
from warehouse.files import replacing

LEVELS = ("P50", "P80", "P90")
BILL = [
    Column("item", width=32),
    Column("series", width=20),
    Column("quantity", "#,##0.0##"),
    Column("unit_price", PRICE),
    *(Column(name, MONTH) for name in ("start", "end")),
    Column("curve"),
    *(Column(name, MONTH) for name in ("price_date", "fixed_until")),
    *(Column(name, PERCENT, 14) for name in ("annual_rate", "carrying_cost")),
    Column("row in the file", "0"),
]
VALUES = [
    Column("series", width=24),
    Column("month", MONTH),
    Column("kind"),
    *(Column(level, PRICE) for level in LEVELS),
    Column("rests on", TEXT, 60),
]


def write_audit(priced: Priced, path: Path, now: datetime) -> None:
    try:
        with replacing(path) as draft, new_workbook(draft) as book:
            write_notes(book, "Summary", _summary(priced, now))
            _write_items(book, priced)
            _write_months(book, priced)
            write_table(book, "Bill", BILL, _bill(priced))
            write_table(book, "Values used", VALUES, _values(priced))
    except (OSError, FileCreateError) as error:
        raise UsageError(f"{path} cannot be written ({error}). Close it, or choose another name.") from None


def _summary(priced: Priced, now: datetime) -> Iterator[tuple[str, Any]]:
    for title, sentences in (
        ("Result", findings.conclusions(priced)),
        ("Bear in mind", findings.cautions(priced, now)),
    ):
        yield from (("" if index else title, sentence) for index, sentence in enumerate(sentences))
    yield "Base month", month_text(priced.bill.base)
    yield "Bill", priced.bill.sheet.grid.place
    yield "SHA-256 of its file", priced.bill.digest
    yield "Priced at (UTC)", f"{now:%Y-%m-%d %H:%M}"
    yield "Run", priced.run["run_id"]
    yield "Run as of (UTC)", f"{priced.run['as_of']:%Y-%m-%d %H:%M}"
    yield "Published at (UTC)", f"{priced.run['published_at']:%Y-%m-%d %H:%M}"
    yield "Data fingerprint", priced.run["fingerprint"]
    yield "Settings", priced.run["settings"]
    yield "Costcast version", priced.run["version"]
    yield (
        "Method",
        (
            "Each month's spending is multiplied by its series' value in that month over its value in the "
            "price month. That is done on every joint future first, so percentiles do not add."
        ),
    )


def _costs(priced: Priced) -> tuple[list[Column], list[float]]:
    """The columns that items and months share, and their totals."""
    assumed = [f"assumed {level}" for level in LEVELS] if priced.assumed else []
    total = [
        priced.lines.cost.sum(),
        *priced.baseline.total,
        *(priced.assumed.total if priced.assumed else []),
    ]
    return [Column(title, MONEY, 15) for title in ("base cost", *LEVELS, *assumed)], total


def _write_items(book: Any, priced: Priced) -> None:
    (costs, total), baseline = _costs(priced), priced.baseline
    shares = {"share of the risk": baseline.risk_shares}
    if not np.isnan(baseline.break_even).all():
        shares |= {
            "break-even rise": baseline.break_even,
            "chance that waiting costs more": baseline.chance_dearer,
        }
    assumed = [priced.assumed.by_line] if priced.assumed else []
    figures = _cells(priced.lines.cost, baseline.by_line, *assumed, *shares.values())
    columns = [Column("item", width=32), Column("moves with", width=32), *costs]
    columns += [Column(title, PERCENT, 16) for title in shares]
    rows = ([item, findings.basis(priced, at), *figures[at]] for at, item in enumerate(priced.bill.items))
    write_table(book, "Items", columns, rows, total=["total", None, *total])


def _write_months(book: Any, priced: Priced) -> None:
    (costs, total), baseline = _costs(priced), priced.baseline
    assumed = [priced.assumed.by_month] if priced.assumed else []
    figures = _cells(baseline.base_by_month, baseline.by_month, *assumed, baseline.to_date)
    columns = [Column("month", MONTH), *costs, *(Column(f"{level} to date", MONEY, 15) for level in LEVELS)]
    rows = ([first_day(month), *row] for month, row in zip(baseline.months, figures, strict=True))
    write_table(book, "Months", columns, rows, total=["total", *total])


def _bill(priced: Priced) -> Iterator[list[Any]]:
    """As it was understood. `costcast basket` can read this sheet again."""
    bill, lines = priced.bill, priced.lines
    amounts, rates = _cells(bill.quantities, bill.unit_prices), _cells(lines.annual_rate, lines.carrying_cost)
    for at, item in enumerate(bill.items):
        start, end, priced_in, fixed = (
            None if months[at] == NEVER else first_day(months[at])
            for months in (lines.start, lines.end, lines.price_month, lines.fixed_until)
        )
        series, curve, row = lines.series[at] or None, str(lines.curve[at]), int(bill.sheet.rows[at]) + 1
        yield [item, series, *amounts[at], start, end, curve, priced_in, fixed, *rates[at], row]


def _values(priced: Priced) -> Iterator[list[Any]]:
    for name, months in priced.baseline.used.items():
        track = priced.tracks[name]
        values, doubts = track.at(months, track.futures.shape[1] or 1)
        is_forecast = track.periods[np.searchsorted(track.months, months)] >= 0
        for month, row, bits, is_ahead in zip(
            months, _cells(percentiles(values)), doubts, is_forecast, strict=True
        ):
            reasons = "; ".join(reason for bit, reason in enumerate(DOUBTS.values()) if bits >> bit & 1)
            yield [name, first_day(month), "forecast" if is_ahead else "actual", *row, reasons or None]


def _cells(*columns: Floats) -> list[list[float | None]]:
    table = np.column_stack(columns)
    return np.where(np.isnan(table), None, table).tolist()  # type: ignore[call-overload]
