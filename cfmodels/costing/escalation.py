"""Escalating a bill of materials: cost(t) = base cost x I(t) / I(price month), on each joint path.

This is escalation weighted by cash flow, as in AACE RP 58R-10. Percentiles do not add, so every total is
summed path by path first. Months are counted from 1970-01.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields

import numpy as np
from numpy.typing import NDArray

from cfmodels.series import Bools, Floats

Ints = NDArray[np.int64]

LEVELS = (0.5, 0.8, 0.9)
CURVES = ("even", "s-curve", "midpoint")
NEVER = -(10**6)  # a month before all others
CHUNK = 1000  # lines priced at once


@dataclass(frozen=True, eq=False)
class Lines:
    """A bill, as one array for each column."""

    cost: Floats  # at the price of `price_month`
    series: NDArray[np.object_]  # "" for a line that follows `annual_rate` instead
    start: Ints
    end: Ints  # inclusive
    curve: NDArray[np.str_]
    price_month: Ints
    fixed_until: Ints  # the price holds through this month, and then catches up
    annual_rate: Floats  # NaN for none
    carrying_cost: Floats  # a share of the price for each year in stock; NaN for none

    def take(self, rows: Ints) -> "Lines":
        return Lines(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True, eq=False)
class Track:
    """What is known of a series. Each month of a quarter or a year has that period's value."""

    months: Ints  # ascending
    actuals: Floats  # by month; NaN for a forecast
    futures: Floats  # (period, path)
    periods: Ints  # by month: its row of `futures`, or -1
    doubts: Ints  # by month: one bit for each reason for doubt
    steps: tuple[tuple[int, float], ...] = ()  # from this month on, multiply by this

    def at(self, months: Ints, paths: int) -> tuple[Floats, Ints]:
        """(month, path) values, NaN where there is none, and each month's doubts."""
        values, doubts = np.full((len(months), paths), np.nan), np.zeros(len(months), np.int64)
        if len(self.months):
            found = np.searchsorted(self.months, months).clip(max=len(self.months) - 1)
            is_known = self.months[found] == months
            values[is_known] = self.actuals[found[is_known], None]
            doubts[is_known] = self.doubts[found[is_known]]
            if (is_ahead := is_known & (self.periods[found] >= 0)).any():
                values[is_ahead] = self.futures[self.periods[found[is_ahead]], :paths]
        for month, factor in self.steps:
            values[months >= month] *= factor
        return values, doubts


@dataclass(frozen=True, eq=False)
class Estimate:
    """Percentiles are at `LEVELS`, along the last axis."""

    by_line: Floats
    months: Ints  # those with spending
    base_by_month: Floats
    by_month: Floats
    to_date: Floats  # of the spending up to and including each month
    total: Floats
    implied_rates: Floats  # the flat yearly rates that give `total`; NaN where none does
    risk_shares: Floats  # by line: its share of the total's variance, adding up to 1
    break_even: Floats  # by line: the rise that pays for buying in the price month; NaN if not asked
    chance_dearer: Floats  # by line: the chance of a rise greater than that
    doubted: dict[int, float]  # the share of the base cost that rests on each set of doubts
    used: dict[str, Ints]  # the months of each series that were needed


class NoPriceError(ValueError):
    """A line needs months for which its series has no positive value. `month` is the last of them."""

    def __init__(self, line: int, month: int) -> None:
        super().__init__(f"line {line} has no price for month {month}")
        self.line, self.month = line, month


def spend_shares(lines: Lines, months: Ints) -> Floats:
    """(line, month) shares of each line's cost. A midpoint between two months gives half to each."""
    duration = (lines.end - lines.start + 1)[:, None]
    elapsed = np.append(months, months[-1] + 1) - lines.start[:, None]
    spent = (elapsed / duration).clip(0, 1)
    if (is_curved := lines.curve == "s-curve").any():
        spent[is_curved] = 3 * spent[is_curved] ** 2 - 2 * spent[is_curved] ** 3
    if (is_midpoint := lines.curve == "midpoint").any():
        spent[is_midpoint] = (np.sign(2 * elapsed - duration)[is_midpoint] + 1) / 2
    return np.diff(spent)


def implied_rate(spend: Floats, leads: Ints, total: float) -> float:
    """The flat yearly rate at which `spend`, `leads` months after it was priced, comes to `total`."""
    spend, years, force = spend[spend != 0], leads[spend != 0] / 12, 0.0
    with np.errstate(all="ignore"):
        for _ in range(100):  # Newton's method, on the continuous rate
            grown = spend * np.exp(force * years)
            step = (grown.sum() - total) / (grown @ years)
            force -= np.clip(step, -0.5, 0.5)
            if abs(step) < 1e-11:
                return float(np.expm1(force))
    return np.nan


def percentiles(outcomes: Floats) -> Floats:
    """Over the last axis, interpolated as SQL's quantile_cont is. Sorting is quicker than np.quantile."""
    ordered = np.sort(outcomes)
    ranks = np.array(LEVELS) * (ordered.shape[-1] - 1)
    low, high = ordered[..., np.floor(ranks).astype(int)], ordered[..., np.ceil(ranks).astype(int)]
    return low + (high - low) * (ranks % 1)


def escalate(lines: Lines, tracks: Mapping[str, Track]) -> Estimate:
    paths = min((track.futures.shape[1] for track in tracks.values() if len(track.futures)), default=1)
    count, months = len(lines.cost), np.arange(lines.start.min(), lines.end.max() + 1)
    leads = np.arange(months[0] - lines.price_month.max(), months[-1] - lines.price_month.min() + 1)
    base_by_month, base_by_lead = np.zeros(len(months)), np.zeros(len(leads))
    by_month, has_spending = np.zeros((len(months), paths)), np.zeros(len(months), bool)
    by_line, swings = np.empty((count, len(LEVELS))), np.empty((count, paths), np.float32)
    break_even, chance_dearer = np.full((2, count), np.nan)
    doubted: dict[int, float] = defaultdict(float)
    used: dict[str, set[int]] = defaultdict(set)
    size = np.abs(lines.cost).sum() or 1.0  # a credit is a cost that can be in doubt too

    for name, rows in _groups(lines):
        part = lines.take(rows)
        span = np.arange(part.start.min(), part.end.max() + 1)
        window = slice(span[0] - months[0], span[-1] - months[0] + 1)
        shares, lead = spend_shares(part, span), span - part.price_month[:, None]
        spend = part.cost[:, None] * shares
        is_moving = (shares > 0) & (lead != 0) & (span > part.fixed_until[:, None])
        if name:
            ratios = _follow(tracks[name], part, rows, span, is_moving, paths)
            used[name].update(ratios.used.tolist())
            rests = np.bincount(ratios.doubts.ravel(), np.abs(spend).ravel() / size)
            for doubts in np.flatnonzero(rests).tolist():
                doubted[doubts] += rests[doubts]
        else:
            growth = (1 + np.nan_to_num(part.annual_rate))[:, None] ** (lead * is_moving / 12)
            ratios = _Ratios(growth, np.ones((len(span), 1)), np.zeros((len(rows), 1)), is_moving & False)

        outcomes = ratios.by_line(spend)
        by_line[rows] = percentiles(outcomes)
        swings[rows] = (outcomes - outcomes[:, :1]) / size
        by_month[window] += ratios.by_month(spend)
        base_by_month[window] += spend.sum(axis=0)
        has_spending[window] |= shares.any(axis=0)
        base_by_lead += np.bincount((lead - leads[0]).ravel(), spend.ravel(), len(leads))
        if not np.isnan(part.carrying_cost).all():
            break_even[rows], chance_dearer[rows] = _buy_or_wait(part, shares, lead, ratios)

    by_month = by_month[has_spending]
    totals = by_month.sum(axis=0)
    total, spread = percentiles(totals), (totals - totals.mean()) / size
    covariances = (swings @ spread.astype(np.float32)).astype(float)
    return Estimate(
        by_line=by_line,
        months=months[has_spending],
        base_by_month=base_by_month[has_spending],
        by_month=percentiles(by_month),
        to_date=percentiles(by_month.cumsum(axis=0)),
        total=total,
        implied_rates=np.array([implied_rate(base_by_lead, leads, one) for one in total]),
        risk_shares=covariances / covariances.sum() if np.ptp(spread) > 1e-9 else np.zeros(count),
        break_even=break_even,
        chance_dearer=chance_dearer,
        doubted=dict(doubted),
        used={name: np.array(sorted(needed), np.int64) for name, needed in used.items()},
    )


@dataclass(frozen=True, eq=False)
class _Ratios:
    """The price ratio of each line, month and path, kept as factors: whole, it would be too large."""

    certain: Floats  # (line, month): the ratio where it does not follow the series, and else 0
    values: Floats  # (month, path)
    per_base: Floats  # (line, path): 1 over the value in the price month
    follows: Bools  # (line, month)
    doubts: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # (line, month)
    used: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    def by_line(self, spend: Floats) -> Floats:
        following = ((spend * self.follows) @ self.values) * self.per_base
        return following + (spend * self.certain).sum(axis=1, keepdims=True)

    def by_month(self, spend: Floats) -> Floats:
        following = ((spend * self.follows).T @ self.per_base) * self.values
        return following + (spend * self.certain).sum(axis=0)[:, None]


def _groups(lines: Lines) -> Iterator[tuple[str, Ints]]:
    by_series = defaultdict(list)
    for row, name in enumerate(lines.series):
        by_series[name].append(row)
    for name, rows in by_series.items():
        for first in range(0, len(rows), CHUNK):
            yield name, np.array(rows[first : first + CHUNK])


def _follow(track: Track, lines: Lines, rows: Ints, span: Ints, is_moving: Bools, paths: int) -> _Ratios:
    """A price month that is not yet published differs from path to path, and is divided out on each."""
    months = np.concatenate([span, lines.price_month])
    values, doubts = track.at(months, paths)
    is_needed = np.concatenate([is_moving.any(axis=0), is_moving.any(axis=1)])
    is_missing, split = ~(values[:, 0] > 0), len(span)
    if (is_missing & is_needed).any():
        lacks = is_moving & (is_missing[:split] | is_missing[split:, None])
        line = lacks.any(axis=1).argmax()
        month = lines.price_month[line] if is_missing[split + line] else span[lacks[line]][-1]
        raise NoPriceError(int(rows[line]), int(month))
    values[is_missing] = 1
    doubts = (doubts[:split] | doubts[split:, None]) * is_moving
    certain = np.where(is_moving, 0.0, 1.0)
    return _Ratios(certain, values[:split], 1 / values[split:], is_moving, doubts, months[is_needed])


def _buy_or_wait(lines: Lines, shares: Floats, lead: Ints, ratios: _Ratios) -> tuple[Floats, Floats]:
    """Buying in the price month costs 1 + c x h / 12 for what is needed h months later."""
    later = shares * (lead > 0)
    with np.errstate(invalid="ignore"):
        later /= later.sum(axis=1, keepdims=True)
    break_even = lines.carrying_cost * (later * lead).sum(axis=1) / 12
    is_dearer = ratios.by_line(later) > 1 + break_even[:, None] + 1e-12
    return break_even, np.where(np.isnan(break_even), np.nan, is_dearer.mean(axis=1))
