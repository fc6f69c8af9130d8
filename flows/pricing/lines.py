"""A bill as costing takes it: with series, exchange rates and clauses in place of their names."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from cfingest.bills.bill import Bill, parse_curve
from cfingest.bills.sheet import MAX_FAULTS, Dates
from cfingest.parsing.cells import fold
from cfingest.parsing.currencies import SHARED_SIGNS, could_be, parse_currency
from cfingest.parsing.numbers import is_missing
from cfmodels.costing.clauses import Clause
from cfmodels.costing.lines import NEVER, Lines, Weights
from cfmodels.costing.prices import Ints, Market
from cfmodels.series import month_text
from cfreport.wording import figure, listing, unknown
from flows.pricing.market import PriceBook
from flows.pricing.options import BasketOptions, parse_month
from flows.project.contracts import ClauseSettings
from flows.project.errors import UsageError

FLAT = "or give the line an annual_rate"
MAX_YEARS = 100  # between a line's price month and its spending
MAX_BID_RATIO = 3  # a bid price further than this from its benchmark is in another unit

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Matched:
    bill: Bill
    lines: Lines
    series: NDArray[np.object_]  # by line: the `Weights` that it names, which a clause may use beside a rate
    market: Market  # every series that the lines need
    base: int
    curve: str  # of lines with none of their own
    currency: str  # of the results; empty if nothing says
    currencies: list[str]  # by line


def match_bill(
    bill: Bill, options: BasketOptions, book: PriceBook, clauses: Mapping[str, ClauseSettings] | None
) -> Matched:
    """With None for `clauses`, the bill's are left out."""
    base, count = options.base_month, len(bill.items)
    curve = parse_curve(options.curve or bill.default_curve or "even") or "even"
    own_weights = _series(bill, book)
    weights = _objects(
        own if np.isnan(rate) else () for own, rate in zip(own_weights, bill.annual_rates, strict=True)
    )
    currency, currencies = _currencies(bill, options.currency)
    exchange = _each(
        bill, currencies, lambda own: book.catalog.exchange(own, currency) if own != currency else ()
    )
    terms = (
        np.full(count, None, object) if clauses is None else _clauses(bill, own_weights, base, book, clauses)
    )

    moves = weights.astype(bool) | terms.astype(bool) | ~np.isnan(bill.annual_rates)
    bill.sheet.refuse(moves & np.isnat(bill.starts), "start", "it is blank; write a month")
    price_month = _months(bill.price_months, base)
    start, end = _months(bill.starts, price_month), _months(bill.ends, price_month)
    is_far = np.maximum(end - price_month, price_month - start) > 12 * MAX_YEARS
    bill.sheet.refuse(
        is_far, None, f"its spending is over {MAX_YEARS} years from its price; correct the year"
    )
    lines = Lines(
        cost=bill.quantities * bill.unit_prices,
        unit_price=bill.unit_prices,
        weights=weights,
        start=start,
        end=end,
        curve=np.array([own or curve for own in bill.curves]),
        schedule=bill.schedules,
        price_month=price_month,
        fixed_until=_months(bill.fixed_until, NEVER),
        annual_rate=bill.annual_rates,
        carrying_cost=bill.carrying_costs,
        exchange=exchange,
        clause=terms,
        ordered=np.zeros(count),
        order_cost=np.zeros(count),
    )
    needed = dict.fromkeys([*weights, *exchange, *(clause.weights for clause in terms if clause)])
    market = book.market(name for pairs in needed for name, _ in pairs)
    _check_bid_prices(bill, lines, market, book)
    return Matched(bill, lines, own_weights, market, base, curve, currency, currencies)


def _series(bill: Bill, book: PriceBook) -> NDArray[np.object_]:
    """Where the bill has no `series` column, a line's code, or its name and specification, may name one."""
    catalog, has_column = book.catalog, "series" in bill.sheet.columns

    def find(labels: tuple[Any, ...]) -> Weights:
        cell, specification, *others = labels
        if cell:
            return catalog.weights(cell, specification, bill.tax_basis)
        name = catalog.described(others, specification, bill.tax_basis)
        return ((name, 1.0),) if name else ()

    columns = [bill.series, bill.specifications, bill.material_codes]
    labels = zip(*columns, *([] if has_column else [bill.codes, bill.items]), strict=True)
    is_flat = ~np.isnan(bill.annual_rates) & ~np.array(bill.clauses, bool)
    keys = [("", "") if flat else own for own, flat in zip(labels, is_flat, strict=True)]
    found = _each(bill, keys, find, f" Correct it, leave it blank for no escalation, {FLAT}.")
    if not has_column and not any(found) and not {"annual_rate", "clause"} & {*bill.sheet.columns}:
        problem = (
            "no column is headed series, and no line's code or name is that of a series. "
            "Add the column, or name it with --column HEADING=series"
        )
        raise bill.sheet.grid.error(bill.sheet.header, None, problem)
    return found


def _currencies(bill: Bill, wanted: str | None) -> tuple[str, list[str]]:
    """That of the results, and each line's. A blank is the first."""
    stated = sorted(set(bill.currencies) - {""})
    if wanted:
        currency = parse_currency(wanted) or ""
    else:
        currency = next((code for code in stated if code not in SHARED_SIGNS), "".join(stated[:1]))
        has_blanks = "currency" in bill.sheet.columns and stated and "" in bill.currencies
        if has_blanks or not all(could_be(own, currency) for own in stated):
            named = listing([*stated, *(["one that is left blank"] if has_blanks else [])], 6)
            raise UsageError(
                f"{bill.sheet.grid.place} is in several currencies ({named}), which cannot be added up. "
                "Give the one to price it in with --currency, or as a job's `currency`."
            )

    def settle(own: str) -> str:
        if not own or could_be(own, currency):
            return currency
        if own in SHARED_SIGNS:
            raise UsageError(
                f"{own} could be {listing(SHARED_SIGNS[own])}. Write its code in a currency column."
            )
        return own

    return currency, _each(bill, bill.currencies, settle).tolist()


def _clauses(
    bill: Bill, weights: Iterable[Weights], base: int, book: PriceBook, clauses: Mapping[str, ClauseSettings]
) -> NDArray[np.object_]:
    names = {fold(name): name for name in clauses}
    cells = [
        names.get(fold(cell)) or ("" if is_missing(cell) or fold(cell) in ("no", "否") else cell)
        for cell in bill.clauses
    ]

    def weigh(key: tuple[str, Weights]) -> tuple[str, Weights]:
        name, own = key
        if not name:
            return "", ()
        if name not in clauses:
            raise UsageError(f"{unknown('clause', name, clauses)} Each is a [clause.NAME] in costcast.toml.")
        if given := clauses[name].weights:
            return name, book.catalog.spread(given.items(), tax=bill.tax_basis)
        if not own:
            raise UsageError(f"clause {name} has no weights, so the line needs a series.")
        return name, tuple((series, weight * (1 - (clauses[name].fixed or 0))) for series, weight in own)

    keys = _each(bill, zip(cells, weights, strict=True), weigh)
    releases = book.releases(series for _, pairs in dict.fromkeys(keys) for series, _ in pairs)

    def build(key: tuple[str, Weights]) -> Clause | None:
        name, pairs = key
        if not name:
            return None
        terms = clauses[name]
        if terms.form == "gb50500_band" and len(pairs) != 1:
            raise UsageError(
                f"clause {name} compares the line's price with one series, and not with a blend."
            )
        last_day = np.datetime64(base + 1, "M").astype("datetime64[D]") - 1
        return Clause(
            name=name,
            form=terms.form,
            weights=pairs,
            base_date=np.datetime64(terms.base_date) if terms.base_date else last_day,
            releases=releases,
            band=terms.band or 0.0,
            trigger=terms.trigger or 0.0,
            cap=np.inf if terms.cap is None else terms.cap,
            lag_days=terms.lag_days,
            values=terms.values,
            completion=parse_month(terms.completion, "completion") if terms.completion else None,
            is_target=terms.option in ("C", "D"),
        )

    return _each(bill, keys, build)


def _check_bid_prices(bill: Bill, lines: Lines, market: Market, book: PriceBook) -> None:
    """The band method subtracts prices, so the bid and the series must share a unit and a tax basis."""
    benchmarks: dict[Clause, float] = {}
    for line, clause in enumerate(lines.clause):
        if not clause or not clause.is_per_unit:
            continue
        name, bid = clause.weights[0][0], lines.unit_price[line]
        if clause not in benchmarks:
            benchmarks[clause] = market[name].medians.at(np.array([clause.base_month(name)]), 1)[0].item()
        benchmark, basis = benchmarks[clause], book.catalog.series[name]["tax_basis"]
        problem = None
        if bill.tax_basis and basis not in (None, bill.tax_basis):
            problem = f"its price has tax {bill.tax_basis}, and {name} has tax {basis}"
        elif bid < benchmark / MAX_BID_RATIO or bid > benchmark * MAX_BID_RATIO:
            month = month_text(clause.base_month(name))
            problem = f"its price is {figure(bid)}, and {name} was {figure(benchmark)} in {month}"
        if problem:
            remedy = (
                f"Clause {clause.name} compares the two, so give the line's price as the series gives it."
            )
            raise bill.sheet.error(line, bill.items[line], f"{problem}. {remedy}")


def _each(
    bill: Bill, keys: Iterable[Key], find: Callable[[Key], Any], remedy: str = ""
) -> NDArray[np.object_]:
    """What each line's key stands for, found once for each key. A fault names the first line that has it."""
    keys = list(keys)
    faults: list[tuple[int, str, str]] = []
    found: dict[Key, Any] = {}
    for line, key in enumerate(keys):
        if key not in found and len(faults) <= MAX_FAULTS:
            try:
                found[key] = find(key)
            except UsageError as error:
                found[key] = None
                faults.append((line, bill.items[line], f"{error}{remedy}"))
    if faults:
        raise bill.sheet.errors(faults)
    return _objects(found[key] for key in keys)


def _objects(values: Iterable[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, object)


def _months(dates: Dates, blank: int | Ints) -> Ints:
    return np.where(np.isnat(dates), blank, dates.astype(np.int64))
