"""What each column of a table holds."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from cfingest.formats.grid import Indices
from cfingest.parsing.cells import quote
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.parsing.periods import is_period, parse_serial
from cfingest.tables import vocabulary
from cfingest.tables.amounts import choose_prices, read_figures
from cfingest.tables.errors import NoTableError
from cfingest.tables.layout import Layout, has_money
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import KEY_ROLES, PERIOD_ROLES, role_of, role_within

_SAMPLE = 24  # cells of a column, spread over its length
_FLAG = re.compile(r"[(\[]?(?:[A-Za-z]|[a-z]{2})?[)\]]?")


@dataclass(frozen=True)
class Columns:
    values: list[int]
    keys: dict[int, str]  # column: role
    spare: list[int]  # text under an unknown heading: a key if rows cannot be told apart without it
    described: dict[str, int]  # the columns of unit, currency, tax, status, published, category and quantity
    flags: list[int]  # of letters such as `p`, each for the values to its left
    is_extended: bool  # the values are amounts, to be divided by the quantity


def classify(layout: Layout, rows: Indices, settings: TableSettings, skipped: list[str]) -> Columns:
    header, place = layout.header, layout.grid.place
    declared_values = [header.find(wanted, place) for wanted in settings.value_columns]
    declared_keys = [header.find(wanted, place) for wanted in settings.key_columns or ()]
    described = {
        role: header.find(wanted, place)
        for role in ("unit", "published", "quantity")
        if (wanted := getattr(settings, f"{role}_column")) is not None
    }
    taken = {*layout.down, *layout.across, *declared_values, *declared_keys, *described.values()}
    # Where any column may be a series, one with some numbers must not be dropped as text.
    least = 0.25 if layout.down and not any(map(vocabulary.is_price, header.headings)) else 0.5
    numeric, keys, spare, flags = [], {}, [], []
    for column in sorted(set(range(layout.grid.width)) - taken):
        heading, cells = header.headings[column], _sample(layout, rows, column, settings)
        role = role_of(heading)
        is_numeric = sum(map(is_number, cells)) >= least * len(cells)
        is_whole = all(map(str.isdecimal, cells))
        if is_numeric and (
            role in ("region", "seller", "category") or (role in PERIOD_ROLES and not _are_date_parts(cells))
        ):
            role = None if cells and not (is_whole and role == "seller") else role
        if role in ("unit", "currency", "tax", "status", "published", "category", "quantity"):
            described.setdefault(role, column)
            spare += [column] * (role == "category")
        elif role in KEY_ROLES:
            if layout.grid.is_filled[:, column][rows].any():
                keys[column] = role
        elif role is not None or (is_whole and _counts_rows(layout, rows, column)):
            continue
        elif is_numeric and cells and is_whole and _is_numbering(heading, cells):
            spare += [column] * (role_within(heading, *PERIOD_ROLES) is None)
        elif is_numeric:
            numeric += [column] * bool(cells or heading)
        elif column - 1 in (*numeric, *declared_values, *layout.across) and all(map(_FLAG.fullmatch, cells)):
            flags.append(column)
        elif not all(map(is_period, cells)) and not vocabulary.is_beside_price(heading):
            within = role_within(heading, "note", "seller", "region", "spec", "name")
            within = None if heading[:1].isdecimal() else within  # numbered dimensions may be anything
            if within in KEY_ROLES:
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
    values, is_extended = declared_values, False
    if layout.across:
        values = [column for column in declared_values if column in layout.across] or list(layout.across)
        values = _prices_among(
            layout, [column for column in values if not _is_flag(layout, rows, column, settings)], settings
        )
        if not keys and not spare and not layout.down:  # rows labelled by bare numbers
            spare = [column for column in numeric if column < min(layout.across)]
    elif not values:
        values, is_extended = _choose_values(layout, rows, numeric, keys, spare, described, settings)
    if settings.tax_basis:
        bases = {column: vocabulary.tax_basis(header.text(column)) for column in values}
        if settings.tax_basis in bases.values():
            values = [column for column in values if bases[column] in (None, settings.tax_basis)]
    if not values:
        raise NoTableError(f"{place} has no column of prices", "set `value_columns`")
    if not layout.down or layout.across:
        described.pop("quantity", None)
    used = {*values, *keys, *spare, *flags, *described.values(), *layout.down, *layout.across}
    for column in sorted(set(range(layout.grid.width)) - used):
        if header.headings[column]:
            skipped.append(f"{place}: column {quote(header.headings[column])} (neither a price nor a key)")
    return Columns(values, keys, spare, described, flags, is_extended and "quantity" in described)


def _sample(layout: Layout, rows: Indices, column: int, settings: TableSettings) -> list[str]:
    grid = layout.grid
    is_filled = grid.is_filled[:, column][rows]
    filled = rows if is_filled.all() else rows[is_filled]
    cells = grid.column(column).take(filled[:: max(1, len(filled) // _SAMPLE)]).to_pylist()
    return [cell for cell in cells if is_number(cell) or not (cell in settings.missing or is_missing(cell))]


def _is_flag(layout: Layout, rows: Indices, column: int, settings: TableSettings) -> bool:
    """Whether, under a period that spans two columns, this is the one of letters."""
    if layout.across.get(column - 1) != layout.across[column]:
        return False
    return all(map(_FLAG.fullmatch, _sample(layout, rows, column, settings)))


def _are_date_parts(cells: list[str]) -> bool:
    return all(
        cell.isdecimal() and (len(cell) < 3 or is_period(cell) or parse_serial(cell)) for cell in cells
    )


def _counts_rows(layout: Layout, rows: Indices, column: int) -> bool:
    """Whether a column before the periods counts from 0 or 1, as the index of a saved data frame does."""
    first = [layout.grid.row(row) for row in rows[:4]]
    periods = {tuple(cells[part] for part in layout.down) for cells in first}
    is_counting = [cells[column] for cells in first] in (list("0123"), list("1234"))
    return is_counting and len(periods) == 4 and column < layout.down[0]


def _is_numbering(heading: str, cells: list[str]) -> bool:
    """Whether whole numbers are codes or parts of a date."""
    is_code = role_within(heading, "code") or heading.endswith(("代码", "编码"))
    is_date = (
        role_within(heading, "year", "month") and not re.search(r"\d", heading) and _are_date_parts(cells)
    )
    is_named = (is_code or is_date) and not vocabulary.is_price(heading) and not vocabulary.unit_in(heading)
    return bool(is_named) or all(len(cell) > 2 and cell[0] == "0" for cell in cells)


def _prices_among(layout: Layout, numeric: list[int], settings: TableSettings) -> list[int]:
    """Counts are never read. Changes, volumes, stocks and fixed figures are, if the table has no price."""
    header = layout.header
    names = {vocabulary.words(label) for column in numeric for label in header.labels[column]}

    def is_no_price(label: str) -> bool:
        if vocabulary.is_stock(label, names) or vocabulary.is_fixed_figure(label):
            return not settings.holds_indicators  # a stock or a tax rate may well be one
        return vocabulary.is_volume(label) or vocabulary.is_change(label, names)

    measures = [column for column in numeric if not vocabulary.is_count(header.headings[column])]
    return [column for column in measures if not any(map(is_no_price, header.labels[column]))] or measures


def _is_switch(layout: Layout, rows: Indices, column: int) -> bool:
    """Whether a column is 0 throughout, or 1. Any other constant may be a price that has not changed."""
    cells = layout.grid.column(column)
    if len(rows) < 3 or not re.fullmatch(r"[01]([.,]0+)?", first := cells[int(rows[0])].as_py()):
        return False
    return pc.all(pc.equal(cells.take(rows), first)).as_py()


def _without_percent_changes(layout: Layout, rows: Indices, numeric: list[int]) -> list[int]:
    """Percentages are changes, in any language, if one column of them is the step of a price between rows."""
    grid, rows = layout.grid, rows[:_SAMPLE]
    percent = [
        column
        for column in numeric
        if "%" in layout.header.units[column] + grid.cell(rows[-1], column)
        or re.search(r"(?<![\d ]) ?%", layout.header.text(column))  # not `Cement, 5% ash`
        if not vocabulary.is_price(layout.header.text(column))  # nor a rate
    ]
    prices = [column for column in numeric if column not in percent]
    if not percent or not prices or not layout.down:
        return numeric
    stated, levels = (read_figures(layout, rows, columns[:_SAMPLE]) for columns in (percent, prices))
    for order in (slice(None), slice(None, None, -1)):
        with np.errstate(all="ignore"):
            steps = 100 * np.diff(levels[:, order]) / levels[:, order][:, :-1]
        changes = stated[:, None, order][..., 1:]
        is_step = (np.abs(changes - steps) < 0.06) & (changes != 0)
        if (is_step.sum(axis=2) > np.maximum(1, 0.7 * (np.abs(changes) > 0).sum(axis=2))).any():
            return prices
    return numeric


def _choose_values(
    layout: Layout,
    rows: Indices,
    numeric: list[int],
    keys: dict[int, str],
    spare: list[int],
    described: dict[str, int],
    settings: TableSettings,
) -> tuple[list[int], bool]:
    """Also whether they are amounts, to be divided by the quantity."""
    header, grid = layout.header, layout.grid
    if header.row is not None and any(header.labels[column] for column in numeric):
        last = max(column for column, labels in enumerate(header.labels) if labels)
        for column in numeric:
            if column > last and grid.is_delimited and grid.is_filled[rows, column - 1].any():
                row = rows[np.argmax(grid.is_filled[rows, column])]
                remedy = "name the column, put quotes around numbers that hold the separator, or set `range`"
                raise grid.error(row, column, f"{quote(grid.cell(row, column))} has no heading", remedy)
        numeric = [column for column in numeric if header.labels[column]]
    if "seller" in keys.values():  # a buyer's volume is a quantity; an exchange's weighs nothing
        for column in [column for column in numeric if vocabulary.is_volume(header.headings[column])][:1]:
            described.setdefault("quantity", column)
    if not numeric and "quantity" in described:
        return [described.pop("quantity")], False
    numeric = _without_percent_changes(layout, rows, _prices_among(layout, numeric, settings))
    numeric = [column for column in numeric if not _is_switch(layout, rows, column)] or numeric
    if "quantity" in described and numeric:
        items = [column for column, role in keys.items() if role != "seller"] or spare[:1]
        items += [described["unit"]] if "unit" in described else []
        numeric, is_extended = choose_prices(layout, rows, numeric, described["quantity"], items)
        if is_extended and layout.down:
            return numeric, True

    has_named_rows = bool({"code", "name", "title", "declared"} & set(keys.values())) or not layout.down
    is_priced = any(vocabulary.is_bare_price(header.headings[column]) for column in numeric)
    if not has_named_rows and not (is_priced and (spare or "quantity" in described)):
        return numeric, False  # a series a column
    prices = [column for column in numeric if vocabulary.is_price(header.text(column))]
    prices = prices or [
        c for c in numeric if not layout.down and has_money(grid.column(c).take(rows).to_pylist())
    ]
    if not layout.down:  # in a bulletin, a number under an unknown heading is a size or a strength
        spare += [
            c for c in numeric if prices and c < prices[0] and not vocabulary.is_beside_price(header.text(c))
        ]
    values = prices or [column for column in numeric if not vocabulary.is_beside_price(header.text(column))]
    central = [column for column in values if not vocabulary.is_bound("".join(header.labels[column][-1:]))]
    return central or values or numeric, False
