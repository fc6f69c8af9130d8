"""What each column of a table holds."""

from dataclasses import dataclass

import numpy as np

from cfingest.formats.grid import Indices
from cfingest.parsing.cells import quote
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.parsing.periods import is_period
from cfingest.tables import vocabulary
from cfingest.tables.layout import Layout, NoTableError
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import KEY_ROLES

_SAMPLE = 24  # cells of a column, spread over its length


@dataclass(frozen=True)
class Columns:
    values: list[int]
    keys: dict[int, str]  # column: role
    spare: list[int]  # text under an unknown heading: a key if rows cannot be told apart without it
    described: dict[str, int]  # the columns of unit, currency, tax, status and published


def classify(layout: Layout, rows: Indices, settings: TableSettings, skipped: list[str]) -> Columns:
    header, place = layout.header, layout.grid.place
    declared_values = [header.find(wanted, place) for wanted in settings.value_columns]
    declared_keys = [header.find(wanted, place) for wanted in settings.key_columns or ()]
    described = {
        role: header.find(wanted, place)
        for role, wanted in (("unit", settings.unit_column), ("published", settings.published_column))
        if wanted is not None
    }
    taken = {*layout.down, *layout.across, *declared_values, *declared_keys, *described.values()}
    # Where any column may be a series, one with some numbers must not be dropped as text.
    least = 0.25 if layout.down and not any(map(vocabulary.is_price, header.headings)) else 0.5
    numeric, keys, spare = [], {}, []
    for column in sorted(set(range(layout.grid.width)) - taken):
        heading, cells = header.headings[column], _sample(layout, rows, column, settings)
        role = vocabulary.role_of(heading)
        is_numeric = sum(map(is_number, cells)) >= least * len(cells)
        if role in ("unit", "currency", "tax", "status", "published"):
            described.setdefault(role, column)
        elif role in KEY_ROLES and not (cells and is_numeric and role in ("region", "seller")):
            if layout.grid.is_filled[:, column][rows].any():
                keys[column] = role
        elif not cells:
            if heading and role is None:
                numeric.append(column)
        elif is_numeric and role in (None, "region", "seller"):
            numeric.append(column)
        elif role is None and not all(map(is_period, cells)):
            if (within := vocabulary.role_within(heading)) in KEY_ROLES:
                keys[column] = within
            elif (
                vocabulary.is_bare_price(heading)
                and vocabulary.words(heading) != "index"
                and not layout.across
            ):
                numeric.append(column)
            elif within is None:
                spare.append(column)

    if settings.key_columns is not None:
        keys, spare = dict.fromkeys(declared_keys, "declared"), []
    if layout.across:
        values = [column for column in declared_values if column in layout.across] or list(layout.across)
        if not keys and not spare and not layout.down:  # rows labelled by bare numbers
            spare = [column for column in numeric if column < min(values)]
    else:
        values = declared_values or _choose_values(layout, rows, numeric, keys, spare)
    if settings.tax_basis:
        bases = {column: vocabulary.tax_basis(header.text(column)) for column in values}
        if settings.tax_basis in bases.values():
            values = [column for column in values if bases[column] in (None, settings.tax_basis)]
    if not values:
        raise NoTableError(f"{place} has no column of numbers; set `value_columns`")
    for column in sorted(
        set(range(layout.grid.width)) - taken - {*values, *keys, *spare, *described.values()}
    ):
        if header.headings[column]:
            skipped.append(f"{place}: column {quote(header.headings[column])} (neither a price nor a key)")
    return Columns(values, keys, spare, described)


def _sample(layout: Layout, rows: Indices, column: int, settings: TableSettings) -> list[str]:
    grid = layout.grid
    filled = rows[grid.is_filled[:, column][rows]]
    chosen = filled[:: max(1, len(filled) // _SAMPLE)]
    cells = grid.column(column).take(chosen).to_pylist()
    return [cell for cell in cells if is_number(cell) or not (cell in settings.missing or is_missing(cell))]


def _choose_values(
    layout: Layout, rows: Indices, numeric: list[int], keys: dict[int, str], spare: list[int]
) -> list[int]:
    header, grid = layout.header, layout.grid
    if header.row is not None and any(header.labels[column] for column in numeric):
        last = max(column for column, labels in enumerate(header.labels) if labels)
        for column in numeric:
            if column > last and grid.is_delimited:
                row = rows[np.argmax(grid.is_filled[rows, column])]
                problem = (
                    "has no heading; name the column, or put quotes around numbers that hold the separator"
                )
                raise grid.error(row, column, f"{quote(grid.cell(row, column))} {problem}")
        numeric = [column for column in numeric if header.labels[column]]

    has_named_rows = bool({"code", "name", "title", "declared"} & set(keys.values())) or not layout.down
    if not has_named_rows and not (
        spare and any(vocabulary.is_bare_price(header.headings[c]) for c in numeric)
    ):
        return numeric  # a series a column
    prices = [column for column in numeric if vocabulary.is_price(header.text(column))]
    if not layout.down:  # in a bulletin, a number under an unknown heading is a size or a strength
        spare += [
            c for c in numeric if prices and c < prices[0] and not vocabulary.is_beside_price(header.text(c))
        ]
    values = prices or [column for column in numeric if not vocabulary.is_beside_price(header.text(column))]
    central = [column for column in values if not vocabulary.is_bound("".join(header.labels[column][-1:]))]
    return central or values or numeric
