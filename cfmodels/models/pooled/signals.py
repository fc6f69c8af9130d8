"""What was knowable about each series in each period, on a scale that lets series be pooled.

A price is seen as a chance of changing and a size of change, so a list price that moves once a year and a
metal that moves every month fit one model. Every signal is in units of the series' own typical change, and
row t of every array depends only on rows up to t.
"""

from typing import Any, NamedTuple

import numpy as np

from cfmodels.models.pooled.neighbours import led_moves
from cfmodels.models.pooled.table import Table, lagged, running_mean, running_sum
from cfmodels.models.pooled.timing import seasonal_hazard, seasonal_moves
from cfmodels.series import Floats

OUTLIER = 3.5  # typical changes
UNCHANGED = 1e-9
SMALLEST_SIZE = 1e-4
MIDDLING_SIZE = 0.012  # a monthly change between a producer's list price and a traded commodity


class View(NamedTuple):
    """The signals for one horizon. The last axis of `centre` and `spread` runs over their terms."""

    centre: Floats
    spread: Floats
    chance: Floats  # that the price changes at all
    moves: Floats  # how many times, if it does
    size: Floats


class Signals:
    def __init__(self, table: Table) -> None:
        self.table = table
        changes = table.levels - lagged(table.levels, 1)
        self.has_moved = np.where(np.isnan(changes), np.nan, np.abs(changes) > UNCHANGED)
        moves = np.where(self.has_moved == 1, changes, np.nan)
        sizes = {months: self._mean(np.abs(moves), months) + SMALLEST_SIZE for months in (3, 12, 60, 240)}
        self.size = 0.35 * sizes[12] + 0.65 * sizes[60]
        self.move_count = np.cumsum(self.has_moved == 1, axis=0)
        moves = moves.clip(-OUTLIER * self.size, OUTLIER * self.size)
        rate = self._mean(self.has_moved, 18)
        per_year = 12 // table.step
        self.pattern, self.activity = seasonal_moves((moves - self._mean(moves, 12)) / self.size, per_year)
        self.hazard = seasonal_hazard(self.has_moved, rate, per_year)
        moves = moves - np.nan_to_num(lagged(self.pattern[..., 0] * self.size, 1))
        changes = np.where(self.has_moved == 0, 0, moves)

        # From here on, outliers are clipped and the calendar's part is taken out.
        momentum = {months: self._mean(changes, months, 1) / self.size for months in (2, 6)}
        momentum |= {months: self._mean(moves, months, 3) / self.size for months in (18, 90)}
        usual = self._mean(changes, 90, 3) / self.size
        self.surprise = changes / self.size - usual
        recent = self._mean(self.surprise, 3)
        autocorrelation = self._slope(self.surprise, lagged(self.surprise, 1), 20)  # its own autocorrelation
        persistence = self._slope(self.surprise, lagged(recent, 2), 15)
        # From -1 for a calm list price to 1 for a traded commodity, whose runs are less to be trusted.
        traded = np.tanh(np.log(1e-9 + sizes[60] * rate / (MIDDLING_SIZE * table.step**0.75)))
        market = {months: self._across(momentum[months] - usual) for months in (2, 6)}
        led = led_moves(table, self.surprise, self._trend_gap(changes))
        trend = self._significance(moves / self.size) * momentum[90]
        volatility = np.log(sizes[3] / self.size)  # how much rougher than usual the last months were
        self.centre_terms = {
            "autocorrelation": autocorrelation * self.surprise,
            "persistence": persistence * recent,
            "trend": trend,
            "streak": self._mean(np.sign(changes), 3, 1),
            "signed_square": np.abs(momentum[2]) * momentum[2],
            "volatile_momentum_2": volatility * momentum[2],
            "volatile_momentum_6": volatility * momentum[6],
            "volatile_momentum_18": np.log(sizes[12] / sizes[240]) * momentum[18],
            "list_price": np.maximum(-traded, 0),  # calm prices are list prices, which inflation pushes up
            "repricing": (1 - rate) ** 2 * self._mean(moves, 24, 0.5) / self.size,
            **{f"momentum_{months}": values for months, values in momentum.items()},
            **{f"traded_momentum_{months}": traded * values for months, values in momentum.items()},
            "traded_change": traded * changes / self.size,
            "rise": np.maximum(changes / self.size, 0),
            "swing": np.abs(momentum[2]),
            "market_change": self._across(self.surprise),
            **{f"market_{months}": values for months, values in market.items()},
            **{f"market_{months}": self._across(momentum[months]) for months in (18, 90)},
            **{f"traded_market_{months}": traded * values for months, values in market.items()},
            **led,
        }
        self.spread_terms = {
            "constant": np.ones_like(traded),
            "volatility": volatility,
            "unexplained": np.log(
                self._mean(np.abs(moves - self._mean(moves, 24, 1)) / self.size, 24) + 0.05
            ),
            "market_volatility": self._across(volatility),
            "traded": traded,
            "autocorrelation": autocorrelation,
            "persistence": persistence,
            "long_run": np.log(sizes[240] / self.size),
            "swing": np.abs(momentum[6] - usual),
            "momentum": momentum[6],
            "short_history": 1 / np.sqrt(self.move_count + 1),
        }

    def view(self, periods: int, at: Any) -> View:
        """For a horizon, at the (rows, columns) that `at` indexes."""
        per_year = 12 // self.table.step
        visits = np.bincount(np.arange(periods) % per_year, minlength=per_year)
        hazard = self.hazard[at]
        chance = np.maximum(1 - np.prod((1 - hazard) ** visits, axis=-1), 1e-9)
        expected = np.maximum(hazard @ visits, 1e-9)
        season, activity = (
            (hazard * values[at]) @ visits / expected for values in (self.pattern, self.activity)
        )
        centre = np.stack([*(values[at] for values in self.centre_terms.values()), season], axis=-1)
        spread = np.stack([*(values[at] for values in self.spread_terms.values()), activity], axis=-1)
        centre, spread = (np.nan_to_num(terms).clip(-5, 5) for terms in (centre, spread))
        return View(centre, spread, chance, expected / chance, self.size[at])

    @property
    def centre_names(self) -> list[str]:
        return [*self.centre_terms, "season"]

    @property
    def spread_names(self) -> list[str]:
        return [*self.spread_terms, "season"]

    def _mean(self, values: Floats, months: float, shrinkage: float = 1e-200) -> Floats:
        return running_mean(values, self._half_life(months), shrinkage / self.table.step**0.5)

    def _half_life(self, months: float) -> float:
        """In periods. Slow series have few of them, so their memory is longer in months."""
        return float(months / self.table.step**0.75)

    def _slope(self, values: Floats, earlier: Floats, shrinkage: float) -> Floats:
        half_life = self._half_life(120)
        return running_sum(values * earlier, half_life) / (running_sum(earlier**2, half_life) + shrinkage)

    def _across(self, values: Floats) -> Floats:
        """The mean over the prices that have a value in the period."""
        is_used = ~np.isnan(values + self.has_moved) & self.table.is_target
        mean = np.where(is_used, values, 0).sum(axis=1) / np.maximum(is_used.sum(axis=1), 1)
        return np.broadcast_to(mean[:, None], values.shape)

    def _significance(self, moves: Floats) -> Floats:
        """From 0 to 1: how far the mean move stands out from chance."""
        mean = self._mean(moves, 120)
        variance = np.maximum(self._mean(moves**2, 120) - mean**2, 0) + 2 / (self.move_count + 1)
        signal = mean**2 * np.minimum(self.move_count, 150)
        return signal / (signal + 12 / self.table.step**0.5 * variance)

    def _trend_gap(self, changes: Floats) -> Floats:
        """How far the level has run above its trend."""
        excess = changes - self._mean(changes, 90)
        return (running_sum(excess, self._half_life(24)) / self.size / 12).clip(-3, 3)
