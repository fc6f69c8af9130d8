"""The cost of lines on every path. Lines that move alike are priced together, as matrix products."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np

from cfmodels.costing.lines import Lines, open_and_committed, spend_shares
from cfmodels.costing.prices import Ints, Market, NoPriceError
from cfmodels.series import Bools, Floats

CHUNK = 1000  # lines priced at once

Measure = Literal["cost", "currency", "escalation", "recovered", "net"]
"""Cost is the base cost plus `escalation` plus `currency`. `net` is cost less what clauses recover."""


class Sums(NamedTuple):
    """A figure that is the same on every path has one column."""

    by_line: Floats  # (line, path)
    by_month: Floats  # (month, path)

    @classmethod
    def of(cls, *terms: tuple[Floats, Floats]) -> "Sums":
        """Each term is (line, month) spending and its (month, path) factors."""
        sums = [(spend @ factors, spend.sum(axis=0)[:, None] * factors) for spend, factors in terms]
        return cls(*(reduce(np.add, parts) for parts in zip(*sums, strict=True)))

    def less(self, other: "Sums") -> "Sums":
        return Sums(self.by_line - other.by_line, self.by_month - other.by_month)


def alike(lines: Lines) -> Iterator[Ints]:
    """The rows of lines whose prices, exchange rates and adjustments are the same on every path."""
    bid_prices = np.where(
        [bool(clause and clause.is_per_unit) for clause in lines.clause], lines.unit_price, 0
    )
    columns = (lines.weights, lines.price_month, np.nan_to_num(lines.annual_rate), lines.exchange)
    batches = defaultdict(list)
    for row, key in enumerate(zip(*(c.tolist() for c in (*columns, lines.clause, bid_prices)), strict=True)):
        batches[key].append(row)
    for rows in batches.values():
        for first in range(0, len(rows), CHUNK):
            yield np.array(rows[first : first + CHUNK])


class Batch:
    """Lines that are alike. It adds the months that it reads of each series to `used`."""

    def __init__(
        self, lines: Lines, rows: Ints, market: Market, paths: int, now: int, used: dict[str, set[int]]
    ) -> None:
        self.lines, self._rows, self._market, self._paths, self._used = lines, rows, market, paths, used
        self.now, self.price_month = now, int(lines.price_month[0])
        self.months = months = np.arange(lines.start.min(), lines.end.max() + 1)
        self.shares = spend_shares(lines, months)
        self.doubts = np.zeros(self.shares.shape, np.int64)

        is_spent = self.shares != 0
        self._is_moving = (months != self.price_month) & (months > lines.fixed_until[:, None])
        still_open, committed = open_and_committed(lines, self.shares, months, now)
        floating = still_open * self._is_moving
        held = still_open - floating + committed
        self._ratios = self._price_ratios(months, is_spent & self._is_moving & (lines.ordered < 1)[:, None])
        self._rates = self._exchange_rates(months, is_spent)
        self.base_rate = 1.0
        if lines.exchange[0]:
            rates = self._exchange_rates(lines.price_month[:1], is_spent)
            self.base_rate = float(np.median(rates))
        self.base = lines.cost[:, None] * self.shares * self.base_rate

        def spent(rates: Floats) -> Sums:
            return Sums.of((held, rates), (floating, self._ratios * rates))

        cost = spent(self._rates)
        self.sums: dict[Measure, Sums] = {"cost": cost, "net": cost}  # a measure that is left out is zero
        if lines.exchange[0]:
            self.sums["currency"] = spent(self._rates - self.base_rate)
        if clause := lines.clause[0]:
            factors = clause.factors(
                months, lines.unit_price[0], lambda series, wanted: self._read(series, wanted, is_spent)
            )
            recovered = spent(self._rates * factors) if clause.is_target else Sums.of((self.base, factors))
            self.sums |= {"recovered": recovered, "net": cost.less(recovered)}

    def escalation(self) -> Sums:
        rise = self.sums["cost"].less(Sums(self.base.sum(axis=1)[:, None], self.base.sum(axis=0)[:, None]))
        return rise.less(self.sums["currency"]) if "currency" in self.sums else rise

    def buy_or_wait(self) -> tuple[Floats, Floats]:
        """Buying now costs 1 + c x h / 12 times today's price, for what is needed h months later."""
        now, lines = np.array([self.now]), self.lines
        later = self.shares * (self.months > self.now) * ~np.isnan(lines.carrying_cost)[:, None]
        is_asked = later.any(axis=1, keepdims=True) & (lines.ordered < 1)[:, None]
        later /= np.where(is_asked, later.sum(axis=1, keepdims=True), np.nan)
        break_even = lines.carrying_cost * (later @ (self.months - self.now)) / 12
        has_moved = is_asked & (self.now != self.price_month) & (self.now > lines.fixed_until[:, None])
        today = np.where(has_moved, self._price_ratios(now, has_moved), 1) * self._exchange_rates(
            now, is_asked
        )
        waiting, _ = Sums.of(
            (later * self._is_moving, self._ratios * self._rates), (later * ~self._is_moving, self._rates)
        )
        is_dearer = waiting / today > 1 + break_even[:, None] + 1e-12
        return break_even, np.where(np.isnan(break_even), np.nan, is_dearer.mean(axis=1))

    def _price_ratios(self, months: Ints, is_needed: Bools) -> Floats:
        """A price month that is not yet published differs from path to path, and is divided out on each."""
        if not (weights := self.lines.weights[0]):
            rate = np.nan_to_num(self.lines.annual_rate[0])
            return (1 + rate) ** ((months[:, None] - self.price_month) / 12)
        ratios = np.full((len(months), 1), 1.0 - sum(weight for _, weight in weights))
        for series, weight in weights:
            base = self._read(series, self.lines.price_month[:1], is_needed)
            ratios = ratios + self._read(series, months, is_needed) * (weight / base)
        return ratios

    def _exchange_rates(self, months: Ints, is_needed: Bools) -> Floats:
        rates = np.ones((len(months), 1))
        for series, power in self.lines.exchange[0]:
            rates = rates * self._read(series, months, is_needed) ** power
        return rates

    def _read(self, series: str, months: Ints, is_needed: Bools) -> Floats:
        """(month, path) values, for the spending that is marked by (line, month). One month may serve all."""
        values, doubts = self._market[series].at(months, self._paths)
        is_missing = ~(values.min(axis=1) > 0)
        wanted = months.repeat(is_needed.shape[1] // len(months))
        if is_missing.any() and (lacks := is_needed & is_missing).any():
            line = lacks.any(axis=1).argmax()
            raise NoPriceError(int(self._rows[line]), series, int(wanted[lacks[line]][-1]))
        self._used[series].update(wanted[is_needed.any(axis=0)].tolist())
        if is_needed.shape == self.doubts.shape:
            self.doubts |= doubts * is_needed
        values[is_missing] = 1
        return values
