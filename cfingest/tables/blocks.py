"""Several tables in one grid, side by side or one below another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid, Indices
from cfingest.formats.limits import MAX_TABLES
from cfingest.parsing.cells import fold
from cfingest.tables.errors import NoTableError
from cfingest.tables.header import count_filled, heading_score, is_unit_row
from cfingest.tables.labels import Labels
from cfingest.tables.layout import Layout, find_layout
from cfingest.tables.runs import Kind, is_sequence, kind_of
from cfingest.tables.settings import TableSettings, parse_range
from cfingest.tables.vocabulary import PERIOD_ROLES, is_price, is_terms, role_of


def find_blocks(grid: Grid, settings: TableSettings) -> Iterator[tuple[Layout, Indices]]:
    """Each table's layout, and the rows of its body without repeated headings."""
    grid = _cut_declared(grid, settings)
    waiting, first = [grid], None
    for _ in range(MAX_TABLES):
        if not waiting:
            return
        part = waiting.pop(0)
        try:
            layout = find_layout(part, settings, is_declared=part.top == grid.top)
        except NoTableError:
            if part is grid:
                raise
            continue
        if first and layout.is_bulletin and not first.is_bulletin:  # weights, discounts or a summary
            continue
        if edge := _find_next_table(layout):
            rows, beside = range(part.height), replace(part, titles=tuple(layout.notes))
            waiting[:0] = [part.part(rows, range(edge)), beside.part(rows, range(edge, part.width))]
            continue
        first = first or layout
        repeats, stop = _find_end(layout)
        if stop < part.height:
            below = replace(part, titles=tuple(layout.notes)) if layout.is_bulletin else part
            waiting.append(below.part(range(stop, part.height), range(part.width)))
        is_body = np.ones(part.height, bool)
        is_body[: layout.start] = is_body[stop:] = is_body[repeats] = False
        yield layout, np.flatnonzero(is_body)
    raise SourceError(f"{grid.place} holds more than {MAX_TABLES} tables; split it")


def _cut_declared(grid: Grid, settings: TableSettings) -> Grid:
    """The part that `range` and `header_row` leave. The rows above it still give titles."""
    rows, columns = parse_range(settings.range or "A1:")
    top = max(rows.start, (settings.header_row or 1) - 1)
    if not settings.range and not top:
        return grid
    part = grid.part(range(grid.height)[top : rows.stop], range(grid.width)[columns])
    if not part.height or not part.width:
        problem = f"{grid.place} ends at {grid.locate(max(grid.height - 1, 0), max(grid.width - 1, 0))}"
        raise NoTableError(problem, "correct `range` or `header_row`")
    notes = [" ".join(filter(None, row)) for row in grid.rows(0, top) if any(row)]
    return replace(part, titles=(*notes, *grid.titles))


def _find_next_table(layout: Layout) -> int | None:
    """The column where another table begins: where the headings start over, or labels follow a gap."""
    grid, headings = layout.grid, layout.header.headings
    first = next((column for column, heading in enumerate(headings) if role_of(heading)), None)
    if first is not None and headings[first] in headings[first + 2 :]:
        return headings.index(headings[first], first + 2)
    rows = slice(layout.header.top, layout.start + 50)
    is_used = np.asarray(grid.is_filled[rows].any(axis=0))
    prices = sorted(
        filter(headings.__getitem__, layout.numbers), key=lambda column: not is_price(headings[column])
    )
    for column in range(max([*layout.down, *layout.across, *prices[:1]], default=grid.width) + 2, grid.width):
        if is_used[column] and not is_used[column - 1]:
            cells = grid.column(column)[layout.start : rows.stop].to_pylist()
            labels = sum(kind_of(cell) in (Kind.TEXT, Kind.PERIOD, Kind.YEAR_PART) for cell in cells)
            is_key = role_of(headings[column]) not in (None, "quantity", *PERIOD_ROLES)
            if 2 * labels > count_filled(cells) and not is_key:
                return column
    return None


def _find_end(layout: Layout) -> tuple[list[int], int]:
    """The rows that repeat the headings, and the row where another table's titles begin."""
    grid, main = layout.grid, layout.header.row
    if main is None or not layout.numbers:
        return [], grid.height
    if layout.down and not layout.across:
        is_year_in_corner = kind_of(layout.header.headings[layout.down[-1]]) == Kind.EITHER
        most = Kind.EITHER if is_year_in_corner else Kind.TEXT
        is_odd = Labels.of(grid, layout.down[-1]).test(lambda text: kind_of(text) <= most)
    else:
        is_odd = Labels.of(grid, layout.numbers[0]).test(lambda text: kind_of(text) != Kind.NUMBER)
    odd = np.flatnonzero(is_odd[layout.start :]) + layout.start

    repeats: list[int] = []
    header_rows = [list(map(fold, row)) for row in grid.rows(main, layout.start)]
    for row in odd[grid.is_filled[odd].sum(axis=1) > 1].tolist():
        if row in repeats[-len(header_rows) :] or not _is_heading(layout, row):
            continue
        top = row
        while top > layout.start + 1 and not _has_values(layout, grid.row(top - 1)):
            top -= 1
        again = [list(map(fold, cells)) for cells in grid.rows(row, row + len(header_rows))]
        has_title = any(grid.is_filled[top:row].sum(axis=1) > 0) and not layout.is_bulletin
        if again[0] != header_rows[0] or has_title or (layout.down and layout.across and layout.down[0] == 0):
            return repeats, top
        repeats += [row + index for index, cells in enumerate(again) if cells == header_rows[index]]
    return repeats, grid.height


def _has_values(layout: Layout, row: list[str]) -> bool:
    """A row of years above a heading's months has none."""
    kinds = {kind_of(row[column]) for column in layout.numbers}
    is_dated = any(kind_of(row[column]) >= Kind.EITHER for column in layout.down) and count_filled(row) > 1
    return is_dated or Kind.NUMBER in kinds or (Kind.EITHER in kinds and any(row[: layout.numbers[0]]))


def _is_heading(layout: Layout, index: int) -> bool:
    grid = layout.grid
    row, headings = grid.row(index), grid.row(layout.header.row or 0)
    cells = [row[column] for column in layout.numbers if row[column]]
    kinds = set(map(kind_of, cells))
    if row[1:] == headings[1:] or (is_terms(row[0]) and Kind.NUMBER not in kinds):
        return True
    if not cells or Kind.NUMBER in kinds:
        return False
    if kinds == {Kind.EITHER}:  # years, unless they are prices
        is_run = len(cells) > 2 and is_sequence(cells) and set(cells) & set(headings)
        return bool(
            layout.across and is_run and all(kind_of(headings[c]) == Kind.EITHER for c in layout.across)
        )
    if layout.across and max(kinds) >= Kind.PERIOD:
        return True
    if max(kinds) < Kind.TEXT or Kind.EITHER in kinds or row[0].endswith((":", "：")):
        return False
    stub = layout.down[0] if layout.down else 0
    is_named = role_of(row[stub]) in PERIOD_ROLES or heading_score(row)[0] > 1
    is_apart = (
        count_filled(grid.row(index - 1)) < 2 and not grid.is_filled[index - 2 : index].any(axis=1).all()
    )
    return is_named or (is_apart and not is_unit_row(cells))
