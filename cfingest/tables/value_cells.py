"""One table's value cells, each with its series and period, before the numbers are read."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cfingest.formats.grid import Grid, Indices
from cfingest.parsing.cells import CellError, fold
from cfingest.parsing.numbers import is_missing, is_number, parse_numbers
from cfingest.parsing.period_columns import parse_moments
from cfingest.tables.amounts import without_units
from cfingest.tables.columns import Columns, classify
from cfingest.tables.dating import Dates, date_cells, date_rows, note_rows
from cfingest.tables.errors import NoTableError
from cfingest.tables.frequency import as_purchases
from cfingest.tables.keys import name_rows
from cfingest.tables.labels import Labels, Mask
from cfingest.tables.layout import Layout
from cfingest.tables.naming import Identity, name_series
from cfingest.tables.settings import TableSettings

_FOOTER = r"(?i)^((data )?sources?|notes?|quelle|注|备注|说明|数据来源|资料来源)\s*[:：]"
_TOTAL = re.compile(r"(grand|sub)?totals?:?|sum|summe|gesamt|[合总小]计")
_PROVISIONAL = re.compile(r"[bd]?(p|e|ep)|prov.*|prelim.*|estimate.*")


@dataclass(frozen=True, eq=False)
class ValueCells:
    """The arrays have one entry for each cell of `rows` and `columns`, column after column."""

    layout: Layout
    rows: Indices
    columns: list[int]
    identities: list[Identity]
    series: Indices
    dates: Dates
    periods: Indices  # positions in the flattened `dates`
    published: NDArray[np.datetime64]
    is_provisional: Mask
    quantities: NDArray[np.float64] | None  # of purchases
    is_extended: bool  # the cells are amounts, to be divided by the quantities

    @property
    def grid(self) -> Grid:
        return self.layout.grid

    @property
    def cells(self) -> pa.Array:
        if len(self.columns) == 1 and self.rows[-1] - self.rows[0] + 1 == len(self.rows):
            return self.grid.column(self.columns[0]).slice(self.rows[0], len(self.rows))
        return self.grid.cells.take(self.grid.positions(self.rows, self.columns))

    @property
    def is_typed(self) -> Mask:
        if self.grid.is_typed is None:
            return np.zeros(len(self.series), bool)
        return self.grid.is_typed[self.grid.positions(self.rows, self.columns)]

    def locate(self, index: int) -> str:
        column, row = divmod(index, len(self.rows))
        return self.grid.locate(self.rows[row], self.columns[column])


def find_value_cells(
    layout: Layout, body: Indices, settings: TableSettings, titles: list[str], skipped: list[str]
) -> ValueCells:
    grid = layout.grid
    body = _filter_rows(layout, body, settings, skipped)
    rows, periods = date_rows(layout, body, skipped)
    if not layout.down:
        rows = _drop_footer(layout, rows, skipped)
        periods = periods[np.arange(len(rows))]
    if not len(rows):
        raise NoTableError(f"{grid.place} has no rows with numbers")
    columns = classify(layout, rows, settings, skipped)
    has_value = grid.is_any_filled(columns.values)[rows]
    if not has_value.any():
        raise NoTableError(f"{grid.place} has no rows with numbers")
    if not has_value.all():
        if not layout.down:
            note_rows(layout, rows[~has_value], "no value", skipped)
        rows, periods = rows[has_value], periods[has_value]

    quantities = _read_quantities(layout, rows, columns, settings)
    if quantities is not None and (is_return := quantities < 0).any() and not is_return.all():
        note_rows(layout, rows[is_return], "a return, not a purchase", skipped)
        rows, periods, quantities = rows[~is_return], periods[~is_return], quantities[~is_return]

    dates = date_cells(layout, rows, periods, columns.values, settings, titles)
    if quantities is not None or "seller" in columns.keys.values():
        dates = replace(dates, spans=as_purchases(dates.days, dates.spans))
    distinguishing = [periods.codes]
    published = np.full(len(rows), np.datetime64("NaT", "us"))
    if (column := columns.described.get("published")) is not None:
        releases = Labels.of(grid, column)[rows]
        try:
            moments = parse_moments(["" if is_missing(t) else t for t in releases.texts], settings.day_first)
        except CellError as error:
            raise grid.error(
                rows[releases.first_row(error.index)], column, error.problem, error.remedy
            ) from None
        published = np.array(moments, "datetime64[us]")[releases.codes]
        distinguishing.append(releases.codes)
    kinds, labels = name_rows(layout, body, rows, distinguishing, columns, settings, skipped)
    starts, identities = name_series(layout, labels, columns, settings, titles[-1])

    is_provisional = dates.is_provisional.take(periods.codes, axis=1)
    if (column := columns.described.get("status")) is not None:
        is_yes_no = _PROVISIONAL.fullmatch(fold(layout.header.headings[column]).removeprefix("is").strip("_"))
        marks = re.compile("true|yes|y|1|x|p" if is_yes_no else _PROVISIONAL)
        is_provisional = is_provisional | Labels.of(grid, column)[rows].test(
            lambda t: marks.fullmatch(fold(t))
        )
    for index, column in enumerate(columns.values):
        if column + 1 in columns.flags:
            is_provisional = np.array(np.broadcast_to(is_provisional, (len(columns.values), len(rows))))
            is_provisional[index] |= Labels.of(grid, column + 1)[rows].test(lambda text: "p" in text.lower())
    positions = (np.arange(len(dates.days)) * dates.days.shape[1])[:, None] + periods.codes
    series, positions, published, is_provisional = (
        np.broadcast_to(array, (len(columns.values), len(rows))).ravel()
        for array in (starts[:, None] + kinds, positions, published, is_provisional)
    )
    if quantities is not None:
        quantities = np.tile(np.where(quantities == 0, np.nan, np.abs(quantities)), len(columns.values))
    described = (identities, series, dates, positions, published, is_provisional, quantities)
    return ValueCells(layout, rows, columns.values, *described, columns.is_extended)


def _read_quantities(
    layout: Layout, rows: Indices, columns: Columns, settings: TableSettings
) -> NDArray[np.float64] | None:
    """Read together with the prices, which may prove the decimal mark."""
    grid, column = layout.grid, columns.described.get("quantity")
    if column is None:
        return None
    positions = np.r_[grid.positions(rows, [column]), grid.positions(rows[:200], columns.values[:1])]
    cells = without_units(grid.cells.take(positions))
    is_typed = None if grid.is_typed is None else grid.is_typed[positions]
    try:
        numbers = parse_numbers(
            cells,
            settings.decimal,
            likely_decimal=grid.likely_decimal,
            is_typed=is_typed,
            missing=settings.missing,
        )
    except CellError as error:
        at, row = divmod(int(positions[error.index]), grid.height)
        raise grid.error(row, at, error.problem, error.remedy) from None
    return numbers.values[: len(rows)]


def _filter_rows(layout: Layout, body: Indices, settings: TableSettings, skipped: list[str]) -> Indices:
    grid = layout.grid
    for heading, wanted in settings.where.items():
        labels, keys = Labels.of(grid, layout.header.find(heading, grid.place))[body], set(map(fold, wanted))
        is_kept = labels.test(lambda text, keys=keys: fold(text) in keys)  # type: ignore[misc]
        if not is_kept.any():
            found = ", ".join(filter(None, labels.texts[:12]))
            raise NoTableError(f"{grid.place}: no row has {heading} = {', '.join(wanted)}", f"it has {found}")
        body = body[is_kept]
    if settings.skip_rows:
        is_listed = pc.is_in(grid.cells, pa.array(settings.skip_rows, grid.cells.type))
        is_skipped = (
            is_listed.to_numpy(zero_copy_only=False).reshape(grid.width, grid.height).any(axis=0)[body]
        )
        note_rows(layout, body[is_skipped], "listed in `skip_rows`", skipped)
        body = body[~is_skipped]
    return body


def _drop_footer(layout: Layout, rows: Indices, skipped: list[str]) -> Indices:
    """Without notes, the rows after the last number, and a closing total."""
    grid = layout.grid
    is_note = pc.match_substring_regex(grid.column(0), _FOOTER).to_numpy(zero_copy_only=False)[rows]
    note_rows(layout, rows[is_note], "a note", skipped)
    rows = rows[~is_note]
    stop = len(rows)
    while stop:
        cells = grid.row(rows[stop - 1])
        is_total = stop > 1 and any(_TOTAL.fullmatch(fold(cell)) for cell in [*filter(None, cells)][:2])
        if any(is_number(cells[column]) for column in layout.numbers) and not is_total:
            break
        stop -= 1
    note_rows(layout, rows[stop:], "below the table", skipped)
    return rows[:stop]
