"""A bill of materials, read from a file and checked."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cfingest.batch import SourceError
from cfingest.parsing.cells import fold, quote
from cfingest.parsing.numbers import is_missing
from cfmodels.costing.escalation import CURVES, NEVER, Lines
from cfmodels.series import Bools, Floats
from cfreport.wording import listing, unknown
from costcast.basket.sheet import Sheet, find_sheet
from flows.project.errors import UsageError

MAX_BYTES = 50 << 20
SHOWN = 8
MAX_COST = 1e18
MAX_YEARS = 100  # between a line's price month and its spending


@dataclass(frozen=True, eq=False)
class Bill:
    sheet: Sheet
    digest: str  # SHA-256 of the file
    base: int
    items: list[str]
    quantities: Floats
    unit_prices: Floats
    lines: Lines  # with series as the file spells them
    notes: list[str]  # what in the file was not used


def read_bill(
    path: Path,
    base: int,
    *,
    curve: str = "even",
    sheet_name: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Bill:
    """`base` and `curve` hold for lines that have no `price_date` or `curve` of their own."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise UsageError(f"{path} is larger than {MAX_BYTES >> 20} MB; save the bill's sheet alone")
        sheet, others = find_sheet(content, path.name, sheet_name)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    except SourceError as error:
        raise UsageError(str(error).replace("set `sheet`", "set --sheet")) from None

    numbers, months = sheet.numbers(decimal), sheet.months(day_first)
    quantities, unit_prices = numbers["quantity"], numbers["unit_price"]
    _refuse(
        sheet, np.isnan(quantities), "quantity", "it has no number; write 1 for a lump sum, or 0 for none"
    )
    _refuse(sheet, np.isnan(unit_prices), "unit_price", "it has no number; write the price, or 0 for none")
    with np.errstate(over="ignore"):
        cost = quantities * unit_prices
    _refuse(sheet, np.abs(cost) > MAX_COST, None, f"its cost is over {MAX_COST:.0e}; correct it")

    rate, carrying = (_yearly_shares(sheet, name, numbers[name]) for name in ("annual_rate", "carrying_cost"))
    _refuse(sheet, (rate <= -1) | (rate > 10), "annual_rate", "it must be above -100% and at most 1000%")
    _refuse(sheet, carrying < 0, "carrying_cost", "it cannot be negative")
    named = sheet.cells("series")
    series = np.where(np.isnan(rate), np.array(named, object), "")

    price_month = np.where(months["price_date"] == NEVER, base, months["price_date"])
    start, end = months["start"], months["end"]
    is_undated = start == NEVER
    if is_undated.any():
        moves = ~np.isnan(rate) | np.array([not is_missing(name) for name in named])
        _refuse(sheet, is_undated & (moves | (end != NEVER)), "start", "it is blank; write a month")
    start = np.where(is_undated, price_month, start)
    _refuse(sheet, (end == NEVER) & ~is_undated, "end", "it is blank; for one purchase, repeat the start")
    end = np.where(is_undated, start, end)
    _refuse(sheet, end < start, "end", "it is before the start; swap or correct them")
    is_far = np.maximum(end - price_month, price_month - start) > 12 * MAX_YEARS
    _refuse(sheet, is_far, None, f"its spending is over {MAX_YEARS} years from its price; correct the year")

    items = [
        " ".join((item or name or sheet.grid.locate(row)).split())
        for item, name, row in zip(sheet.cells("item"), named, sheet.rows, strict=True)
    ]
    curves = _curves(sheet, curve)
    lines = Lines(cost, series, start, end, curves, price_month, months["fixed_until"], rate, carrying)
    digest = hashlib.sha256(content).hexdigest()
    return Bill(sheet, digest, base, items, quantities, unit_prices, lines, _notes(sheet, others))


def parse_curve(text: str) -> str | None:
    key = re.sub(r"[\W_]", "", fold(text))
    others = {"s": "s-curve", "scurve": "s-curve", "mid": "midpoint", "linear": "even"}
    return key if key in CURVES else others.get(key)


def _refuse(sheet: Sheet, is_wrong: Bools, column: str | None, problem: str) -> None:
    if count := np.count_nonzero(is_wrong):
        more = f" ({count - 1:,} more rows have the same fault)" if count > 1 else ""
        raise sheet.error(int(is_wrong.argmax()), column, problem + more)


def _yearly_shares(sheet: Sheet, name: str, values: Floats) -> Floats:
    """`4%`, `4` and `0.04` are all four percent, but a column cannot have both of the last two."""
    if name not in sheet.columns:
        return values
    cells = sheet.cells(name)
    is_percent = np.array([bool(re.search("[%％]", cell)) for cell in cells])
    if "%" in fold(sheet.grid.cell(sheet.header, sheet.columns[name])):
        is_percent |= ~sheet.is_typed(name)  # a workbook stores 4% as 0.04, whatever the heading
    is_whole = ~is_percent & (np.abs(values) >= 1)
    is_unclear = ~is_percent & ~is_whole & (np.abs(values) > 0) & is_whole.any()
    if is_unclear.any():
        line = int(is_unclear.argmax())
        readings = f"{values[line]:g}% or {100 * values[line]:g}%"
        raise sheet.error(line, name, f"{quote(cells[line])} could be {readings}; write each rate with %")
    return np.where(is_percent | is_whole, values / 100, values)


def _curves(sheet: Sheet, default: str) -> np.typing.NDArray[np.str_]:
    cells = sheet.cells("curve")
    curves = {cell: default if is_missing(cell) else parse_curve(cell) for cell in dict.fromkeys(cells)}
    for cell, curve in curves.items():
        if not curve:
            raise sheet.error(cells.index(cell), "curve", unknown("curve", cell, CURVES))
    return np.array([curves[cell] for cell in cells])


def _notes(sheet: Sheet, others: list[str]) -> list[str]:
    notes = []
    if others:
        notes.append(f"Read {sheet.grid.place}, and not {listing(others)}. --sheet chooses another.")
    if headings := sheet.unused_headings():
        notes.append(f"Columns not used: {listing(headings, SHOWN)}.")
    if len(sheet.passed_over):
        rows = [sheet.grid.locate(row) for row in sheet.passed_over]
        for at, row in enumerate(sheet.passed_over[:SHOWN]):
            rows[at] += f" {quote(next(filter(None, sheet.grid.row(row))))}"
        notes.append(f"Passed over as titles, sums or notes: {listing(rows, SHOWN)}.")
    return notes
