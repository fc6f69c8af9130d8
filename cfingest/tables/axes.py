"""Finding the periods in a table's first rows: down a column, across a row, or both."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cfingest.parsing.cells import strip_marks
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.parsing.periods import is_dotted_month, is_part_of_year, is_period, parse_period, parse_serial
from cfingest.tables.header import Row, count_filled, heading_score
from cfingest.tables.vocabulary import PERIOD_ROLES, role_of

_MONTH_NUMBERS = {str(month) for month in range(1, 13)}


def has_number(row: Row, *, besides: int = -1) -> bool:
    return any(cell and column != besides and is_number(cell) for column, cell in enumerate(row))


def _is_bare(cell: str) -> bool:
    """Whether a period such as 2024 or 202403 could as well be a price."""
    return bool(re.fullmatch(r"\d*\.?\d*", strip_marks(cell)[0]))


def find_down(rows: Sequence[Row]) -> tuple[int, int] | None:
    """The likeliest column of periods, and its first row."""
    leftmost = min(list(map(bool, row)).index(True) for row in rows if count_filled(row) > 1)
    ranked = []
    for column in range(len(rows[0])):
        words = [row[column] for row in rows[:30] if row[column][:1].isalpha()]
        is_named = any(role_of(word) in PERIOD_ROLES for word in words)
        start = first_period(rows, column, is_named=is_named, is_leftmost=column == leftmost)
        if start is None:
            continue
        above = [role_of(row[column]) for row in reversed(rows[:start]) if row[column]] or [None]
        role = next((role for role in above[:3] if role in PERIOD_ROLES), above[0])
        cell = rows[start][column]
        if role in PERIOD_ROLES:
            is_likely = True
        elif is_part_of_year(cell):
            is_likely = role is None
        elif _is_bare(cell):
            is_likely = (
                column == leftmost and role not in ("code", "serial") and _is_sequence(rows[start:], column)
            )
        else:
            is_likely = role not in ("published", "note", "code", "spec")
        if is_likely:
            preference = (
                PERIOD_ROLES.index(role) if role in PERIOD_ROLES else len(PERIOD_ROLES) + _is_bare(cell)
            )
            ranked.append((is_part_of_year(cell), preference, column, start))
    return min(ranked)[2:] if ranked else None


def first_period(rows: Sequence[Row], column: int, *, is_named: bool, is_leftmost: bool) -> int | None:
    """The row where a column's periods begin, if it holds any. `is_named` if its heading says so."""

    def is_hit(cell: str) -> bool:
        if not cell or (not is_named and not is_leftmost and cell.replace(".", "", 1).isdecimal()):
            return False
        return (
            is_period(cell)
            or is_part_of_year(cell)
            or (is_named and bool(parse_serial(cell) or is_dotted_month(cell)))
        )

    hits = [index for index, row in enumerate(rows) if is_hit(row[column])]
    if not hits:
        return None
    valued = [index for index, row in enumerate(rows) if has_number(row, besides=column)]
    start = next((index for index in hits if index in valued), hits[0])
    while start - 1 in hits and (
        is_named or count_filled(rows[start - 1]) >= min(2, count_filled(rows[start]))
    ):
        start -= 1
    body = [index for index in valued if index >= start and (rows[index][column] or not is_named)]
    body = body or [index for index in range(start, len(rows)) if rows[index][column]]
    return start if 2 * len(set(body) & set(hits)) >= len(body) + (not is_named) else None


def _is_sequence(rows: Sequence[Row], column: int) -> bool:
    cells = dict.fromkeys(row[column] for row in rows if count_filled(row) > 1)
    return _are_neighbours(list(filter(is_period, cells))[:4])


def _are_neighbours(cells: Sequence[str]) -> bool:
    """Whether these periods run one way in short steps, as prices that look like years do not."""
    periods = [parse_period(cell, True) or parse_period(cell, False) or parse_serial(cell) for cell in cells]
    days = [period[0] for period in periods if period]
    steps = [(later - earlier).days for earlier, later in pairwise(days)]
    is_one_way = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    return len(days) == len(cells) and is_one_way and all(abs(step) <= 3653 for step in steps)


def find_across(rows: Sequence[Row]) -> tuple[int, dict[int, str]]:
    """The first row of periods with numbers beneath, and its labels by column."""
    for index, row in enumerate(rows[:-1]):
        if "year" in map(role_of, row[:4]) and _MONTH_NUMBERS.issubset(row):
            return index, {c: f"M{cell:0>2}" for c, cell in enumerate(row) if cell in _MONTH_NUMBERS}
        hits = {c: cell for c, cell in enumerate(row) if cell and (is_period(cell) or is_part_of_year(cell))}
        if sum(not _is_bare(cell) for cell in hits.values()) == 1:  # a period, and prices near 2000
            hits = {c: cell for c, cell in hits.items() if not _is_bare(cell)}
        serials = {c: cell for c, cell in enumerate(row) if parse_serial(cell)}
        if not hits and len(serials) > 2 and _are_neighbours(list(serials.values())):
            hits = serials
        if has_number([cell for column, cell in enumerate(row) if column not in hits]):
            if count_filled(row) > 2 and any(map(any, rows[:index])):
                break  # the body has begun
        elif hits and list(hits) != [0] and _heads_numbers(rows, index, hits):
            return index, hits
    return 0, {}


def _heads_numbers(rows: Sequence[Row], index: int, hits: dict[int, str]) -> bool:
    if 3 * len(hits) < count_filled(rows[index][min(hits) :]):
        return False
    spelled = [column for column, cell in hits.items() if not _is_bare(cell)]
    if any(is_period(cell := rows[index + 1][column]) and not _is_bare(cell) for column in spelled):
        return False
    columns = list(hits)[:: max(1, len(hits) // 8)]
    below = [later[column] for later in rows[index + 1 :] for column in columns]
    numbers = sum(map(is_number, below))
    words = sum(not is_missing(cell) for cell in below) - numbers
    if numbers == 0 or words - len(columns) > numbers:  # one row of words may carry the headings on
        return False
    if all(map(_is_bare, hits.values())):
        is_under_headings = index > 0 and all(rows[index - 1][column] for column in (0, *hits))
        if not _are_neighbours(list(dict.fromkeys(hits.values()))) or (is_under_headings and len(hits) < 4):
            return False
    # One date may be a fact about the table, above its true headings.
    return len(hits) > 1 or not any(heading_score(later)[0] > 1 for later in rows[index + 1 : index + 6])
