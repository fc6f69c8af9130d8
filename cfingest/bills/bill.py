"""A bill of materials, read from a file and checked."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cfingest.batch import SourceError
from cfingest.bills.headings import BILL, key
from cfingest.bills.sheet import SUM, Bools, Dates, Layout, Sheet, find_sheet, keep_lines
from cfingest.parsing.cells import CellError, fold, quote
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.tables.vocabulary import TaxBasis, tax_basis

Floats = NDArray[np.float64]

CURVES = ("even", "s-curve", "midpoint")
PRICED = {"quantity", "unit_price"}
MAX_COST = 1e18
ROUNDING = 0.01  # by which figures that should agree may differ, as a share
_EXAMPLE = (
    "A bill has the columns item, series, quantity, unit_price, start and end. "
    "--column HEADING=field names any other heading."
)


@dataclass(frozen=True, eq=False)
class Bill:
    """Each list and array is by line. Text that is not given is empty, and a month NaT."""

    sheet: Sheet
    sha256: str
    tax_basis: TaxBasis | None
    items: list[str]
    specifications: list[str]
    codes: list[str]  # cost codes
    material_codes: list[str]
    series: list[str]  # as the file spells them
    clauses: list[str]
    currencies: list[str]
    quantities: Floats  # 1 for a lump sum
    unit_prices: Floats
    starts: Dates
    ends: Dates
    curves: list[str]
    default_curve: str | None  # that of the pricing, if the file is an audit workbook
    schedules: NDArray[np.object_]  # None, or the share of the cost in each month from the start
    price_months: Dates
    fixed_until: Dates
    annual_rates: Floats  # NaN for none
    carrying_costs: Floats
    other_sheets: list[str]  # that have a bill's headings too
    passed_over: list[str]  # rows with text but no line: section titles, sums and notes
    disagreeing: list[str]  # rows whose amount is not their quantity times their price

    @cached_property
    def lines_by_name(self) -> dict[str, list[int]]:
        """By each folded name or code that a line has."""
        named = defaultdict(list)
        for line, names in enumerate(zip(self.items, self.material_codes, self.codes, strict=True)):
            for name in {fold(name) for name in names if name}:
                named[name].append(line)
        return dict(named)


def read_bill(content: bytes, name: str, layout: Layout | None = None) -> Bill:
    layout = layout or Layout()
    whole, other_sheets = find_sheet(content, name, layout, BILL, _lacking, _EXAMPLE)
    if len(whole.period_columns) == 1 and "start" in whole.columns:  # such as a column of last year's prices
        whole = replace(whole, period_columns=[])
    periods = {whole.grid.cell(whole.header, column): column for column in whole.period_columns}
    if len(periods) < len(whole.period_columns):
        raise whole.grid.error(whole.header, None, "two columns are headed by the same month; join them")
    whole = replace(whole, columns=whole.columns | periods)
    if key(heading := whole.heading("amount")) in ("cost", "value") and whole.columns.keys() & PRICED == {
        "quantity"
    }:
        problem = f"{quote(heading)} could be of one unit or of the line; head it unit_price or amount"
        raise whole.grid.error(whole.header, None, problem)
    is_line = _are_lines(whole)
    if not is_line.any():
        raise SourceError(f"{whole.grid.place} has headings but no lines")
    sheet = keep_lines(whole, is_line)

    cells = {name: sheet.cells(name) for name in ("quantity", "unit_price", "annual_rate", "carrying_cost")}
    cells["quantity"] = [cell if not _is_lump(cell) else "1" for cell in cells["quantity"]]
    cells["amount"] = [  # beside a price, the amount may be a remark
        cell if not price or is_number(cell) else ""
        for cell, price in zip(sheet.cells("amount"), cells["unit_price"], strict=True)
    ]
    numbers = sheet.numbers(cells | {heading: sheet.cells(heading) for heading in periods})
    by_period = np.array([numbers[heading].values for heading in periods]).reshape(-1, len(sheet.rows)).T
    amounts, scale = numbers["amount"].values, sheet.scale("amount")
    quantities, unit_prices = _costs(
        sheet, numbers["quantity"].values, numbers["unit_price"].values, amounts, by_period
    )

    rates, carrying = (_yearly_shares(sheet, n, numbers[n].values) for n in ("annual_rate", "carrying_cost"))
    sheet.refuse((rates <= -1) | (rates > 10), "annual_rate", "it must be above -100% and at most 1000%")
    sheet.refuse(carrying < 0, "carrying_cost", "it cannot be negative")

    dates = sheet.dates("start", "end", "price_date", "fixed_until")
    starts, ends = dates["start"][0].astype("datetime64[M]"), dates["end"][1]
    schedules = _schedules(sheet, list(periods), by_period, quantities, unit_prices, starts, ends)
    sheet.refuse(np.isnat(starts) & ~np.isnat(ends), "start", "it is blank; write a month")
    sheet.refuse(np.isnat(ends) & ~np.isnat(starts), "end", "it is blank; for one purchase, repeat the start")
    sheet.refuse(ends < starts, "end", "it is before the start; swap or correct them")
    is_bare = (
        np.isnan(numbers["unit_price"].values) & ~np.isnan(amounts) & np.isnan(numbers["quantity"].values)
    )
    _refuse_subtotals(sheet, is_bare & ~np.array(sheet.cells("series"), bool), amounts)

    disagrees = np.abs(amounts - quantities * unit_prices) > ROUNDING * np.abs(amounts) + scale / 2
    if key(sheet.heading("amount")) in ("amount", "lumpsum"):
        problem = "it is not the quantity times the unit price; correct it, or give --column amount=ignore"
        sheet.refuse(disagrees, "amount", problem)
    names = zip(*map(sheet.texts, ("item", "series", "material_code", "code")), sheet.rows, strict=True)
    return Bill(
        sheet=sheet,
        sha256=hashlib.sha256(content).hexdigest(),
        tax_basis=layout.tax or tax_basis(sheet.heading("unit_price")),
        items=[next(filter(None, labels), "") or sheet.grid.locate(row) for *labels, row in names],
        specifications=sheet.texts("specification"),
        codes=sheet.texts("code"),
        material_codes=sheet.texts("material_code"),
        series=sheet.cells("series"),
        clauses=sheet.texts("clause"),
        currencies=sheet.currencies(numbers["unit_price"], numbers["amount"]),
        quantities=quantities,
        unit_prices=unit_prices,
        starts=starts,
        ends=ends,
        curves=_curves(sheet, "curve"),
        default_curve=_curves(sheet, "default_curve")[0] or None,
        schedules=schedules,
        price_months=dates["price_date"][0].astype("datetime64[M]"),
        fixed_until=dates["fixed_until"][1],
        annual_rates=rates,
        carrying_costs=carrying,
        other_sheets=other_sheets,
        passed_over=[
            f"{whole.grid.locate(row)} {quote(next(filter(None, whole.grid.row(row))))}"
            for row in whole.rows[~is_line]
        ],
        disagreeing=[sheet.grid.locate(row) for row in sheet.rows[disagrees]],
    )


def parse_curve(text: str) -> str | None:
    spelled = re.sub(r"[\W_]", "", fold(text))
    others = {"s": "s-curve", "scurve": "s-curve", "mid": "midpoint", "linear": "even"}
    return spelled if spelled in CURVES else others.get(spelled)


def _lacking(found: Collection[str], periods: int) -> list[str]:
    has_months = periods > ("start" in found)
    needed = [] if {"item", "series", "material_code", "code"} & {*found} else ["item"]
    needed += [] if "amount" in found or has_months else ["quantity", "unit_price"]
    needed += [] if has_months else ["start", "end"]
    return [name for name in needed if name not in found]


def _is_lump(cell: str) -> bool:
    return cell.casefold() in ("ls", "l.s.", "l/s", "lump sum", "sum", "item", "lot", "项")


def _are_lines(sheet: Sheet) -> Bools:
    """A row that may be a line with a fault counts as one, so that it is refused rather than dropped."""

    def is_line(
        has_money: bool, item: str, code: str, series: str, quantity: str, price: str, dates: str
    ) -> bool:
        if item and series:
            return True
        if not (label := (item or series or code).rstrip(":：")):  # a row of units has no digits
            return bool(re.search(r"\d", dates) or (is_number(quantity) and is_number(price)))
        if (quantity and price) or dates:
            return not SUM.fullmatch(label)  # a total station can be hired
        return bool(quantity or price or has_money) and not SUM.search(label)

    money = [*sheet.period_columns, *([sheet.columns["amount"]] if "amount" in sheet.columns else [])]
    codes = [own or other for own, other in zip(*map(sheet.cells, ("material_code", "code")), strict=True)]
    dates = [start + end for start, end in zip(*map(sheet.cells, ("start", "end")), strict=True)]
    columns = (sheet.cells("item"), codes, *map(sheet.cells, ("series", "quantity", "unit_price")), dates)
    return np.array(list(map(is_line, sheet.grid.is_any_filled(money)[sheet.rows], *columns)), bool)


def _costs(
    sheet: Sheet, quantities: Floats, prices: Floats, amounts: Floats, by_period: Floats
) -> tuple[Floats, Floats]:
    """Quantities and unit prices. What a line leaves out may follow from its amount or its months."""
    spent = np.where(np.isnan(by_period).all(axis=1), np.nan, np.nansum(by_period, axis=1))
    with np.errstate(all="ignore"):
        lumps = np.where(np.isnan(amounts) & np.isnan(quantities), spent, amounts)
        # With a price, months and their total, that total could be of money or of quantities.
        implied = np.where(np.isnan(amounts), spent, np.where(np.isnan(spent), amounts / prices, np.nan))
        quantities = np.where(
            np.isnan(quantities), np.where(np.isnan(prices), 1 + 0 * lumps, implied), quantities
        )
        prices = np.where(np.isnan(prices), np.where(lumps == 0, 0, lumps / quantities), prices)
        problem = "it has no number; write it, or 0 for none, or give a lump sum's `amount`"
        sheet.refuse(~np.isfinite(quantities), "quantity", problem)
        sheet.refuse(~np.isfinite(prices), "unit_price", problem)
        sheet.refuse(
            np.abs(quantities * prices) > MAX_COST, None, f"its cost is over {MAX_COST:.0e}; correct it"
        )
    return quantities, prices


def _refuse_subtotals(sheet: Sheet, is_bare: Bools, amounts: Floats) -> None:
    """A section's title may carry the section's sum, which must not be counted as a lump sum as well."""
    sums = np.append(0, np.where(is_bare, 0, np.nan_to_num(amounts)).cumsum())
    bare = np.flatnonzero(is_bare & (amounts != 0))
    breaks = np.concatenate([[0], np.flatnonzero(is_bare), [len(amounts)]])
    place = np.searchsorted(breaks[1:-1], bare) + 1
    above, below = sums[bare] - sums[breaks[place - 1]], sums[breaks[place + 1]] - sums[bare]
    others = np.nansum(amounts) - amounts[bare]
    is_sum = np.zeros(len(amounts), bool)
    is_sum[bare] = np.isclose([above, below, others], amounts[bare], rtol=1e-6).any(axis=0) & (sums[-1] != 0)
    problem = (
        "it equals the sum of the lines next to it. For a subtotal, put Total in its name; "
        "for a lump sum, write 1 as its quantity"
    )
    sheet.refuse(is_sum, "amount", problem)


def _schedules(
    sheet: Sheet,
    headings: list[str],
    by_period: Floats,
    quantities: Floats,
    prices: Floats,
    starts: Dates,
    ends: Dates,
) -> NDArray[np.object_]:
    """Each line's shares by month, from columns of money, quantities or shares. Sets `starts` and `ends`."""
    schedules = np.full(len(sheet.rows), None, object)
    if not headings:
        return schedules
    try:
        days, lasts = sheet.spans(headings)
    except CellError as error:
        raise sheet.grid.error(sheet.header, None, f"{error.problem}; write it as 2026-03") from None
    firsts = days.astype("datetime64[M]")
    months = np.arange(firsts.min(), lasts.max() + 1)
    covers = (months >= firsts[:, None]) & (months <= lasts[:, None])
    if (overlaps := covers.sum(axis=0) > 1).any() and (firsts != lasts).any():
        problem = f"more than one column covers {months[overlaps][0]}; give --column HEADING=ignore for a sum"
        raise sheet.grid.error(sheet.header, None, problem)
    by_month = np.nan_to_num(by_period) @ (covers / covers.sum(axis=1, keepdims=True))
    totals, is_given = by_month.sum(axis=1), by_month.any(axis=1)
    wholes = np.broadcast_arrays(
        quantities * prices, quantities * prices / sheet.scale("amount"), quantities, 1, 100
    )
    adds_up = np.isclose(totals, wholes, rtol=ROUNDING).any(axis=0) & (totals != 0)
    sheet.refuse(is_given & ~adds_up, None, "its months add up to neither its cost, its quantity nor 100%")
    for line in np.flatnonzero(is_given):
        first, last = np.flatnonzero(by_month[line])[[0, -1]]
        starts[line], ends[line] = months[first], months[last]
        schedules[line] = by_month[line, first : last + 1] / totals[line]
    return schedules


def _yearly_shares(sheet: Sheet, name: str, values: Floats) -> Floats:
    """`4%`, `4` and `0.04` are all four percent, but a column cannot have both of the last two."""
    if name not in sheet.columns:
        return values
    cells = sheet.cells(name)
    is_percent = np.array([bool(re.search("[%％]", cell)) for cell in cells])
    if "%" in fold(sheet.heading(name)):
        is_percent |= ~sheet.is_typed(name)  # a workbook stores 4% as 0.04, whatever the heading
    is_whole = ~is_percent & (np.abs(values) >= 1)
    is_unclear = ~is_percent & ~is_whole & (np.abs(values) > 0) & is_whole.any()
    if is_unclear.any():
        line = int(is_unclear.argmax())
        readings = f"{values[line]:g}% or {100 * values[line]:g}%"
        raise sheet.error(line, name, f"{quote(cells[line])} could be {readings}; write each rate with %")
    return np.where(is_percent | is_whole, values / 100, values)


def _curves(sheet: Sheet, name: str) -> list[str]:
    cells, curves = sheet.cells(name), {}
    for cell in dict.fromkeys(cells):
        if (curve := "" if is_missing(cell) else parse_curve(cell)) is None:
            raise sheet.error(cells.index(cell), name, f"{quote(cell)} is not one of {', '.join(CURVES)}")
        curves[cell] = curve
    return [curves[cell] for cell in cells]
