"""A price-adjustment certificate as a workbook of live formulas, for the other party to check."""

import io
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from cfreport.sheets import MONTH, Column, new_workbook, write_notes, write_table

CENTS, DAY, SHARE, VALUE = "#,##0.00", "yyyy-mm-dd", "0.0000%", "#,##0.00##"


class Entry(NamedTuple):
    """One index's part in the adjustment of one line. The entries of a line have the same `number`."""

    number: int
    month: date
    item: str
    specification: str
    clause: str
    line_value: float
    work_share: float  # of the line, in this month
    series: str
    weight: float
    base_period: date
    base_value: float
    base_published: date | None
    base_status: str
    period: date
    value: float
    published: date | None
    status: str
    bid_price: float | None  # under GB 50500's band method
    band: float | None
    trigger: float | None
    cap: float | None
    is_target: bool
    paid_move: float
    adjustment: float

    @property
    def work_value(self) -> float:
        return self.line_value * self.work_share


_COLUMNS = {
    "item": Column("item", width=28),
    "specification": Column("specification", width=14),
    "month": Column("month of work", MONTH, 9),
    "adjustment": Column("adjustment", CENTS, 14),
    "clause": Column("clause"),
    "line_value": Column("value of the line", CENTS, 15),
    "work_share": Column("share done in the month", SHARE),
    "work_value": Column("value of the work", CENTS, 15),
    "series": Column("index", width=16),
    "weight": Column("weight", "0.0000", 8),
    "base_period": Column("base month", MONTH, 9),
    "base_value": Column("base index", VALUE),
    "base_published": Column("base published", DAY),
    "base_status": Column("base status", width=11),
    "period": Column("index month", MONTH, 9),
    "value": Column("current index", VALUE),
    "published": Column("published", DAY),
    "status": Column("status", width=11),
    "bid_price": Column("bid price", VALUE),
    **{name: Column(name, "0.0#%", 8) for name in ("band", "trigger", "cap")},
    "paid_move": Column("move that is paid", SHARE),
    "factor": Column("weighted moves of the line", SHARE),
}


def certificate_workbook(
    entries: Sequence[Entry], corrections: Sequence[Entry], notes: Iterable[tuple[str, Any]]
) -> bytes:
    """In `corrections`, work is entered on today's values, and taken out again on those first certified."""
    content = io.BytesIO()
    with new_workbook(content) as book:
        parts = {"Certificate": ("Adjustment for the month", entries)}
        parts |= {"Corrections": ("Corrections to earlier months", corrections)} if corrections else {}
        summary = write_notes(book, "Summary", [*((title, 0) for title, _ in parts.values()), *notes])
        money = book.add_format({"num_format": CENTS, "align": "left", "bold": True})
        for row, (name, (_, rows)) in enumerate(parts.items()):
            total = _write_entries(book, name, rows)
            summary.write_formula(row, 1, f"={name}!{total}", money, sum(entry.adjustment for entry in rows))
    return content.getvalue()


def _write_entries(book: Workbook, name: str, entries: Sequence[Entry]) -> str:
    """Returns the cell of the total."""
    fields = [
        field
        for field in _COLUMNS
        if not entries or any(getattr(e, field, 0) not in (None, "") for e in entries)
    ]
    rows = ([getattr(entry, field, None) for field in fields] for entry in entries)
    sheet = write_table(book, name, [_COLUMNS[field] for field in fields], rows, total=["total"])
    sheet.fit_to_pages(1, 0)
    letters = {field: xl_col_to_name(at) for at, field in enumerate(fields)}
    formats = {field: book.add_format({"num_format": _COLUMNS[field].format}) for field in fields}
    row = 2
    for _, group in groupby(entries, lambda entry: entry.number):
        line = list(group)
        weights, moves = (
            f"{letters[f]}{row}:{letters[f]}{row + len(line) - 1}" for f in ("weight", "paid_move")
        )
        factor = sum(entry.weight * entry.paid_move for entry in line)
        for entry in line:
            formulas = {
                "work_value": "{line_value}*{work_share}",
                "paid_move": _paid_move(entry),
                "factor": f"SUMPRODUCT({weights},{moves})",
                "adjustment": _adjustment(entry),
            }
            cells = {field: f"{letter}{row}" for field, letter in letters.items()}
            for field, formula in formulas.items():
                value = getattr(entry, field, factor)
                sheet.write_formula(cells[field], "=" + formula.format(**cells), formats[field], value)
            row += 1
    column, bold = letters["adjustment"], book.add_format({"num_format": CENTS, "bold": True, "top": 1})
    total = sum(entry.adjustment for entry in entries)
    sheet.write_formula(f"{column}{row}", f"=SUM({column}1:{column}{row - 1})", bold, total)
    return f"{column}{row}"


def _paid_move(entry: Entry) -> str:
    if entry.bid_price is not None:
        upper, lower = "MAX({bid_price},{base_value})*(1+{band})", "MIN({bid_price},{base_value})*(1-{band})"
        return f"(MAX({{value}}-{upper},0)-MAX({lower}-{{value}},0))/{{bid_price}}"
    move = "{value}/{base_value}-1"
    if entry.trigger:
        return f"IF(ROUND(ABS({move}),12)>={{trigger}},{move},0)"
    return f"MAX({move}-{{band}},0)+MIN({move}+{{band}},0)" if entry.band else move


def _adjustment(entry: Entry) -> str:
    """A cap, and NEC's Options C and D, scale all the entries of a line alike."""
    formula, factor = "{work_value}*{weight}*{paid_move}", "{factor}"
    if entry.cap is not None:
        formula += "*IF(ABS({factor})>{cap},{cap}/ABS({factor}),1)"
        factor = "MAX(-{cap},MIN({cap},{factor}))"
    return f"{formula}/(1+{factor})" if entry.is_target else formula
