"""Pricing a tracked job with its orders, and explaining the change since its last pricing."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from cfingest.batch import SourceError
from cfingest.bills.bill import read_bill
from cfingest.bills.orders import Orders, allot, read_orders
from cfingest.bills.sheet import Layout
from cfmodels.costing.escalation import LEVELS, Estimate, escalate, median_total
from cfmodels.costing.lines import Lines
from cfmodels.costing.prices import NoPriceError, Prices
from cfmodels.series import Floats, first_day, month_of
from cfreport.wording import listing
from flows.pricing.basket import as_usage_error, naming_the_line
from flows.pricing.catalog import blend_text
from flows.pricing.lines import Matched, match_bill
from flows.pricing.market import PriceBook
from flows.pricing.options import BasketOptions
from flows.pricing.summary import doubts
from flows.project.contracts import ClauseSettings, JobVersion
from flows.project.errors import UsageError
from warehouse.jobs import Pricing, add_pricing, expected_prices, first_p80, last_pricing
from warehouse.queries import Database

CAUSES = ("prices", "forecast", "bill", "orders")


def price_job(
    db: Database,
    book: PriceBook,
    version: JobVersion,
    before: JobVersion | None,
    clauses: Mapping[str, ClauseSettings],
) -> date | None:
    """Stores a pricing. Returns the day on which it stops holding, even if no file or forecast changes.

    `before` is what the last pricing was made from, if that can still be read.
    """
    job = version.job
    with as_usage_error():
        matched = _match(version, book, clauses)
        orders = _orders(version, matched)
        ordered, costs = _allotted(matched, orders, book.today)
        lines = _with_orders(matched, ordered, costs)
        with naming_the_line(matched, book, lines):
            estimate = escalate(lines, matched.market, now=book.now)
    p50, p80, _ = estimate.total.percentiles["cost"][0].tolist()
    changes = []
    if last := last_pricing(db, job=job.name):
        changes = _Bridge(db, book, last, version, matched, orders).changes(before, p50)

    notes = list(doubts(matched, estimate))
    if ahead := orders and orders.dated_ahead(book.today):
        notes.insert(0, f"Orders that are dated ahead, and not counted until then: {listing(ahead)}.")
    currency = matched.currency or None
    budget = job.budget or first_p80(db, job=job.name, currency=currency) or p80
    pricing: dict[str, Any] = {
        "priced_at": book.run["as_of"],
        "currency": currency,
        "budget": budget,
        "committed": estimate.committed.sum(),
        "chance_over_budget": np.mean(estimate.outcomes - budget > 1e-9 * abs(budget)),
        "notes": " ".join(notes),
        "bill_sha256": version.bill_sha256,
        "orders_sha256": version.orders_sha256,
        "settings": job.model_dump_json(exclude_defaults=True),
    }
    totals = estimate.total.columns(LEVELS, {"recovered": 2, "net": 3, "currency": 2})
    add_pricing(
        db,
        job=job.name,
        run_id=book.run["run_id"],
        pricing=pa.table({name: [value] for name, value in pricing.items()} | totals),
        lines=_lines(matched, estimate, ordered),
        prices=_medians(matched),
        causes=CAUSES[: len(changes)],
        amounts=changes,
    )
    if orders is None:
        return None
    return min([first_day(book.now + 1), *orders.days[orders.days > book.today].tolist()])


class _Bridge:
    """Goes from the last pricing to this one by one change at a time, so that the parts add up exactly."""

    def __init__(
        self,
        db: Database,
        book: PriceBook,
        last: Pricing,
        version: JobVersion,
        matched: Matched,
        orders: Orders | None,
    ) -> None:
        self.db, self.book, self.last = db, book, last
        self.version, self.matched, self.orders = version, matched, orders

    def changes(self, before: JobVersion | None, p50: float) -> list[float]:
        """By `CAUSES`. If the old bill cannot be priced today, the change is put down to the bill."""
        start = after_prices = after_forecast = self.last.p50
        after_bill = p50
        with suppress(SourceError, UsageError, NoPriceError):
            if before:
                after_prices, after_forecast, after_bill = self._stages(before, p50)
        return np.diff([start, after_prices, after_forecast, after_bill, p50]).tolist()

    def _stages(self, before: JobVersion, p50: float) -> tuple[float, float, float]:
        book, last, then = self.book, self.last, np.datetime64(self.last.priced_at, "D")
        is_same_file = before.orders_sha256 == self.version.orders_sha256
        orders = self.orders if is_same_file else _orders(before, self.matched)
        is_same_orders = is_same_file and (
            not orders or not ((orders.days > then) & (orders.days <= book.today)).any()
        )
        is_same_bill = before.bill_sha256 == self.version.bill_sha256 and (
            BasketOptions.of_job(before.job) == BasketOptions.of_job(self.version.job)
        )

        def lines_of(matched: Matched) -> Lines:
            """With the old orders. Clauses change no cost."""
            lines = _with_orders(matched, *_allotted(matched, orders, then, is_strict=False))
            return replace(lines, clause=np.full(len(lines.cost), None, object))

        old = self.matched if is_same_bill else _match(before, book, None)
        old_lines = lines_of(old)
        after_bill = (
            p50 if is_same_orders else median_total(lines_of(self.matched), self.matched.market, book.now)
        )
        after_forecast = after_bill if is_same_bill else median_total(old_lines, old.market, book.now)

        # What the new actuals alone do: the old forecast's changes are carried on from the newest of them.
        rows = expected_prices(self.db, job=last.job)
        expected = {name: Prices.certain(np.array(months), np.array(values)) for name, months, values in rows}
        surprise = 0.0
        with suppress(NoPriceError):
            if expected.keys() >= old.market.keys():
                carried = {name: prices.continuing(expected[name]) for name, prices in old.market.items()}
                as_expected = median_total(old_lines, expected, month_of(last.priced_at))
                surprise = median_total(old_lines, carried, book.now) - as_expected
        return last.p50 + surprise, after_forecast, after_bill


def _match(version: JobVersion, book: PriceBook, clauses: Mapping[str, ClauseSettings] | None) -> Matched:
    options = BasketOptions.of_job(version.job)
    bill = read_bill(version.bill, PurePath(version.job.bill).name, options.layout)
    return match_bill(bill, options, book, clauses)


def _orders(version: JobVersion, matched: Matched) -> Orders | None:
    if version.orders is None or not version.orders.strip():
        return None
    job = version.job
    layout = Layout(None, job.decimal, job.day_first, matched.bill.tax_basis, job.order_columns)
    return read_orders(version.orders, PurePath(job.orders or "").name, layout)


def _allotted(
    matched: Matched, orders: Orders | None, today: np.datetime64, *, is_strict: bool = True
) -> tuple[Floats, Floats]:
    if orders is None:
        return matched.lines.ordered, matched.lines.order_cost
    return allot(orders, matched.bill, matched.currencies, today, is_strict=is_strict)


def _with_orders(matched: Matched, ordered: Floats, costs: Floats) -> Lines:
    quantities = matched.bill.quantities
    shares = np.divide(ordered, quantities, out=np.sign(ordered), where=quantities > 0)
    return replace(matched.lines, ordered=np.where(shares > 1 - 1e-9, 1.0, shares), order_cost=costs)


def _lines(matched: Matched, estimate: Estimate, ordered: Floats) -> pa.Table:
    bill, lines = matched.bill, matched.lines
    texts = {
        "item": bill.items,
        "specification": bill.specifications,
        "code": [code or other for code, other in zip(bill.codes, bill.material_codes, strict=True)],
        "series": map(blend_text, lines.weights),
        "clause": (clause and clause.name for clause in lines.clause),
    }
    return pa.table(
        {name: pa.array([cell or None for cell in cells], pa.string()) for name, cells in texts.items()}
        | {"line": bill.sheet.rows + 1, "quantity": bill.quantities, "ordered_quantity": ordered}
        | {"committed": estimate.committed, "risk_share": estimate.risk_shares}
        | estimate.by_line.columns(LEVELS, {"recovered": 1, "net": 3})
    )


def _medians(matched: Matched) -> pa.Table:
    first, medians = min(matched.lines.start.min(), matched.lines.price_month.min()), {}
    for name, prices in matched.market.items():
        newest = prices.months[prices.periods < 0].max(initial=prices.months.min(initial=first))
        is_kept = prices.months >= min(first, newest)
        medians[name] = prices.months[is_kept], prices.medians.actuals[is_kept]
    return pa.table(
        {
            "series": pa.array(list(medians), pa.string()),
            "months": pa.array([months for months, _ in medians.values()], pa.list_(pa.int64())),
            "medians": pa.array([values for _, values in medians.values()], pa.list_(pa.float64())),
        }
    )
