"""The runs of periods in a table's first rows: down a column beside numbers, or along a row above them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from cfingest.formats.grid import Grid
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.parsing.periods import (
    is_day_of_year,
    is_dotted_month,
    is_fiscal_year,
    is_period,
    parse_period,
    parse_serial,
)
from cfingest.parsing.year_parts import parse_year_part
from cfingest.tables.vocabulary import PERIOD_ROLES, is_beside_price, is_price, role_of, role_within

HEAD = 200  # rows; the layout is judged on them
_DIGITS = r"^-?\d+([.,]\d+)?$"
_LIKE_PERIOD = r"^((1[89]|2[0-5])\d\d(\.(0?\d|1[0-2])|\d\d|\d{4})?|\d\d?\.(19|20)\d\d)$"


class Kind(IntEnum):
    BLANK = 0
    MISSING = 1
    TEXT = 2
    NUMBER = 3
    EITHER = 4  # a number or a period, such as 2024 or 202403
    PERIOD = 5
    YEAR_PART = 6  # a month or a quarter without its year


@lru_cache(maxsize=1 << 16)
def kind_of(cell: str) -> Kind:
    if re.match(_DIGITS, cell) and not re.match(_LIKE_PERIOD, cell):
        return Kind.NUMBER
    if is_period(cell):
        return Kind.EITHER if is_number(cell) else Kind.PERIOD
    if is_number(cell):
        return Kind.NUMBER
    if is_missing(cell):
        return Kind.MISSING if cell else Kind.BLANK
    return Kind.YEAR_PART if parse_year_part(cell) or is_day_of_year(cell) else Kind.TEXT


class Head:
    """A grid's first rows, and the kind of each cell."""

    def __init__(self, grid: Grid) -> None:
        self.rows = grid.rows(0, HEAD)
        cells = grid.cells.take(grid.positions(range(len(self.rows)), range(grid.width)))
        is_plain, is_doubtful = (
            pc.match_substring_regex(cells, pattern) for pattern in (_DIGITS, _LIKE_PERIOD)
        )
        others = np.flatnonzero(pc.or_(pc.invert(is_plain), is_doubtful).to_numpy(zero_copy_only=False))
        kinds = np.full(len(cells), Kind.NUMBER, np.int8)
        kinds[others] = list(map(kind_of, cells.take(others).to_pylist()))
        self.kinds = kinds.reshape(grid.width, len(self.rows)).T
        self.is_number = (self.kinds == Kind.NUMBER) | (self.kinds == Kind.EITHER)
        self.is_filled = self.kinds > Kind.BLANK
        self.number_counts = self.is_number.sum(axis=1)  # by row
        self.is_table_row = self.is_filled.sum(axis=1) > 1
        self.leftmost = int(self.is_filled[self.is_table_row].any(axis=0).argmax()) if grid.width else 0
        months = (self.kinds == Kind.YEAR_PART).sum(axis=0)
        self.has_months = bool((2 * months > np.count_nonzero(self.number_counts)).any())  # a column of them

    def column(self, column: int) -> list[str]:
        return [row[column] for row in self.rows]


@dataclass(frozen=True)
class Run:
    """A column of periods."""

    column: int
    start: int
    holds: str  # "date" (a whole period within a year), "year" or "part"
    rank: int  # lower where its heading is better evidence
    count: int  # of distinct periods


# A heading such as `Month` ranks by its role. After those come `Delivery month`, and any other heading.
MENTIONED, UNNAMED = len(PERIOD_ROLES), len(PERIOD_ROLES) + 1


def is_year(cell: str) -> bool:
    period = parse_period(cell) or parse_period(cell, era="buddhist" if len(cell) == 4 else "roc")
    return bool(period and period[1] == "year") or is_fiscal_year(cell)


def is_sequence(cells: Sequence[str]) -> bool:
    """Whether these periods run one way in short steps, as prices that look like years do not."""
    cells = [cell[:4] if len(cell) > 8 and is_fiscal_year(cell) else cell for cell in cells]  # `2021-2022`
    periods = [parse_period(cell, True, "buddhist") or parse_serial(cell) for cell in dict.fromkeys(cells)]
    days = [period[0] for period in periods if period]
    steps = [(later - earlier).days for earlier, later in pairwise(days)]
    is_one_way = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    return len(days) == len(periods) and is_one_way and all(abs(step) <= 3653 for step in steps)


def find_runs_down(head: Head, declared: int | None = None) -> list[Run]:
    """Every column that could date the rows, the likeliest first."""
    columns = range(head.kinds.shape[1]) if declared is None else [declared]
    runs = (_read_down(head, column, is_declared=declared is not None) for column in columns)
    return sorted(filter(None, runs), key=lambda run: (run.rank, run.count == 1))


def _read_down(head: Head, column: int, *, is_declared: bool) -> Run | None:
    cells, kinds = head.column(column), head.kinds[:, column]
    headings = [(row, cells[row]) for row in np.flatnonzero(kinds == Kind.TEXT)[:30].tolist()]
    named_at, role, rank = (-1, "period", 0) if is_declared else _name_column(headings)
    is_valued = head.number_counts > head.is_number[:, column]
    numbers = [row for row in np.flatnonzero(head.is_number[:, column]).tolist() if row > named_at]
    hits = kinds >= Kind.PERIOD
    if role == "quarter":  # elsewhere `1st` may be a grade
        hits |= [bool(re.fullmatch("1st|2nd|3rd|4th", cell)) for cell in cells]
    if role:  # a heading that only mentions a period needs all of its numbers to be one
        dates = [row for row in numbers if _may_date(cells[row], role)]
        hits[dates if rank < MENTIONED or len(dates) == len(numbers) else []] = True
    elif (is_either := kinds == Kind.EITHER).sum() >= 0.8 * len(numbers) > 0:
        hits |= is_either & _are_periods(
            head, column, [cells[row] for row in np.flatnonzero(is_either & is_valued)]
        )

    is_above_months = ~head.is_table_row & np.r_[is_valued[1:], False] & head.has_months  # a year, alone
    dated = np.flatnonzero(hits & (is_valued | is_above_months))
    dated = dated if len(dated) or rank >= MENTIONED else np.flatnonzero(hits)
    if not len(dated):
        return None
    start = int(dated[0])
    while start and hits[start - 1] and (role or head.is_table_row[start - 1] or head.has_months):
        is_corner = kinds[start - 1] == Kind.EITHER and Kind.TEXT in head.kinds[start - 1]
        if is_corner and kinds[start] == Kind.YEAR_PART:  # the year, in the row of the headings
            break
        start -= 1

    labels = [text for row, text in headings if row < start and head.is_table_row[row]]
    is_stub = column == head.leftmost
    heading = labels[-1] if labels and not (is_stub and len(labels) > 2) else ""  # more are labels of facts
    texts, is_labelled = [cells[row] for row in dated], is_valued & head.is_filled[:, column]
    parts = 0 if Kind.PERIOD in kinds[dated] else sum(_is_part(text, role) for text in texts)
    holds = "part" if 2 * parts >= len(texts) else "year" if all(map(is_year, texts)) else "date"
    if role:
        return Run(column, start, holds, rank, len(set(texts)))
    # With no heading to say so, the periods must fill their column, and the heading say nothing else.
    is_sparse = (is_labelled & ~hits)[start : dated[-1] + 1].sum() >= len(dated) or len(
        dated
    ) == 1 < is_labelled.sum()
    is_sparse |= not is_stub and not head.has_months and 2 * len(dated) < is_valued[start:].sum()
    is_bare = (kinds[dated] == Kind.EITHER).all()
    is_other = role_of(heading) in ("published", "note", "code", "spec", "serial") or (
        holds == "part" and role_of(heading)
    )
    if is_sparse or is_other or (is_bare and not is_stub and is_price(heading)):
        return None
    # A record's own time dates its price only for lack of anything else.
    return Run(
        column, start, holds, UNNAMED + int(is_bare) + 2 * (role_of(heading) == "created"), len(set(texts))
    )


def _are_periods(head: Head, column: int, cells: list[str]) -> bool:
    """Whether numbers such as 2024 or 202403, under no telling heading, are periods and not prices."""
    is_placed = column == head.leftmost or (len(set(cells)) > 2 and min(map(len, cells)) > 5)
    is_run = is_placed and is_sequence(list(dict.fromkeys(cells))[:4])
    return is_run or (head.has_months and all(map(is_year, cells)))


def _name_column(headings: list[tuple[int, str]]) -> tuple[int, str | None, int]:
    """The row of the heading that says a column holds periods, what it says, and how plainly."""
    for row, text in headings:
        if (role := role_of(text)) in PERIOD_ROLES and not text.endswith((":", "：")):
            return row, role, PERIOD_ROLES.index(role)
    for row, text in headings[:3]:
        is_other = role_of(text) or is_price(text) or is_beside_price(text) or len(text) > 24
        if not is_other and (role := role_within(text, "date", "year", "month", "quarter")):
            return row, role, MENTIONED
    return -1, None, UNNAMED


def _is_part(cell: str, role: str | None) -> bool:
    is_numbered = role in ("month", "quarter", "period", "day") and re.fullmatch(
        r"\d\d?(\.0|[snrt][tdh])?", cell
    )
    return bool(is_numbered) or kind_of(cell) == Kind.YEAR_PART


def _may_date(cell: str, role: str) -> bool:
    """Whether a number can be a period, under a heading that says so."""
    is_other_era = re.fullmatch(r"\d{2,3}" if role == "year" else r"1[0-2]\d[01]\d", cell)
    is_whole = kind_of(cell) == Kind.EITHER or (
        role != "year" and (parse_serial(cell) or is_dotted_month(cell))
    )
    return bool(is_whole or is_other_era or _is_part(cell, role))


def find_run_across(head: Head) -> tuple[int, dict[int, str]]:
    """The first row of periods with numbers beneath, and its labels by column, with their years."""
    rows = range(len(head.rows) - 1)
    main, labels = next(((row, found) for row in rows if (found := _read_across(head, row))), (0, {}))
    if labels and all(map(is_year, labels.values())):  # their months may stand below them
        lower = ((row, found) for row in rows[main + 1 : main + 3] if (found := _read_across(head, row)))
        main, labels = next(lower, (main, labels))
    if not any(kind_of(label) == Kind.YEAR_PART for label in labels.values()):
        return main, labels
    for row in reversed(head.rows[max(main - 3, 0) : main]):
        years = {
            column: cell for column, cell in enumerate(row) if kind_of(cell) >= Kind.EITHER and is_year(cell)
        }
        if years and max(years) >= min(labels):
            year = ""
            for column, cell in enumerate(head.rows[main]):
                year = years.get(column, year)
                if column in labels and parse_year_part(labels[column]):
                    labels[column] = f"{year} {labels[column]}".strip()
                elif column in years and not cell:
                    labels[column] = year
            break
    return main, dict(sorted(labels.items()))


def _read_across(head: Head, index: int) -> dict[int, str]:
    row, kinds = head.rows[index], head.kinds[index]
    if [cell.lstrip("0") for cell in row[:20] if cell.isdecimal()][:12] == list(map(str, range(1, 13))):
        has_years = "year" in map(role_of, row[:4]) or (head.kinds[max(index - 1, 0)] >= Kind.EITHER).any()
        if has_years:
            return {c: f"M{cell:0>2}" for c, cell in enumerate(row) if re.fullmatch(r"0?[1-9]|1[0-2]", cell)}
    hits = kinds >= Kind.EITHER
    if "IX" in row and "X" in row:  # October, and no missing value
        hits[row.index("X")] = True
    spelled = hits & (kinds != Kind.EITHER)
    if not hits.any() and not index < 10:
        return {}
    if not hits.any():
        hits = np.array([bool(parse_serial(cell)) for cell in row])
        hits &= hits.sum() > 2
    elif spelled.sum() == 1 or (kinds == Kind.YEAR_PART).sum() > 1:  # beside prices near 2000, or its year
        hits = spelled | (hits & (np.cumsum(spelled) > 0) & (spelled.sum() > 1))
    columns = np.flatnonzero(hits)
    if not len(columns) or columns[-1] == 0 or head.is_number[:index, columns].sum() > len(columns):
        return {}
    first, labels = columns[0], {column: row[column] for column in columns.tolist()}
    strays = (head.is_number[index] & ~hits)[first:].sum()
    if 4 * strays > len(columns) or 3 * len(columns) < head.is_filled[index, first:].sum():
        return {}
    below = head.kinds[index + 1 :, columns]
    has_numbers = head.is_number[index + 1 :, columns].any(axis=1)
    body = below[has_numbers.argmax() :][:20]
    if not has_numbers.any() or (below[0] == Kind.PERIOD).sum() > len(columns) / 2:
        return {}
    if ((body == Kind.NUMBER) | (body == Kind.EITHER)).sum() < (body == Kind.TEXT).sum() - len(columns):
        return {}
    if not spelled.any():
        is_under_headings = index and (head.kinds[index - 1, [0, *columns]] == Kind.TEXT).all()
        if not is_sequence(list(labels.values())) or (is_under_headings and len(columns) < 4):
            return {}
    # One date may be a fact about the table, above its true headings.
    lower = head.rows[index + 1 : index + 1 + int(has_numbers.argmax())]
    is_fact = len(columns) == 1 and any(
        sum(bool(role_of(c) or is_price(c)) for c in later) > 1 for later in lower
    )
    return {} if is_fact else labels
