"""The orders placed for a job, and which lines of its bill they fix."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from cfingest.bills.bill import ROUNDING, Bill, Floats
from cfingest.bills.headings import ORDERS
from cfingest.bills.sheet import SUM, Bools, Dates, Layout, Sheet, find_sheet, keep_lines
from cfingest.parsing.cells import fold, quote
from cfingest.parsing.currencies import could_be
from cfingest.parsing.numbers import is_number
from cfingest.parsing.units import quantity_factor
from cfingest.tables.amounts import WITH_TAX

MAX_PRICE_RATIO = 10  # an order's price further than this from the bill's is in another unit
LATEST_MONTHS = 12  # after the bill's last spending; an order that is dated further ahead is mistyped
_EXAMPLE = "Orders have the columns item, date, quantity and unit_price. `order_columns` names any others."


@dataclass(frozen=True, eq=False)
class Orders:
    sheet: Sheet
    days: Dates
    quantities: Floats  # negative for a cancellation; NaN for the whole of a line
    costs: Floats
    currencies: list[str]

    def dated_ahead(self, today: np.datetime64) -> list[str]:
        """The orders that do not count yet, in words."""
        return [
            f"{self.sheet.grid.locate(self.sheet.rows[row])} ({self.costs[row]:,.0f} on {self.days[row]})"
            for row in np.flatnonzero(self.days > today)
        ]


def read_orders(content: bytes, name: str, layout: Layout | None = None) -> Orders | None:
    """None if the file has headings alone."""
    layout = layout or Layout()
    whole, _ = find_sheet(content, name, layout, ORDERS, _lacking, _EXAMPLE)
    rows = zip(*map(whole.cells, ("item", "date", "quantity", "unit_price", "amount")), strict=True)
    is_order = [
        any(map(str.isdigit, day)) or (any(map(is_number, figures)) and bool(item) and not SUM.search(item))
        for item, day, *figures in rows
    ]
    if not any(is_order):
        return None
    sheet = keep_lines(whole, np.array(is_order))
    numbers = sheet.numbers({name: sheet.cells(name) for name in ("quantity", "unit_price", "amount")})
    quantities, prices, amounts = (read.values for read in numbers.values())
    days = sheet.dates("date")["date"][0]
    sheet.refuse(np.isnat(days), "date", "it is blank; write the day of the order")
    sheet.refuse(np.isnan(quantities) & ~np.isnan(prices), "quantity", "it has no number; write it")
    sheet.refuse(prices < 0, "unit_price", "it is negative; for a cancellation, make the quantity negative")
    with np.errstate(over="ignore"):
        costs = np.where(np.isnan(prices), amounts, quantities * prices)
    sheet.refuse(~np.isfinite(costs), "unit_price", "it has no number; write the agreed price")
    problem = (
        "it is not the quantity times the unit price; correct it, or leave the column out with "
        f'order_columns = {{ "{sheet.heading("amount")}" = "ignore" }}'
    )
    sheet.refuse(_find_mismatches(sheet, costs, amounts), "amount", problem)
    return Orders(sheet, days, quantities, costs, sheet.currencies(numbers["unit_price"], numbers["amount"]))


def _find_mismatches(sheet: Sheet, costs: Floats, amounts: Floats) -> Bools:
    """Amounts may add tax, if a heading names it or every order adds the same share."""
    costs, amounts = np.abs(costs), np.abs(amounts)  # a cancellation's amount is written with either sign
    is_stated = (costs > 0) & ~np.isnan(amounts)
    ratios = amounts[is_stated] / costs[is_stated]
    has_tax = re.search(r"(?i)\b(tax|vat|gst|mwst|gross)\b|税", " ".join(sheet.grid.row(sheet.header)))
    most = WITH_TAX if has_tax or (len(ratios) > 1 and np.ptp(ratios) < ROUNDING / 5) else 1
    slack = ROUNDING * amounts + sheet.scale("amount") / 2
    return (amounts < costs - slack) | (amounts > most * costs + slack)


def allot(
    orders: Orders, bill: Bill, currencies: list[str], today: np.datetime64, *, is_strict: bool = True
) -> tuple[Floats, Floats]:
    """By line of the bill: the quantity that is ordered by `today`, and its cost.

    Lines of one name, such as a job's phases, are filled in the order of their starts. `currencies` are
    those of the lines. Unless `is_strict`, an order that fits no line is left out.
    """
    totals: dict[tuple[int, ...], Floats] = defaultdict(lambda: np.zeros(2))
    last_rows = {}
    if is_strict:
        months = np.append(bill.ends[~np.isnat(bill.ends)], today.astype("datetime64[M]"))
        late = "it is over a year after the bill's last spending; correct its year, or the bill's months"
        orders.sheet.refuse(orders.days.astype(months.dtype) > months.max() + LATEST_MONTHS, "date", late)
    units, faults = bill.sheet.texts("unit"), []
    fields = ("item", "material_code", "code", "specification", "unit")
    rows = zip(*map(orders.sheet.texts, fields), strict=True)
    for row, (item, material_code, code, specification, unit) in enumerate(rows):
        label = item or material_code or code
        lines = bill.lines_by_name.get(fold(label), [])
        for given, own in (
            (specification, bill.specifications),
            (code, bill.codes),
            (material_code, bill.material_codes),
        ):
            lines = [line for line in lines if not (given and own[line]) or fold(own[line]) == fold(given)]
        if not lines or np.isnan(orders.quantities[row]):
            quantity = bill.quantities[lines].sum()
        else:
            quantity = orders.quantities[row] * (quantity_factor(unit, units[lines[0]]) or np.nan)
        if np.isnan(quantity):
            problem: str | None = (
                f"is in {unit}, and the bill in {units[lines[0]]}; give it in the bill's unit"
            )
        else:
            problem = _misfit(orders, row, quantity, lines, bill, currencies)
        if problem:
            faults.append((row, "item", f"{quote(f'{label} {specification}')} {problem}"))
        elif orders.days[row] <= today:
            totals[tuple(lines)] += quantity, orders.costs[row]
            last_rows[tuple(lines)] = row
    if faults and is_strict:
        raise orders.sheet.errors(faults)

    ordered, costs = np.zeros((2, len(bill.items)))
    for group, (quantity, cost) in sorted(totals.items(), key=lambda entry: len(entry[0])):
        lines = sorted(group, key=lambda line: bill.starts[line].astype(np.int64))
        rounding = 1e-9 * np.abs(bill.quantities[lines]).sum()
        if quantity < -rounding and is_strict:
            raise orders.sheet.error(last_rows[group], "quantity", "this item cancels more than was ordered")
        if quantity <= rounding:
            continue
        room = (bill.quantities[lines] - ordered[lines]).clip(min=0)
        taken = np.diff(np.minimum(room.cumsum(), quantity), prepend=0)
        taken[-1] += quantity - taken.sum()  # more than the bill has is still to be paid for
        ordered[lines] += taken
        costs[lines] += cost * taken / quantity
    return ordered, costs


def _misfit(
    orders: Orders, row: int, quantity: float, lines: list[int], bill: Bill, currencies: list[str]
) -> str | None:
    if not lines:
        return "is not in the bill; write the item as the bill does, or add its line"
    if (
        len(lines) > 1
        and len(
            {(fold(bill.specifications[line]), fold(bill.series[line]), currencies[line]) for line in lines}
        )
        > 1
    ):
        return "could be several lines of the bill; add a specification or code column, or rename them"
    currency = orders.currencies[row]
    if (
        currency
        and (own := currencies[lines[0]])
        and not (could_be(currency, own) or could_be(own, currency))
    ):
        return f"is in {own} in the bill, and this order in {currency}; give both in one currency"
    cost, planned = abs(orders.costs[row]), abs(quantity * bill.unit_prices[lines[0]])
    if cost and planned and not 1 / MAX_PRICE_RATIO <= cost / planned <= MAX_PRICE_RATIO:
        return (
            f"costs {cost / planned:.3g} times the bill's price; use the bill's unit, "
            "and for part of a lump sum a quantity such as 0.25"
        )
    return None


def _lacking(found: Collection[str], periods: int) -> list[str]:
    needed = ["date"] if {"material_code", "code"} & {*found} else ["item", "date"]
    needed += [] if "amount" in found else ["quantity", "unit_price"]
    return [name for name in needed if name not in found]
