"""Beside a quantity, telling the price of one unit from the amount of the whole line."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cfingest.formats.grid import Indices
from cfingest.parsing.cells import CellError
from cfingest.parsing.numbers import is_number, parse_numbers
from cfingest.tables import vocabulary
from cfingest.tables.labels import Labels, group
from cfingest.tables.layout import Layout

Floats = NDArray[np.float64]

_SAMPLE = 200  # rows
WITH_TAX = 1.3  # the most that tax makes of an amount
_OTHER_QUANTITY = 0.2  # in logs; a smaller change could be that of a price


def choose_prices(
    layout: Layout, rows: Indices, numeric: list[int], quantity: int, keys: Sequence[int]
) -> tuple[list[int], bool]:
    """The columns of unit prices or else one of amounts, before tax if there is one; and whether it is that.

    `keys` are the columns that name a row's item.
    """
    heading, rows = layout.header.text, rows[:_SAMPLE]
    numeric = [column for column in numeric if not vocabulary.is_tax_amount(heading(column))] or numeric
    quantities, *read = read_figures(layout, rows, [quantity, *numeric])
    figures = dict(zip(numeric, read, strict=True))
    items = group([Labels.of(layout.grid, column)[rows].unify().codes for column in keys], len(rows))

    def is_product(amount: int, price: int, most: float = 1.005) -> bool:
        with np.errstate(all="ignore"):
            ratios = figures[amount] / (quantities * figures[price])
        # With a quantity of 1, only the order of the columns tells the two apart.
        is_plain = (quantities != 1) | (amount > min(numeric) and most < WITH_TAX)
        ratios = ratios[np.isfinite(ratios) & is_plain]
        return amount != price and len(ratios) > 0 and ((ratios > 0.995) & (ratios < most)).mean() > 0.7

    def is_amount(column: int) -> bool:
        if vocabulary.is_extended(heading(column)) or any(is_product(column, other) for other in numeric):
            return True
        if not vocabulary.may_be_extended(heading(column)):
            return False
        if any(is_product(other, column, WITH_TAX) for other in numeric):
            return False
        grows = _grows_with_quantity(figures[column], quantities, items)
        return vocabulary.is_invoice_sum(heading(column)) if grows is None else grows

    if prices := [column for column in numeric if not is_amount(column)]:
        return prices, False
    by_tax = {"excluded": 0, None: 1, "included": 2}
    return sorted(numeric, key=lambda column: by_tax[vocabulary.tax_basis_of_sum(heading(column))])[:1], True


def _grows_with_quantity(figures: Floats, quantities: Floats, items: Indices) -> bool | None:
    """From each purchase of an item to its next. None where they cannot tell."""
    order = np.argsort(items, kind="stable")
    order = order[(figures[order] > 0) & (quantities[order] > 0)]
    steps, more = np.diff(np.log([figures[order], quantities[order]]))
    is_telling = (np.diff(items[order]) == 0) & (np.abs(more) > _OTHER_QUANTITY)
    as_price, as_amount = np.abs([steps, steps - more])[:, is_telling].sum(axis=1)
    return None if max(as_price, as_amount) <= 2 * min(as_price, as_amount) else bool(as_amount < as_price)


def read_figures(layout: Layout, rows: Indices, columns: list[int]) -> Floats:
    """By column and row. Text is NaN, and so is everything if the decimal mark is in doubt."""
    grid = layout.grid
    cells = without_units(grid.cells.take(grid.positions(rows, columns))).to_pylist()
    try:
        numbers = parse_numbers(
            [c if is_number(c) else "" for c in cells], likely_decimal=grid.likely_decimal
        )
    except CellError:
        return np.full((len(columns), len(rows)), np.nan)
    return numbers.values.reshape(len(columns), -1)


def without_units(quantities: pa.Array) -> pa.Array:
    """`20 t` as `20`."""
    return pc.replace_substring_regex(quantities, r"(\d) ?\pL[\pL .]*[23²³]?$", r"\1")
