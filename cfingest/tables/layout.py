"""Where a grid's block of prices is, and what dates it. The rest is margin, which gives names and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

import numpy as np

from cfingest.formats.grid import Grid
from cfingest.parsing.cells import fold, quote
from cfingest.parsing.periods import parse_period
from cfingest.parsing.titles import find_period
from cfingest.tables import vocabulary
from cfingest.tables.errors import IncompleteTableError, NoTableError
from cfingest.tables.header import Header, choose_heading_row, heading_score, read_header, unknown_column
from cfingest.tables.runs import (
    MENTIONED,
    UNNAMED,
    Head,
    Kind,
    Run,
    find_run_across,
    find_runs_down,
    is_year,
    kind_of,
)
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import PERIOD_ROLES, role_of


@dataclass(frozen=True)
class Layout:
    """A cell's period is in its row's `down` cells and its column's `across` label, unless in a bulletin."""

    grid: Grid
    header: Header
    start: int  # the body's first row
    numbers: list[int]  # the columns that may hold prices
    down: tuple[int, ...] = ()
    across: dict[int, str] = field(default_factory=dict)

    @classmethod
    def unknown(cls, grid: Grid) -> "Layout":
        return cls(grid, read_header([], None, 0, [], grid.width), 0, [])

    @property
    def notes(self) -> list[str]:
        return [*self.header.notes, *self.grid.titles]

    @property
    def is_bulletin(self) -> bool:
        return not self.down and not self.across


def find_layout(grid: Grid, settings: TableSettings, *, is_declared: bool = False) -> Layout:
    """`is_declared` if the settings place the headings at the top of this grid."""
    head = Head(grid)
    if not head.is_table_row.any():
        remedy = "set `separator` if the file has an unusual one" if grid.is_delimited else ""
        raise NoTableError(f"{grid.place} has no table: no row has two cells", remedy)
    start = settings.header_rows if is_declared else None
    down = _declared_down(head, settings, grid.place) if settings.period_column else _choose_down(head, grid)
    main, across = find_run_across(head)
    if down and across and _are_names(head, down[0], main, across):
        across = {}
    if down and across and not _is_year_by_month(down, across):
        # Periods across win where they head the table, over a column of other dates.
        is_heading = len(set(across.values())) > 1 and main < down[0].start <= _skip_subheadings(
            head, main, across
        )
        is_heading |= down[0].holds == "part"  # `M10` is then a grade of mortar
        is_heading |= len(across) > 1 and main == down[0].start and down[0].count == 1
        is_stub = down[0].rank < MENTIONED or not head.is_filled[down[0].start, : down[0].column].any()
        is_stub &= down[0].count > 1 and down[0].holds != "part"
        down, across = (down, {}) if is_stub or not is_heading else ([], across)
    if across and (start is None or start > main):
        return _lay_across(grid, head, main, across, tuple(run.column for run in down[:1]), start)
    if down:
        is_on_top = is_declared and settings.header_row is not None and start is None
        return _lay_down(grid, head, down, start, is_on_top)
    return _lay_bulletin(grid, head, settings, start)


def _are_names(head: Head, down: Run, main: int, across: dict[int, str]) -> bool:
    """Whether headings such as `July` name series: the rows have their months, or it stands among names."""
    if down.rank >= MENTIONED or any(kind_of(label) != Kind.YEAR_PART for label in across.values()):
        return False
    is_valued = (head.kinds[main] == Kind.TEXT) & head.is_number[main + 1 :].any(axis=0)
    others = [head.rows[main][column] for column in np.flatnonzero(is_valued)]
    has_names = any(not role_of(text) and not vocabulary.is_total(text) for text in others)
    return down.holds == "date" or (len(across) == 1 and has_names)


def _is_year_by_month(down: list[Run], across: dict[int, str]) -> bool:
    if len(down) > 1:
        return False
    if down[0].holds == "part":
        return all(map(is_year, across.values()))
    return down[0].holds == "year" and Kind.YEAR_PART in map(kind_of, across.values())


def _choose_down(head: Head, grid: Grid) -> list[Run]:
    """One column of whole periods, or the columns of the year and of its month or quarter."""
    runs = find_runs_down(head)
    dates, years, parts = ([run for run in runs if run.holds == kind] for kind in ("date", "year", "part"))
    days = [run for run in parts if run.rank == PERIOD_ROLES.index("day")]
    parts = [run for run in parts if run not in days]
    if years and parts and not (dates and dates[0].rank < MENTIONED):
        return [years[0], parts[0], *days[:1]]
    if len(dates) > 1 and dates[0].rank == dates[1].rank >= MENTIONED and dates[1].count > 1:
        _check_agreement(head, grid, *dates[:2])
    # With no year beside them and no heading to say so, `M10` and `II` are grades.
    named_parts = [
        run
        for run in parts
        if head.kinds[run.start :, run.column].max() == Kind.YEAR_PART
        and (run.rank < UNNAMED or not re.fullmatch(r"M[1-9]\d?|[IVX]+", head.rows[run.start][run.column]))
    ]
    return (dates or named_parts or years)[:1]


def _check_agreement(head: Head, grid: Grid, first: Run, second: Run) -> None:
    """Of two columns of dates with nothing to choose between them, only one that leads the table is taken."""
    headings = [head.rows[max(first.start - 1, 0)][run.column] for run in (first, second)]
    is_span = {"from", "start", "begin"} & set(vocabulary.words(headings[0]).split())
    if is_span or not head.is_filled[first.start, : first.column].any():
        return
    for index, row in enumerate(head.rows[first.start :], first.start):
        days = [parse_period(row[run.column]) for run in (first, second)]
        if len({(period[0].year, period[0].month) for period in days if period}) > 1:
            names = " or ".join(map(quote, headings))
            raise grid.error(index, None, f"either {names} could date the prices", "set `period_column`")


def _declared_down(head: Head, settings: TableSettings, place: str) -> list[Run]:
    runs = []
    for wanted in settings.period_column:
        if isinstance(wanted, int):
            found = [(wanted - 1, -1)] if wanted <= len(head.rows[0]) else []
        else:
            key = fold(wanted)
            found = [
                (c, r)
                for r, row in enumerate(head.rows[:50])
                for c, text in enumerate(row)
                if fold(text) == key
            ]
        if not found:
            raise IncompleteTableError(*unknown_column(wanted, max(head.rows, key=heading_score), place))
        column, row = found[0]
        run = next(iter(find_runs_down(head, column)), Run(column, 1, "date", 0, 2))
        runs.append(replace(run, start=max(run.start, row + 1)))
    return runs


def is_misspelt(label: str, periods: Sequence[str]) -> bool:
    """Whether a label next to a run of periods is meant as one of them."""
    if vocabulary.is_total(label) or vocabulary.is_beside_price(label) or "%" in label:
        return False
    years, numbers = len(re.findall(r"(?:19|2\d)\d\d", label)), len(re.findall(r"\d+", label))
    is_like_date = sum(map(str.isalpha, label)) < 2 or (years == 1 and numbers == 2)
    return years < 2 and (is_like_date or bool(get_close_matches(label, periods, 1, 0.62)))


def _lay_down(grid: Grid, head: Head, down: list[Run], start: int | None, is_on_top: bool) -> Layout:
    columns = tuple(run.column for run in down)
    if start is None:
        start = min(run.start for run in down[:2])
        periods = head.column(columns[0])[start : start + 24]
        # A first row with a bad period is still a row. So is one with none, right under the only headings.
        while start > 1 and (head.kinds[start - 1] == Kind.NUMBER).any():
            label, is_under_all = (
                head.rows[start - 1][columns[0]],
                head.is_filled[start - 2] >= head.is_filled[start],
            )
            is_second = head.is_filled[: start - 1].any(axis=1).sum() == 1 and is_under_all.all()
            if not (is_misspelt(label, periods) if label else is_second):
                break
            start -= 1
    is_valued = head.is_number[start:].any(axis=0)
    numbers = [column for column in np.flatnonzero(is_valued).tolist() if column not in columns]
    main = 0 if is_on_top and start else choose_heading_row(head.rows[:start], columns[0])
    return Layout(
        grid, read_header(head.rows[:start], main, columns[0], numbers, grid.width), start, numbers, columns
    )


def _skip_subheadings(head: Head, main: int, over: Sequence[int] | dict[int, str]) -> int:
    """The first row after the headings that does not carry them on over these columns of values."""
    columns = list(over)
    for index in range(main + 1, len(head.rows)):
        row, kinds = head.rows[index], head.kinds[index, columns]
        stubs = [
            cell for cell, above in zip(row[: min(columns)], head.rows[main], strict=False) if cell != above
        ]
        is_item = any(stubs) and not any(map(role_of, stubs)) and Kind.YEAR_PART not in kinds
        is_item = is_item and not all(vocabulary.is_unit(row[column]) for column in columns if row[column])
        if is_item or head.is_number[index, columns].any() or kinds.max() <= Kind.MISSING:
            return index
    return len(head.rows)


def _lay_across(
    grid: Grid, head: Head, main: int, across: dict[int, str], down: tuple[int, ...], start: int | None
) -> Layout:
    start = _skip_subheadings(head, main, across) if start is None else start
    headings, periods = head.rows[main], [head.rows[main][column] for column in across]
    first, last = min(across), max(across)
    for column in range(first + 1, grid.width):
        is_spanned = not headings[column] and head.is_filled[main + 1 : start, column].any()
        if is_spanned and column - 1 in across:
            across[column] = across[column - 1]
        elif column not in across and head.is_number[start:, column].any():
            label, above = headings[column], " ".join(row[column] for row in head.rows[:start])
            is_aside = (
                vocabulary.is_total(label)
                or vocabulary.is_beside_price(above)
                or kind_of(label) == Kind.MISSING
            )
            # Between the periods, a heading that comes back every year is a sum or a mean.
            is_lost = column < last and headings.count(label) == 1 and not _are_adjacent(across, column)
            if not is_aside and (is_lost or (label and is_misspelt(label, periods[-24:] + periods[:24]))):
                problem = f"{quote(label)} is not a period like its neighbours"
                raise grid.error(main, column, problem, "correct it, or set `range` to leave it out")
    across = dict(sorted(across.items()))
    is_grouped = len(set(across.values())) < len(across) and start == main + 1  # the periods come round again
    header = read_header(
        head.rows[:start], main, 0, list(across), grid.width, is_across=True, reads_above=is_grouped
    )
    return Layout(grid, header, start, list(across), down, across)


def _are_adjacent(across: dict[int, str], column: int) -> bool:
    """Whether no period is missing between those on either side of a column."""
    sides = max(c for c in across if c < column), min(c for c in across if c > column)
    before, after = (parse_period(across[c], True) or parse_period(f"2000 {across[c]}") for c in sides)
    if not before or not after or before[1] != after[1]:
        return True
    return abs((after[0] - before[0]).days) <= {"day": 31, "month": 31, "quarter": 92, "year": 366}[before[1]]


def has_money(cells: Sequence[str]) -> bool:
    """Whether most of these cells are numbers with a currency's sign."""
    signed = [cell for cell in cells if vocabulary.MONEY.search(cell) and kind_of(cell) == Kind.NUMBER]
    return 2 * len(signed) > sum(map(bool, cells))


def _lay_bulletin(grid: Grid, head: Head, settings: TableSettings, start: int | None) -> Layout:
    """A list of items for one period: a column of numbers under a heading that makes them prices."""
    declared = {fold(wanted) for wanted in settings.value_columns if isinstance(wanted, str)}
    candidates = np.flatnonzero(head.is_table_row & ~head.is_number.any(axis=1))
    for main in sorted(candidates[:start].tolist(), key=lambda index: -heading_score(head.rows[index])[0]):
        roles = list(map(role_of, head.rows[main]))
        is_valued = head.is_number[main + 1 :].any(axis=0) & [role is None for role in roles]
        columns = np.flatnonzero(is_valued).tolist()
        if not columns or any(map(vocabulary.is_terms, head.rows[main][: min(columns)])):
            continue
        stop = _skip_subheadings(head, main, columns) if start is None else start
        cells = [above[c] for above in head.rows[main:stop] for c in columns if 0 < len(above[c]) <= 60]
        is_priced = any(vocabulary.is_price(cell) or fold(cell) in declared for cell in cells)
        is_priced |= any(
            vocabulary.MONEY.search(cell) and not vocabulary.is_beside_price(cell) for cell in cells
        )
        is_priced |= any(has_money(head.column(column)[stop:]) for column in columns)
        is_priced |= len({period for period in map(find_period, cells) if period and period[1] != "year"}) > 1
        titles = [cell for above in head.rows[:main] for cell in above if cell]
        is_listed = bool({"name", "title"} & set(roles)) and (
            "unit" in roles or settings.period or any(map(vocabulary.is_price, titles))
        )
        if is_priced or is_listed or settings.value_columns:
            return Layout(grid, read_header(head.rows[:stop], main, 0, columns, grid.width), stop, columns)
    if not head.is_number.any():
        raise NoTableError(f"{grid.place} has no rows with numbers")
    for index, column in np.argwhere(head.is_filled[1:] & head.is_number[1:].any(axis=1)[:, None]).tolist():
        if head.kinds[index, column] == Kind.TEXT and role_of(head.rows[index][column]) in PERIOD_ROLES:
            problem = f"{quote(head.rows[index + 1][column])} is not a period such as 2026-05"
            raise NoTableError(
                grid.error(index + 1, column, problem).problem, "correct it, or set `period_column`"
            )
    raise NoTableError(
        f"{grid.place} has no column or row of periods such as 2026-05",
        "set `range` or `period_column`, or for a list of one period's prices `value_columns` and `period`",
    )
