"""What was knowable about each series in each period, on a scale that lets series be pooled.

A price is seen as a chance of changing and a size of change, so a list price that moves once a year and a
metal that moves every month fit one model. Every signal is in units of the series' own typical change, and
row t of every array depends only on rows up to t. The pooled model and the hybrid both read them.
"""

from functools import lru_cache
from typing import NamedTuple
from weakref import ref

import numpy as np
from numpy.typing import NDArray

from cfmodels.models.pooled.leaders import led_moves
from cfmodels.models.pooled.table import Places, Table, lagged, running_mean, running_sum, tabulate
from cfmodels.models.pooled.timing import Calendar
from cfmodels.series import Floats, Panel, Series

OUTLIER = 3.5  # typical changes
UNCHANGED = 1e-9
SMALLEST_SIZE = 1e-4
MIDDLING_SIZE = 0.012  # a monthly change between a producer's list price and a traded commodity
USUAL_INFLATION = 0.002  # a month; only a unit, since the term's coefficient is learned
REGULAR_SCATTER = 0.15  # of the mean move

# The terms of the centre, under the reason that each is published as. The calendar's come last.
CENTRE_TERMS = {
    "trend": (
        *("trend", "inflation", "repricing", "streak", "trend_gap"),
        *("market_inflation", "market_streak", "traded_momentum_90"),
    ),
    "momentum": (
        *("autocorrelation", "change", "momentum_2", "momentum_18", "signed_square", "volatile_momentum"),
        *("traded_change", "traded_momentum_2", "traded_momentum_6", "traded_momentum_18"),
    ),
    "related prices": ("market_momentum", "traded_market_momentum", "leaders_change", "leaders_momentum"),
    "season": ("season", "last_year", "january"),
}
CENTRE_NAMES = [name for names in CENTRE_TERMS.values() for name in names]
CENTRE_REASONS = np.array([reason for reason, names in CENTRE_TERMS.items() for _ in names])
SPREAD_NAMES = [
    *("constant", "volatility", "market_volatility", "unexplained", "autocorrelation", "swing"),
    *("traded", "size", "stickiness", "short_history", "season"),
]


class View(NamedTuple):
    """Each field is (place, horizon). `centre` and `spread` have a last axis for their terms."""

    centre: Floats
    spread: Floats
    chance: Floats  # that the price changes at all
    moves: Floats  # how many times, if it does
    size: Floats  # of a typical change, in logs
    mean_move: Floats
    regularity: Floats  # from 0 to 1: how sure it is that every change is that mean move


class Signals:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.changes = changes = table.levels - lagged(table.levels, 1)
        self.has_moved = np.where(np.isnan(changes), np.nan, np.abs(changes) > UNCHANGED)
        self.move_count = np.cumsum(self.has_moved == 1, axis=0)
        moves = np.where(self.has_moved == 1, changes, np.nan)
        sizes = {months: self._mean(np.abs(moves), months) + SMALLEST_SIZE for months in (3, 12, 60)}
        self.size = size = 0.35 * sizes[12] + 0.65 * sizes[60]
        self.mean_move = self._mean(moves, 36)
        self.regularity = self._regularity(moves)
        rate = self._mean(self.has_moved, 18)

        # From here on, outliers are clipped and the calendar's part is taken out.
        moves = moves.clip(-OUTLIER * size, OUTLIER * size)
        changes = np.where(self.has_moved == 0, 0, moves)
        self.deviation = np.nan_to_num((changes - self._mean(changes, 12)) / size)
        self.calendar = Calendar(
            (moves - self._mean(moves, 12)) / size, self.has_moved, rate, 12 // table.step
        )
        moves = moves - np.nan_to_num(lagged(self.calendar.next_move() * size, 1))
        changes = np.where(self.has_moved == 0, 0, moves)

        momentum = {months: self._mean(changes, months, 1) / size for months in (2, 6)}
        momentum |= {months: self._mean(moves, months, 3) / size for months in (18, 90)}
        usual = self._mean(changes, 90, 3) / size
        self.surprise = changes / size - usual
        autocorrelation = self._autocorrelation(self.surprise)
        # From -1 for a calm list price to 1 for a traded commodity, whose runs are less to be trusted.
        self.traded = traded = np.tanh(np.log(1e-9 + sizes[60] * rate / (MIDDLING_SIZE * table.step**0.75)))
        volatility = np.log(sizes[3] / size)  # how much rougher than usual the last months were
        market_momentum = self.across(momentum[2] - usual)
        streak = self._mean(np.sign(moves), 24, 2)
        reach = size * (rate + 0.1)  # what a period would add if every move were a rise
        centre = {
            "trend": self._significance(moves / size) * momentum[90],
            "inflation": np.tanh(USUAL_INFLATION * table.step / reach),
            "repricing": (1 - rate) ** 2 * self._mean(moves, 24, 0.5) / size,
            "streak": streak,
            "trend_gap": self._trend_gap(changes),
            "market_inflation": np.tanh(self.across(self._inflation(changes)) / reach),
            "market_streak": self.across(streak),
            "autocorrelation": autocorrelation * self.surprise,
            "change": changes / size,
            **{f"momentum_{months}": momentum[months] for months in (2, 18)},
            "signed_square": np.abs(momentum[2]) * momentum[2],
            "volatile_momentum": volatility * momentum[2],
            "traded_change": traded * changes / size,
            **{f"traded_momentum_{months}": traded * values for months, values in momentum.items()},
            "market_momentum": market_momentum,
            "traded_market_momentum": traded * market_momentum,
            **led_moves(table, self.surprise),
        }
        spread = {
            "constant": np.ones_like(size),
            "volatility": volatility,
            "market_volatility": self.across(volatility),
            "unexplained": np.log(self._mean(np.abs(moves - self._mean(moves, 24, 1)) / size, 24) + 0.05),
            "autocorrelation": autocorrelation,
            "swing": np.abs(momentum[6] - usual),
            "traded": traded,
            "size": np.log(size / MIDDLING_SIZE).clip(-4, 4) / 2,
            "stickiness": 1 - rate,
            "short_history": 1 / np.sqrt(self.move_count + 1),
        }
        self._centre = [centre[name] for name in CENTRE_NAMES if name not in CENTRE_TERMS["season"]]
        self._spread = [spread[name] for name in SPREAD_NAMES[:-1]]

    def view(self, horizons: NDArray[np.int64], at: Places) -> View:
        """The signals at some places, for horizons that count periods."""
        rows, columns = at
        per_year = 12 // self.table.step
        seasons = np.arange(per_year)
        visits = (horizons - seasons[:, None] + per_year - 1) // per_year  # (coming season, horizon)
        hazard, pattern, activity = self.calendar.coming_year(at)
        chance = np.maximum(-np.expm1(np.log1p(-hazard.clip(0, 1 - 1e-9)) @ visits), 1e-9)
        expected = np.maximum(hazard @ visits, 1e-9)
        year_ago = rows[:, None] + 1 + seasons - per_year
        is_january = (self.table.start + year_ago * self.table.step) % 12 == 0
        calendar = [
            hazard * pattern @ visits / expected,
            self.deviation[year_ago.clip(0), columns[:, None]] @ visits / horizons,
            (is_january - 1 / per_year) * np.maximum(-self.traded[at], 0)[:, None] @ visits / horizons,
        ]

        def each_horizon(values: Floats) -> Floats:
            return np.broadcast_to(values[at][:, None], chance.shape)

        def terms(fixed: list[Floats], seasonal: list[Floats]) -> Floats:
            return np.nan_to_num(np.stack([*map(each_horizon, fixed), *seasonal], axis=-1)).clip(-5, 5)

        return View(
            terms(self._centre, calendar),
            terms(self._spread, [hazard * activity @ visits / expected]),
            chance,
            expected / chance,
            *map(each_horizon, (self.size, self.mean_move, self.regularity)),
        )

    def _mean(self, values: Floats, months: float, shrinkage: float = 1e-200) -> Floats:
        return running_mean(values, self._half_life(months), shrinkage / self.table.step**0.5)

    def _half_life(self, months: float) -> float:
        """In periods. Slow series have few of them, so their memory is longer in months."""
        return float(months / self.table.step**0.75)

    def _autocorrelation(self, values: Floats) -> Floats:
        earlier, half_life = lagged(values, 1), self._half_life(120)
        return running_sum(values * earlier, half_life) / (running_sum(earlier**2, half_life) + 20)

    def _inflation(self, changes: Floats) -> Floats:
        """The recent mean change, with each limited so that one wild price cannot set the project's."""
        limit = 0.03 * self.table.step
        return self._mean(changes.clip(-limit, limit), 24, 2)

    def across(self, values: Floats) -> Floats:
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

    def _regularity(self, moves: Floats) -> Floats:
        """Near 1 once three or more moves have all been within a tenth or so of their mean."""
        scatter = self._mean(moves**2, 36) / (self.mean_move**2 + 1e-18) - 1
        return (self.move_count / 2 - 0.5).clip(0, 1) / (1 + (scatter / REGULAR_SCATTER**2) ** 2)

    def _trend_gap(self, changes: Floats) -> Floats:
        """How far the level has run above its trend."""
        excess = changes - self._mean(changes, 90)
        return (running_sum(excess, self._half_life(24)) / self.size / 12).clip(-3, 3)


def to_reasons(parts: Floats, labels: NDArray[np.str_], median: Floats) -> dict[str, Floats]:
    """Terms' parts by reason, scaled down where the chance of no change keeps the median nearer zero."""
    share = (np.abs(median) / (np.abs(parts.sum(axis=-1)) + 1e-12)).clip(0, 1)
    reasons = {reason: share * (parts @ (reason == labels)) for reason in CENTRE_TERMS}
    reasons["trend"] += median - sum(reasons.values())
    return reasons


def signals_of(panel: Panel, step: int) -> Signals:
    return _signals_of(tuple(map(ref, panel.values())), step)


@lru_cache(maxsize=1)
def _signals_of(references: tuple[ref[Series], ...], step: int) -> Signals:
    """Two members train on a panel and forecast from it. The references are weak, so as not to keep it."""
    return Signals(tabulate({series.name: series for own in references if (series := own())}, step))
