"""A series as costing reads it: actuals, then joint futures, by month. Months are counted from 1970-01."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.series import Floats

Ints = NDArray[np.int64]


class Step(NamedTuple):
    """An assumed change that lasts from a month on."""

    month: int
    share: float = 0.0
    amount: float = 0.0  # in the series' unit


class NoPriceError(ValueError):
    """A line needs a month for which a series has no positive value."""

    def __init__(self, line: int, series: str, month: int) -> None:
        super().__init__(f"line {line} has no price of {series} for month {month}")
        self.line, self.series, self.month = line, series, month


@dataclass(frozen=True, eq=False)
class Prices:
    """Each month of a quarter or a year has that period's value."""

    months: Ints  # ascending
    actuals: Floats  # by month; NaN for a forecast
    futures: Floats  # (period, path)
    periods: Ints  # by month: its row of `futures`, or -1
    doubts: Ints  # by month: one bit for each reason for doubt
    steps: tuple[Step, ...] = ()

    @classmethod
    def certain(cls, months: Ints, values: Floats, doubts: Ints | None = None) -> "Prices":
        doubts = np.zeros(len(months), np.int64) if doubts is None else doubts
        return cls(months, values, np.empty((0, 0)), np.full(len(months), -1), doubts)

    def at(self, months: Ints, paths: int) -> tuple[Floats, Ints]:
        """(month, path) values, NaN for none, and each month's doubts. Actuals alone have one path."""
        if not len(self.months):
            return np.full((len(months), 1), np.nan), np.zeros(len(months), np.int64)
        found = np.minimum(self.months.searchsorted(months), len(self.months) - 1)
        is_known = self.months[found] == months
        values, doubts = (
            np.where(is_known, self.actuals[found], np.nan)[:, None],
            self.doubts[found] * is_known,
        )
        periods = np.where(is_known, self.periods[found], -1)
        if periods.max() >= 0:
            actuals, is_actual, values = values, periods < 0, self.futures[periods, :paths]
            values[is_actual] = actuals[is_actual]
        for month, share, amount in self.steps:
            values[months >= month] = values[months >= month] * (1 + share) + amount
        return values, doubts

    @cached_property
    def medians(self) -> "Prices":
        """The actuals, and then the median of the futures as if it were certain."""
        values = self.actuals.copy()
        if (is_ahead := self.periods >= 0).any():
            values[is_ahead] = np.median(self.futures, axis=1)[self.periods[is_ahead]]
        return Prices.certain(self.months, values, self.doubts)

    def carried_back(self, indexes: Sequence[tuple["Prices", float]], doubts: int) -> "Prices":
        """With the months before its first, in which each index moves its share of the first price."""
        if not len(self.months) or not all(len(index.months) for index, _ in indexes):
            return self
        months = np.arange(max(index.months[0] for index, _ in indexes), self.months[0] + 1)
        if len(months) < 2:
            return self
        ratios = np.ones(len(months))
        for index, share in indexes:
            levels = index.medians.at(months, 1)[0][:, 0]
            ratios += share * (levels / levels[-1] - 1)
        is_known = ratios[:-1] > 0
        return Prices(
            np.append(months[:-1][is_known], self.months),
            np.append(self.medians.actuals[0] * ratios[:-1][is_known], self.actuals),
            self.futures,
            np.append(np.full(is_known.sum(), -1), self.periods),
            np.append(np.full(is_known.sum(), doubts), self.doubts),
        )

    def stepped(self, step: Step) -> "Prices":
        return replace(self, steps=(*self.steps, step))

    def replayed(self, base: int, past: int) -> "Prices":
        """From `base` on, the series moves as it really did from `past` on."""
        medians, is_later = self.medians, (self.months > past) & (self.periods < 0)
        level, then = medians.at(np.array([base]), 1)[0].item(), self.actuals[self.months == past]
        is_kept = self.months <= base
        return Prices.certain(
            np.append(self.months[is_kept], self.months[is_later] + base - past),
            np.append(medians.actuals[is_kept], self.actuals[is_later] * level / _positive(then)),
            np.append(self.doubts[is_kept], self.doubts[is_later]),
        )

    def continuing(self, expected: "Prices") -> "Prices":
        """These actuals, and after the newest of them the changes that an earlier forecast expected."""
        is_actual = self.periods < 0
        if not is_actual.any():
            return expected
        months, actuals = self.months[is_actual], self.actuals[is_actual]
        surprise = actuals[-1] / _positive(expected.actuals[expected.months == months[-1]])
        is_later = expected.months > months[-1]
        return Prices.certain(
            np.append(months, expected.months[is_later]),
            np.append(actuals, expected.actuals[is_later] * surprise),
        )


Market = Mapping[str, Prices]
"""By series. A path's number is the same future in all of them."""


def count_paths(market: Market) -> int:
    return min((prices.futures.shape[1] for prices in market.values() if len(prices.futures)), default=1)


def _positive(found: Floats) -> float:
    return float(found[0]) if len(found) and found[0] > 0 else np.nan
