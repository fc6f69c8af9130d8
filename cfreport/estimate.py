"""The workbook of a priced bill: a summary of figures and notes, and then its tables."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from cfreport.sheets import Column, new_workbook, write_notes, write_table


class Sheet(NamedTuple):
    name: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Any]]
    total: Sequence[Any] = ()


def estimate_workbook(
    figures: Mapping[str, float], notes: Iterable[tuple[str, Any]], sheets: Iterable[Sheet]
) -> bytes:
    content = io.BytesIO()
    with new_workbook(content) as book:
        summary = write_notes(book, "Summary", [*figures.items(), *notes])
        money = book.add_format({"num_format": "#,##0", "align": "left"})
        summary.set_column(0, 0, 46)
        for row, value in enumerate(figures.values()):
            summary.write_number(row, 1, value, money)
        for sheet in sheets:
            write_table(book, sheet.name, sheet.columns, sheet.rows, total=sheet.total)
    return content.getvalue()
