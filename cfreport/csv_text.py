"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"  # how a cell starts that a spreadsheet would calculate
_FORMULA, _NUMBER = re.compile(FORMULA), re.compile(r"[-+]?\d+(?:\.\d*)?%?")


def as_text(cell: Any) -> Any:
    """A leading apostrophe is the spreadsheets' mark for text. Numbers are left as they are."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def write_csv(file: TextIO, columns: Sequence[str] | None, rows: Iterable[Sequence[Any]]) -> None:
    """Without `columns`, the rows continue a table that has begun."""
    writer = csv.writer(file, lineterminator="\n")
    if columns is not None:
        writer.writerow(map(as_text, columns))
    writer.writerows([as_text(cell) if type(cell) is str else cell for cell in row] for row in rows)
