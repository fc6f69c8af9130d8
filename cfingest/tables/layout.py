"""Where a grid's header, body and periods are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from cfingest.batch import SourceError
from cfingest.cells import fold, quote, strip_marks
from cfingest.numbers import is_missing, is_number
from cfingest.periods import is_part_of_year, is_period, parse_period, parse_serial
from cfingest.tables.grid import Grid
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
_MONTH_NUMBERS = [str(month) for month in range(1, 13)]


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
    down = _declared_down(rows, settings, grid.place) if settings.period_column else _find_down(rows)
    across_row, across = _find_across(rows)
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
            is_named = role_of(rows[across_row][column]) in PERIOD_ROLES
            if across_row == start or (is_heading_row and not is_named):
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


def _is_bare(cell: str) -> bool:
    """Whether a period such as 2024 or 202403 could as well be a price."""
    return bool(re.fullmatch(r"[\d.]+", text := strip_marks(cell)[0])) and text.count(".") < 2


def _has_number(row: Row, *, besides: int = -1) -> bool:
    return any(cell and column != besides and is_number(cell) for column, cell in enumerate(row))


def _find_down(rows: Sequence[Row]) -> tuple[int, int] | None:
    """The likeliest column of periods, and its first row."""
    leftmost = min(
        next(column for column, cell in enumerate(row) if cell) for row in rows if count_filled(row) > 1
    )
    ranked = []
    for column in range(len(rows[0])):
        roles = [role_of(row[column]) for row in rows[:30] if row[column] and not row[column][0].isdigit()]
        named = [role for role in roles if role in PERIOD_ROLES]
        start = _first_period(rows, column, is_named=bool(named), is_leftmost=column == leftmost)
        if start is None:
            continue
        above = [role_of(row[column]) for row in rows[:start] if row[column]]
        role = next(
            (role for role in reversed(above[-3:]) if role in PERIOD_ROLES), above[-1] if above else None
        )
        cell = rows[start][column]
        if role in PERIOD_ROLES:
            ranked.append((PERIOD_ROLES.index(role) + 10 * is_part_of_year(cell), column, start))
        elif is_part_of_year(cell):
            ranked += [(17, column, start)] * (role is None)
        elif not _is_bare(cell) and role not in ("published", "note", "code", "spec"):
            ranked.append((7, column, start))
        elif column == leftmost and role not in ("code", "serial") and _is_sequence(rows[start:], column):
            ranked.append((8, column, start))
    return min(ranked)[1:] if ranked else None


def _first_period(rows: Sequence[Row], column: int, *, is_named: bool, is_leftmost: bool) -> int | None:
    def is_hit(cell: str) -> bool:
        if not cell or (not is_named and not is_leftmost and re.fullmatch(r"\d*\.?\d*", cell)):
            return False
        return is_period(cell) or is_part_of_year(cell) or (is_named and parse_serial(cell) is not None)

    hits = [index for index, row in enumerate(rows) if is_hit(row[column])]
    if not hits:
        return None
    valued = [index for index, row in enumerate(rows) if _has_number(row, besides=column)]
    start = next((index for index in hits if index in valued), hits[0])
    while start - 1 in hits and count_filled(rows[start - 1]) >= min(2, count_filled(rows[start])):
        start -= 1
    body = [index for index in valued if index >= start and (rows[index][column] or not is_named)]
    body = body or [index for index in range(start, len(rows)) if rows[index][column]]
    if len(body) > 2 * len(set(body) & set(hits)) and not _is_sequence(rows[start:], column, at_least=2):
        return None
    return start


def _is_sequence(rows: Sequence[Row], column: int, at_least: int = 1) -> bool:
    cells = [row[column] for row in rows if row[column] and count_filled(row) > 1]
    periods = [cell for cell in dict.fromkeys(cells) if is_period(cell)]
    return len(periods) >= at_least and 2 * len(periods) > len(set(cells)) and _are_neighbours(periods[:4])


def _are_neighbours(cells: Sequence[str]) -> bool:
    """Whether these periods run one way in short steps, as prices that look like years do not."""
    periods = [parse_period(cell, True) or parse_period(cell, False) or parse_serial(cell) for cell in cells]
    days = [period[0] for period in periods if period]
    steps = [(later - earlier).days for earlier, later in pairwise(days)]
    is_one_way = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    return len(days) == len(cells) and is_one_way and all(abs(step) <= 3653 for step in steps)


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
    start = _first_period(rows, column, is_named=True, is_leftmost=True)
    return column, max(heading_row + 1, 1 if start is None else start)


def _find_across(rows: Sequence[Row]) -> tuple[int, dict[int, str]]:
    """The first row of periods with numbers beneath, and its labels by column."""
    for index, row in enumerate(rows[:-1]):
        hits = {c: cell for c, cell in enumerate(row) if cell and (is_period(cell) or is_part_of_year(cell))}
        if "year" in map(role_of, row[:4]) and set(_MONTH_NUMBERS) <= set(row):
            return index, {c: f"M{cell:0>2}" for c, cell in enumerate(row) if cell in _MONTH_NUMBERS}
        serials = {c: cell for c, cell in enumerate(row) if parse_serial(cell)}
        if not hits and len(serials) > 2 and _are_neighbours(list(serials.values())):
            hits = serials
        others = [cell for c, cell in enumerate(row) if cell and c not in hits]
        if _has_number(others) and count_filled(row) > 2 and any(map(any, rows[:index])):
            break  # the body has begun
        if not hits or _has_number(others) or 2 * len(hits) < count_filled(row[min(hits) :]):
            continue
        below = [cell for later in rows[index + 1 :] for c, cell in enumerate(later) if cell and c in hits]
        if (
            (min(hits) == 0 and len(hits) == 1)
            or 2 * sum(map(is_number, below[:200]))
            < len([cell for cell in below[:200] if not is_missing(cell)][len(hits) :])
            or not any(map(is_number, below))
        ):
            continue
        if all(map(_is_bare, hits.values())):
            is_under_headings = index and all(rows[index - 1][c] for c in hits) and rows[index - 1][0]
            if not _are_neighbours(list(dict.fromkeys(hits.values()))) or (
                is_under_headings and len(hits) < 4
            ):
                continue
        if len(hits) > 1 or not any(heading_score(later)[0] > 1 for later in rows[index + 1 : index + 6]):
            return index, hits
    return 0, {}


def _skip_subheadings(rows: Sequence[Row], main: int, columns: Sequence[int]) -> int:
    """The first row after the headings that does not carry them on over these `columns` of values."""
    for index, row in enumerate(rows[main + 1 :], main + 1):
        labels = [
            cell for c, cell in enumerate(row[: min(columns, default=0)]) if cell not in ("", rows[main][c])
        ]
        is_item = any(not role_of(label) for label in labels)
        if is_item or _has_number(row) or all(is_missing(row[column]) for column in columns):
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
            if _has_number(rows[index]) and role_of(rows[index][column]) not in ("code", "unit"):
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
        if count_filled(row) < 2 or _has_number(row):
            continue
        columns = [c for c, cell in enumerate(row) if cell and not role_of(cell)]
        columns = [c for c in columns if any(is_number(later[c]) for later in rows[main + 1 :])]
        start = _skip_subheadings(rows, main, columns)
        cells = [above[c] for above in rows[main:start] for c in columns if 0 < len(above[c]) <= 60]
        is_priced = any(is_price(cell) or fold(cell) in declared for cell in cells)
        is_listed = "name" in map(role_of, row) and ("unit" in map(role_of, row) or settings.period)
        if (is_priced or is_listed or settings.value_columns) and any(map(_has_number, rows[start:])):
            return Layout(grid, read_header(rows[:start], main, 0, grid.width), start)
    if not any(map(_has_number, rows)):
        raise NoTableError(f"{grid.place} has no rows with numbers")
    for index, (row, below) in enumerate(pairwise(rows)):
        for column, cell in enumerate(below):
            if cell and role_of(row[column]) in PERIOD_ROLES and _has_number(below, besides=column):
                problem = f"{quote(cell)} is not a period such as 2026-05; correct it, or set `period_column`"
                raise NoTableError(*grid.error(index + 1, column, problem).args)
    raise NoTableError(
        f"{grid.place} has no column or row of periods such as 2026-05; set `period_column`, or for a"
        " bulletin `value_columns` and `period`"
    )
