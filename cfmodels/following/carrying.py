"""A price's history between and after its quotes, as its index implies it.

The value of a period rests on no quote later than the one that ends its gap, so new quotes leave old
history alone.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import erf
from typing import NamedTuple

import numpy as np

from cfmodels.following.index import (
    VOLATILITY_MONTHS,
    Ints,
    blend,
    known_levels,
    lagged,
    on_calendar,
    volatility,
)
from cfmodels.following.kalman import LEVEL, PROMPT, TREND, Belief, learn, trend_months
from cfmodels.following.priors import Prior
from cfmodels.series import Floats, Month, Series


class QuoteCheck(NamedTuple):
    """The newest quote, beside what the earlier ones and the index implied."""

    implied: float
    chance: float  # of a quote at least this far from it, on either side


@dataclass(frozen=True, eq=False)
class Tie:
    """A price and its indexes. An index that follows another is given with its carried history."""

    own: Series
    indexes: tuple[Series, ...]
    shares: Floats
    prior: Prior

    @cached_property
    def end(self) -> Month:
        """The last period that has a quote, or a value of every index."""
        months = min(index.end + index.step for index in self.indexes) - self.own.end
        return self.own.end + self.own.step * max(months // self.own.step - 1, 0)

    @cached_property
    def months(self) -> Ints:
        """The price's periods to `end`, from some years before its first quote."""
        return np.arange(self.own.start - VOLATILITY_MONTHS, self.end + 1, self.own.step)

    @cached_property
    def quoted(self) -> Ints:
        """The quotes' places in `months`. Of those from before an index began, only the last counts."""
        months = self.own.months[~np.isnan(self.own.actuals)]
        first = min(int(np.searchsorted(months, max(index.start for index in self.indexes))), len(months) - 1)
        return (months[first:] - self.months[0]) // self.own.step

    @cached_property
    def belief(self) -> Belief:
        return self._learned[0]

    @cached_property
    def evidence(self) -> float:
        """The log density of the quotes after the first."""
        return self._learned[3]

    @cached_property
    def carried(self) -> Series:
        """The price to `end`, with a value in every period. Those that are not quotes count as imputed."""
        levels = self._carried_on()
        ends, gaps = self._gaps
        _, _, states, _ = self._learned
        since, until = self.quoted[ends - 1], self.quoted[ends]

        def move(to: Ints) -> Floats:
            return ((self._index[to] - self._index[since]) * states[ends, PROMPT:TREND]).sum(axis=1)

        # What the index leaves unexplained between two quotes is spread evenly over the gap.
        first, last = self._quotes[ends - 1], self._quotes[ends]
        levels[gaps] = first + move(gaps) + (last - first - move(until)) * (gaps - since) / (until - since)
        values = np.exp(levels[self.months >= self.own.start])
        count, is_imputed = len(self.own.values), np.ones(len(values), bool)
        is_own = ~np.isnan(self.own.actuals) | np.isnan(values[:count])
        values[:count][is_own], is_imputed[:count][is_own] = (
            self.own.values[is_own],
            self.own.is_imputed[is_own],
        )
        return replace(self.own, values=values, is_imputed=is_imputed)

    @property
    def carried_at_first(self) -> Floats:
        """As `carried.values`, but as each gap stood before the quote that ended it."""
        return np.exp(self._carried_on()[self.months >= self.own.start])

    @cached_property
    def check(self) -> QuoteCheck | None:
        if (before := self._learned[1]) is None:
            return None
        last, newest = self.quoted[-2:]
        months = np.array([self.own.step * (newest - last)], float)
        (mean,), (variance,) = before.ahead(self._index[[newest]] - self._index[last], months)
        scores = (self._quotes[-1] - mean) / np.sqrt(2 * (variance + self._unknown[-1]))
        chance = 1 - abs(before.weights @ [erf(score) for score in scores])
        return QuoteCheck(float(np.exp(before.weights @ mean)), float(chance))

    def regressors(self, levels: list[Floats]) -> Floats:
        """(period, 2, ...): the blended index and its lag, given each one's logs from `months[0]` on."""
        blended = blend(levels, self.shares, self.quoted)
        return np.stack([blended, lagged(blended, self.own.step)], axis=1)

    @cached_property
    def _index(self) -> Floats:
        return self.regressors(
            [on_calendar(index, known_levels(index), self.months, self.own.step) for index in self.indexes]
        )

    @cached_property
    def _quotes(self) -> Floats:
        return np.log(self.own.values[self.quoted - VOLATILITY_MONTHS // self.own.step])

    @cached_property
    def _unknown(self) -> Floats:
        """A quote may be newer than its index, which may then have moved unseen."""
        beyond = (self.months[self.quoted] - min(i.end + i.step - 1 for i in self.indexes)).clip(0)
        return np.diff(beyond) * volatility(self._index[:, 0], self.own.step) ** 2

    @cached_property
    def _learned(self) -> tuple[Belief, Belief | None, Floats, float]:
        """The beliefs after the last quote and before it, the state after each, and the evidence."""
        is_begun = self.months >= max(index.start for index in self.indexes)
        before = self._index[: self.quoted[0] + 1, 0][is_begun[: self.quoted[0] + 1]]
        updates = list(
            learn(
                self.prior,
                self._quotes,
                np.diff(self._index[self.quoted], axis=0),
                np.diff(self.months[self.quoted]).astype(float),
                np.array(volatility(before, self.own.step)),
                self._unknown,
            )
        )
        return (
            updates[-1].belief,
            updates[-2].belief if len(updates) > 1 else None,
            np.array([update.belief.state for update in updates]),
            float(sum(update.evidence for update in updates)),
        )

    @property
    def _gaps(self) -> tuple[Ints, Ints]:
        """The quote that ends each period's gap, and those periods."""
        gaps = np.setdiff1d(np.arange(self.quoted[0], self.quoted[-1]), self.quoted)
        return np.searchsorted(self.quoted, gaps), gaps

    def _carried_on(self) -> Floats:
        """The log price that the latest earlier quote and the index imply. NaN up to the first quote."""
        periods = np.arange(len(self.months))
        latest = np.searchsorted(self.quoted, periods) - 1
        since, states = self.quoted[latest], self._learned[2][latest]
        move = ((self._index - self._index[since]) * states[:, PROMPT:TREND]).sum(axis=1)
        trend = states[:, TREND] * trend_months(self.own.step * (periods - since).clip(0))
        return np.where(latest >= 0, states[:, LEVEL] + move + trend, np.nan)
