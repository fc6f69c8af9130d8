"""Several tables in one grid, side by side or one below another."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid, Indices
from cfingest.formats.limits import MAX_TABLES
from cfingest.parsing.numbers import is_number
from cfingest.tables.labels import Mask
from cfingest.tables.layout import Layout, NoTableError, find_layout
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import role_of


def find_blocks(grid: Grid, settings: TableSettings) -> Iterator[tuple[Layout, Indices]]:
    """Each table's layout, and the rows of its body without repeated headings."""
    is_declared = settings.header_row is not None
    if settings.header_row is not None and settings.header_row > 1:
        notes = [" ".join(filter(None, row)) for row in grid.rows(0, settings.header_row - 1) if any(row)]
        grid = grid.part(range(settings.header_row - 1, grid.height), range(grid.width))
        grid = replace(grid, titles=(*notes, *grid.titles))
    waiting = [grid]
    for count in range(MAX_TABLES):
        if not waiting:
            return
        part = waiting.pop(0)
        try:
            layout = find_layout(part, settings, starts_with_header=is_declared and part.top == grid.top)
        except NoTableError:
            if count == 0:
                raise
            continue
        if seam := _find_seam(layout):
            rows, beside = range(part.height), replace(part, titles=tuple(layout.notes))
            waiting[:0] = [part.part(rows, range(seam)), beside.part(rows, range(seam, part.width))]
            continue
        repeats, stop = _find_end(layout)
        if stop < part.height:
            waiting.append(part.part(range(stop, part.height), range(part.width)))
        is_body = np.ones(part.height, bool)
        is_body[: layout.start] = is_body[stop:] = is_body[repeats] = False
        yield layout, np.flatnonzero(is_body)
    raise SourceError(f"{grid.place} holds more than {MAX_TABLES} tables; split it")


def _find_seam(layout: Layout) -> int | None:
    """The column where the headings start over."""
    headings = layout.header.headings
    first = next((column for column, heading in enumerate(headings) if role_of(heading)), None)
    if first is None or headings[first] not in headings[first + 2 :]:
        return None
    return headings.index(headings[first], first + 2)


def _find_end(layout: Layout) -> tuple[list[int], int]:
    """The rows that repeat the headings, and the row where another table's titles begin."""
    grid, main = layout.grid, layout.header.row
    if main is None:
        return [], grid.height
    headings = grid.row(main)

    def repeat(column: int) -> Mask:
        return pc.equal(grid.column(column), headings[column]).to_numpy(zero_copy_only=False)

    anchor = next(column for column in (*layout.down, *range(grid.width)) if headings[column])
    is_heading = repeat(anchor) & (not is_number(headings[anchor]))
    periods = [column for column in layout.across if headings[column]][:4]
    if len(periods) == 4 or not any(is_number(headings[column]) for column in periods):
        is_heading |= np.all([repeat(column) for column in periods], axis=0) & bool(periods)

    repeats: list[int] = []
    header_rows = grid.rows(main, layout.start)
    is_one_series = bool(layout.down and layout.across)  # so each repeat starts another
    for row in (np.flatnonzero(is_heading[layout.start :]) + layout.start).tolist():
        if is_one_series or grid.row(row) != headings:
            while row > layout.start + 1 and not any(map(is_number, grid.row(row - 1)[1:])):
                row -= 1
            return repeats, row
        again = grid.rows(row, row + len(header_rows))
        repeats += [row + index for index, cells in enumerate(again) if cells == header_rows[index]]
    return repeats, grid.height
