"""Where a grid's header, body and periods are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid
from cfingest.parsing.cells import fold, quote, strip_marks
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.parsing.periods import is_part_of_year, is_period, parse_period
from cfingest.tables.axes import find_across, find_down, first_period, has_number
from cfingest.tables.header import (
    Header,
    Row,
    choose_heading_row,
    count_filled,
    heading_score,
    read_header,
    unknown_column,
)
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import PERIOD_ROLES, TOTAL, is_beside_price, is_price, role_of, words

_HEAD = 100  # rows; the layout is judged on them


class NoTableError(SourceError):
    """This grid is not a price table, though another in the file may be."""


@dataclass(frozen=True)
class Layout:
    """A cell's period is in its row's `down` cells and its column's `across` label, unless in a bulletin."""

    grid: Grid
    header: Header
    start: int  # the body's first row
    down: tuple[int, ...] = ()
    across: dict[int, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        return [*self.header.notes, *self.grid.titles]


def find_layout(grid: Grid, settings: TableSettings, *, starts_with_header: bool = False) -> Layout:
    rows = grid.rows(0, _HEAD)
    if not any(count_filled(row) > 1 for row in rows):
        raise NoTableError(f"{grid.place} has no table: no row has two cells" + _separator_hint(grid))
    down = _declared_down(rows, settings, grid.place) if settings.period_column else find_down(rows)
    across_row, across = find_across(rows)
    if across and down:
        column, start = down
        is_month_down, labels = is_part_of_year(rows[start][column]), across.values()
        if is_month_down:  # a grid only under years; else `M10` is a mortar
            down = (
                down
                if all(re.fullmatch(r"\d{4}(\.0|年)?", strip_marks(text)[0]) for text in labels)
                else None
            )
        elif not all(map(is_part_of_year, labels)):
            # The periods across win if they head the table, over a column of other dates or of codes.
            is_heading_row = not any(map(any, rows[across_row + 1 : start])) and len(across) > 1
            is_named = any(role_of(row[column]) in PERIOD_ROLES for row in rows[: across_row + 1])
            if is_heading_row and across_row <= start and not is_named:
                down = None
            else:
                across = {}
    if across:
        return _lay_across(grid, rows, across_row, across, down[:1] if down else ())
    if down:
        return _lay_down(grid, rows, *down, settings, starts_with_header)
    return _lay_bulletin(grid, rows, settings)


def _separator_hint(grid: Grid) -> str:
    return "; set `separator` if the file has an unusual one" if grid.is_delimited else ""


def _declared_down(rows: Sequence[Row], settings: TableSettings, place: str) -> tuple[int, int]:
    wanted = settings.period_column[0]
    if isinstance(wanted, int):
        found = [(wanted - 1, -1)] if wanted <= len(rows[0]) else []
    else:
        key = fold(wanted)
        found = [(c, r) for r, row in enumerate(rows[:30]) for c, cell in enumerate(row) if fold(cell) == key]
    if not found:
        raise NoTableError(*unknown_column(wanted, max(rows, key=heading_score), place).args)
    column, heading_row = found[0]
    start = first_period(rows, column, is_named=True, is_leftmost=True)
    return column, max(heading_row + 1, 1 if start is None else start)


def _skip_subheadings(rows: Sequence[Row], main: int, columns: Sequence[int]) -> int:
    """The first row after the headings that does not carry them on over these `columns` of values."""
    for index, row in enumerate(rows[main + 1 :], main + 1):
        labels = [
            cell for c, cell in enumerate(row[: min(columns, default=0)]) if cell not in ("", rows[main][c])
        ]
        is_item = any(not role_of(label) for label in labels)
        if is_item or has_number(row) or all(is_missing(row[column]) for column in columns):
            return index
    return len(rows)


def _fill_right(row: Row, below: Row) -> list[str]:
    """A row whose labels are written once over the columns that they span."""
    filled = list(row)
    for column in range(1, len(row)):
        if not filled[column] and below[column]:
            filled[column] = filled[column - 1]
    return filled


def _lay_across(
    grid: Grid, rows: Sequence[Row], main: int, across: dict[int, str], down: tuple[int, ...]
) -> Layout:
    start = _skip_subheadings(rows, main, list(across))
    if start > main + 1:
        below, spanned = rows[main + 1], _fill_right(rows[main], rows[main + 1])
        across = {c: label for c, label in enumerate(spanned) if label in across.values()}
        if any(map(is_part_of_year, below)):  # years above their months
            across = {c: f"{year} {below[c]}".strip() for c, year in across.items()}
            across = {c: label for c, label in across.items() if not TOTAL.fullmatch(words(below[c]))}
    for column, cell in enumerate(rows[main]):
        is_digits = min(across) < column and re.fullmatch(r"[\d\W]+", cell)
        is_misspelt = min(across) < column < max(across) and re.fullmatch(r"[a-z]{3}\W*\d*", cell, re.I)
        if column not in across and (is_digits or is_misspelt) and not _is_aside(cell):
            raise grid.error(main, column, f"{cell!r} is not a period like its neighbours; correct it")
    header = read_header(rows[:start], main, 0, grid.width)
    # What is left of a column's labels, such as `ex tax`, tells apart the columns of one period.
    labels = [
        tuple(label for label in stack[1:] if not is_period(label) and not is_part_of_year(label))
        if column in across
        else stack
        for column, stack in enumerate(read_header(rows[main:start], 0, 0, grid.width).labels)
    ]
    return Layout(grid, replace(header, labels=labels), start, down, across)


def _is_aside(heading: str) -> bool:
    return (
        is_missing(heading)
        or is_beside_price(heading)
        or bool(TOTAL.fullmatch(words(heading).rstrip("0123456789 ")))
    )


def _lay_down(
    grid: Grid,
    rows: Sequence[Row],
    column: int,
    start: int,
    settings: TableSettings,
    starts_with_header: bool,
) -> Layout:
    main = 0 if starts_with_header and start else choose_heading_row(rows[:start], column)
    if main is not None:  # a first row with a bad period is still a row
        for index in range(main + 1, start):
            if has_number(rows[index]) and role_of(rows[index][column]) not in ("code", "unit"):
                start = index
                break
    header = read_header(rows[:start], main, column, grid.width)
    if len(settings.period_column) > 1:
        return Layout(grid, header, start, tuple(header.find(c, grid.place) for c in settings.period_column))

    down = [column]
    years = [parse_period(row[column]) for row in rows[start:] if row[column]]
    if all(year is None or year[1] == "year" for year in years) and any(years):
        roles = [role_of(heading) for heading in header.headings]
        for other, role in sorted(enumerate(roles), key=lambda pair: pair[1] == "quarter"):
            cells = [row[other] for row in rows[start:] if row[other]]
            is_part = 2 * sum(map(is_part_of_year, cells)) > len(cells) and role is None
            if other != column and cells and (role in ("month", "quarter", "period") or is_part):
                down += [other, *([roles.index("day")] if "day" in roles and role == "month" else [])]
                break
    return Layout(grid, header, start, tuple(down))


def _lay_bulletin(grid: Grid, rows: Sequence[Row], settings: TableSettings) -> Layout:
    declared = {fold(wanted) for wanted in settings.value_columns if isinstance(wanted, str)}
    for main in sorted(range(len(rows)), key=lambda index: -heading_score(rows[index])[0]):
        row = rows[main]
        if count_filled(row) < 2 or has_number(row):
            continue
        columns = [c for c, cell in enumerate(row) if cell and not role_of(cell)]
        columns = [c for c in columns if any(is_number(later[c]) for later in rows[main + 1 :])]
        start = _skip_subheadings(rows, main, columns)
        cells = [above[c] for above in rows[main:start] for c in columns if 0 < len(above[c]) <= 60]
        is_priced = any(is_price(cell) or fold(cell) in declared for cell in cells)
        is_listed = "name" in map(role_of, row) and ("unit" in map(role_of, row) or settings.period)
        if (is_priced or is_listed or settings.value_columns) and any(map(has_number, rows[start:])):
            return Layout(grid, read_header(rows[:start], main, 0, grid.width), start)
    if not any(map(has_number, rows)):
        raise NoTableError(f"{grid.place} has no rows with numbers")
    for index, (row, below) in enumerate(pairwise(rows)):
        for column, cell in enumerate(below):
            if cell and role_of(row[column]) in PERIOD_ROLES and has_number(below, besides=column):
                problem = f"{quote(cell)} is not a period such as 2026-05; correct it, or set `period_column`"
                raise NoTableError(*grid.error(index + 1, column, problem).args)
    raise NoTableError(
        f"{grid.place} has no column or row of periods such as 2026-05; set `period_column`, or for a"
        " bulletin `value_columns` and `period`"
    )
