"""A rectangle of cells, the same for every file format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cfingest.batch import SettingError, SourceError
from cfingest.formats.limits import MAX_CELLS
from cfingest.parsing.numbers import is_number

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Grid:
    """Trimmed text, column after column in one Arrow array, so that a million rows need no Python loop."""

    cells: pa.Array
    height: int
    width: int
    place: str  # the file, and the sheet or table in it
    is_typed: NDArray[np.bool_] | None = None  # by cell: stored as a number, so its mark is a point
    titles: tuple[str, ...] = ()  # the text around the table, nearest first
    likely_decimal: str | None = None
    is_delimited: bool = False
    sheet: str | None = None
    top: int = 0  # where this part lies in the table that `place` names
    left: int = 0
    pages: tuple[tuple[int, int], ...] = ()  # of a PDF: each page's first row, and its number

    @classmethod
    def from_rows(cls, rows: Sequence[Sequence[Any]], place: str, **fields: Any) -> "Grid":
        """Rows may differ in length, and hold text, numbers, dates or None."""
        width = max(map(len, rows), default=0)
        check_size(len(rows), width, place)
        raw = [cell for column in zip_longest(*rows, fillvalue="") for cell in column]
        is_typed = None
        if set(map(type, raw)) - {str}:
            is_typed = np.array([isinstance(cell, int | float | Decimal) for cell in raw], bool)
            raw = [cell if isinstance(cell, str) else _to_text(cell) for cell in raw]
        cells = pc.utf8_trim_whitespace(pa.array(raw, pa.large_string()))
        return cls(cells, len(rows), width, place, is_typed, **fields)

    @cached_property
    def is_filled(self) -> NDArray[np.bool_]:
        """By row and column."""
        filled = pc.binary_length(self.cells).to_numpy() > 0
        return filled.reshape(self.width, self.height).T

    def is_any_filled(self, columns: Iterable[int]) -> NDArray[np.bool_]:
        """By row."""
        return np.asarray(self.is_filled.T[list(columns)].any(axis=0))

    def positions(self, rows: Iterable[int] | Indices, columns: Iterable[int]) -> Indices:
        """Where a block's cells are in `cells`, column after column."""
        return (np.array(list(columns), np.int64)[:, None] * self.height + np.asarray(rows, np.int64)).ravel()

    def column(self, column: int) -> pa.Array:
        return self.cells.slice(column * self.height, self.height)

    def encode(self, column: int) -> tuple[Indices, list[str]]:
        """A column's distinct texts, and each row's position among them."""
        if column not in self._encoded:
            encoded = self.column(column).dictionary_encode()
            self._encoded[column] = (
                encoded.indices.to_numpy().astype(np.int64),
                encoded.dictionary.to_pylist(),
            )
        return self._encoded[column]

    @cached_property
    def _encoded(self) -> dict[int, tuple[Indices, list[str]]]:
        return {}

    def cell(self, row: int, column: int) -> str:
        return self.cells[int(column * self.height + row)].as_py()

    def rows(self, start: int = 0, stop: int | None = None) -> list[list[str]]:
        rows = np.arange(self.height)[start:stop]
        cells = self.cells.take(self.positions(rows, range(self.width))).to_pylist()
        return [cells[row :: len(rows)] for row in range(len(rows))]

    def row(self, row: int) -> list[str]:
        return self.cells.take(self.positions([row], range(self.width))).to_pylist()

    def part(self, rows: range, columns: range) -> "Grid":
        kept = self.positions(rows, columns)
        return replace(
            self,
            cells=self.cells.take(kept),
            height=len(rows),
            width=len(columns),
            is_typed=None if self.is_typed is None else self.is_typed[kept],
            top=self.top + rows.start,
            left=self.left + columns.start,
        )

    def locate(self, row: int, column: int | None = None) -> str:
        """A row or a cell as a spreadsheet program names it: `row 7`, `cell B7`."""
        row, page = int(row) + self.top, ""
        if self.pages:
            first, number = max(start for start in self.pages if start[0] <= row)
            row, page = row - first, f"page {number}, "
        if column is None:
            return f"{page}row {row + 1}"
        return f"{page}cell {self.letter(column)}{row + 1}"

    def letter(self, column: int) -> str:
        letters, rest = "", int(column) + self.left + 1
        while rest:
            rest, last = divmod(rest - 1, 26)
            letters = chr(ord("A") + last) + letters
        return letters

    def error(self, row: int, column: int | None, problem: str, remedy: str = "") -> SettingError:
        return SettingError(f"{self.place}, {self.locate(row, column)}: {problem}", remedy)


def _to_text(cell: Any) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else str(cell)
    if isinstance(cell, datetime) and cell.time() == time() and not cell.tzinfo:
        cell = cell.date()
    return cell.isoformat() if isinstance(cell, date) else str(cell)


def check_size(height: int, width: int, place: str) -> None:
    if height * width > MAX_CELLS:
        raise SourceError(
            f"{place} spans {height:,} rows and {width:,} columns, over the limit of {MAX_CELLS:,} cells;"
            " delete stray cells or split it"
        )


def spread_merged(rows: list[list[Any]], top: int, left: int, bottom: int, right: int) -> None:
    """Repeat a merged cell down its rows. Only a number also repeats sideways: a caption is no price."""
    if top >= len(rows) or left >= len(rows[top]):
        return
    cell = rows[top][left]
    if isinstance(cell, str) and not is_number(cell):
        right = left
    for row in rows[top : bottom + 1]:
        row.extend([""] * (right + 1 - len(row)))
        row[left : right + 1] = [cell] * (right + 1 - left)
