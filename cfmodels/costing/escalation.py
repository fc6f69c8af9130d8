"""Escalating a bill of materials: cost(t) = base cost x I(t) / I(price month), on each joint path.

This is escalation weighted by cash flow, as in AACE RP 58R-10. Percentiles do not add, so every total is
summed path by path first.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cfmodels.costing.batches import Batch, Measure, alike
from cfmodels.costing.lines import NEVER, Lines
from cfmodels.costing.prices import Ints, Market, NoPriceError, count_paths
from cfmodels.series import Bools, Floats

LEVELS = (0.5, 0.8, 0.9)


class Rows(NamedTuple):
    """Lines, months or groups. A bill has the measures beyond `cost` only if some line gives rise to them."""

    base: Floats
    percentiles: dict[Measure, Floats]  # (row, level)

    def columns(self, levels: Sequence[float], others: Mapping[Measure, int]) -> dict[str, Floats]:
        """base_cost, p50, net_p80 and so on. `others` says how many levels each measure beside cost gets."""
        columns = {"base_cost": self.base}
        counts: dict[Measure, int] = {"cost": len(levels), **others}
        for measure, count in counts.items():
            prefix = "" if measure == "cost" else f"{measure}_"
            for at, level in enumerate(levels[:count] if measure in self.percentiles else ()):
                columns[f"{prefix}p{100 * level:g}"] = self.percentiles[measure][:, at]
        return columns


@dataclass(frozen=True, eq=False)
class Estimate:
    by_line: Rows
    by_group: Rows
    months: Ints  # those with spending
    by_month: Rows
    years: Ints
    by_year: Rows
    total: Rows  # one row
    to_date: Floats  # (month, level): the cost up to and including each month
    outcomes: Floats  # the total cost on each path
    committed: Floats  # by line
    implied_rates: Floats  # by level: the flat yearly rate that gives the total cost; NaN where none does
    risk_shares: Floats  # by line: its share of the total's variance, adding up to 1
    break_even: Floats  # by line: the rise that pays for buying now; NaN if not asked
    chance_dearer: Floats  # by line: the chance of a rise greater than that
    doubted: dict[int, float]  # the share of the base cost that rests on each set of doubts
    used: dict[str, Ints]  # the months of each series that were needed


def escalate(
    lines: Lines,
    market: Market,
    *,
    now: int = NEVER,
    levels: Sequence[float] = LEVELS,
    groups: Ints | None = None,
) -> Estimate:
    """`now` is the month in which one could buy. `groups` numbers each line's group from 0, for a roll-up."""
    paths, count = count_paths(market), len(lines.cost)
    months = np.arange(lines.start.min(), lines.end.max() + 1)
    measures: list[Measure] = ["cost"]
    measures += ["currency", "escalation"] if any(lines.exchange) else []
    measures += ["recovered", "net"] if any(lines.clause) else []
    leads = np.arange(months[0] - lines.price_month.max(), months[-1] - lines.price_month.min() + 1)
    group_count = 0 if groups is None else groups.max() + 1

    by_line = {measure: np.zeros((count, len(levels))) for measure in measures}
    by_month = {measure: np.zeros((len(months), paths)) for measure in measures}
    by_group = {measure: np.zeros((group_count, paths)) for measure in measures}
    base, committed, base_by_month = np.zeros(count), np.zeros(count), np.zeros(len(months))
    base_by_lead, has_spending = np.zeros(len(leads)), np.zeros(len(months), bool)
    swings = np.empty((count, paths), np.float32)
    break_even, chance_dearer = np.full((2, count), np.nan)
    doubted: dict[int, float] = defaultdict(float)
    used: dict[str, set[int]] = defaultdict(set)

    for rows in alike(lines):
        batch = Batch(lines.take(rows), rows, market, paths, now, used)
        window = slice(batch.months[0] - months[0], batch.months[-1] - months[0] + 1)
        sums, costs = batch.sums, batch.sums["cost"].by_line
        if "escalation" in measures:
            sums["escalation"] = batch.escalation()
        for measure in filter(sums.__contains__, measures):
            outcomes, monthly = sums[measure]
            is_cost = measure != "cost" and outcomes is costs
            by_line[measure][rows] = by_line["cost"][rows] if is_cost else percentiles(outcomes, levels)
            by_month[measure][window] += monthly
            if groups is not None:
                np.add.at(by_group[measure], groups[rows], outcomes)
        swings[rows] = costs - costs[:, :1]
        base[rows], committed[rows] = batch.base.sum(axis=1), batch.lines.order_cost * batch.base_rate
        base_by_month[window] += batch.base.sum(axis=0)
        base_by_lead[batch.months - batch.price_month - leads[0]] += batch.base.sum(axis=0)
        has_spending[window] |= batch.shares.any(axis=0)
        rests = np.bincount(batch.doubts.ravel(), np.abs(batch.base).ravel())
        for doubts in np.flatnonzero(rests).tolist():
            doubted[doubts] += rests[doubts]
        if not np.isnan(batch.lines.carrying_cost).all():
            break_even[rows], chance_dearer[rows] = batch.buy_or_wait()

    def summed(members: Bools) -> Rows:
        """`members` is (row, month)."""
        sums = {measure: percentiles(members @ by_month[measure], levels) for measure in measures}
        return Rows(members @ base_by_month, sums)

    spent_in, totals = months[has_spending], by_month["cost"].sum(axis=0)
    years, total = np.unique(spent_in // 12), summed(np.ones((1, len(months)), bool))
    size = np.abs(base).sum() or 1.0  # a credit is a cost that can be in doubt too
    spread = (totals - totals.mean()) / size
    covariances = (swings @ spread.astype(np.float32)).astype(float)
    return Estimate(
        by_line=Rows(base, by_line),
        by_group=Rows(
            np.zeros(0) if groups is None else np.bincount(groups, base).astype(float),
            {measure: percentiles(outcomes, levels) for measure, outcomes in by_group.items()},
        ),
        months=spent_in,
        by_month=summed(spent_in[:, None] == months),
        years=1970 + years,
        by_year=summed(years[:, None] == months // 12),
        total=total._replace(base=base.sum(keepdims=True)),
        to_date=percentiles(by_month["cost"].cumsum(axis=0)[has_spending], levels),
        outcomes=totals,
        committed=committed,
        implied_rates=np.array(
            [implied_rate(base_by_lead, leads, cost) for cost in total.percentiles["cost"][0]]
        ),
        risk_shares=covariances / covariances.sum() if np.ptp(spread) > 1e-9 else np.zeros(count),
        break_even=break_even,
        chance_dearer=chance_dearer,
        doubted={doubts: rests / size for doubts, rests in doubted.items() if doubts},
        used={name: np.array(sorted(needed), np.int64) for name, needed in used.items() if needed},
    )


def median_total(lines: Lines, market: Market, now: int) -> float:
    """The median of `escalate`'s total cost, without the work of all its other figures."""
    paths = count_paths(market)
    totals = np.zeros(paths)
    for rows in alike(lines):
        batch = Batch(lines.take(rows), rows, market, paths, now, defaultdict(set))
        totals += batch.sums["cost"].by_month.sum(axis=0)
    return float(np.median(totals))


def missing_prices(lines: Lines, market: Market, now: int) -> Iterator[NoPriceError]:
    """All that stops `escalate`: one for each kind of line."""
    for rows in alike(lines):
        try:
            Batch(lines.take(rows), rows, market, 1, now, defaultdict(set))
        except NoPriceError as error:
            yield error


def percentiles(outcomes: Floats, levels: Sequence[float] = LEVELS) -> Floats:
    """Over the last axis, interpolated as SQL's quantile_cont is. Sorting is quicker than np.quantile."""
    ordered = np.sort(outcomes)
    ranks = np.array(levels) * (ordered.shape[-1] - 1)
    low, high = ordered[..., np.floor(ranks).astype(int)], ordered[..., np.ceil(ranks).astype(int)]
    return low + (high - low) * (ranks % 1)


def implied_rate(spend: Floats, leads: Ints, total: float) -> float:
    """The flat yearly rate at which `spend`, `leads` months after it was priced, comes to `total`.

    As for an internal rate of return, the monthly growth factor is a root of a polynomial.
    """
    first = min(leads[0], 0)
    coefficients = np.bincount(np.append(leads, 0) - first, np.append(spend, -total))
    roots = np.roots(coefficients[::-1]) if spend[leads != 0].any() else np.empty(0)
    factors = roots.real[(roots.imag == 0) & (roots.real > 0)]
    return float(factors[np.abs(np.log(factors)).argmin()] ** 12 - 1) if len(factors) else np.nan
