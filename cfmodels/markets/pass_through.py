"""How the markets' moves since a price's last period pass through to it.

Nothing is stored: each forecast replays the history that it may see, as of the same point of every month.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cfmodels.forecaster import QUANTILES, Detail
from cfmodels.markets.links import (
    MIN_PERIODS,
    STEPS,
    find_surprises,
    residuals,
    standardise_moves,
    weigh_markets,
)
from cfmodels.markets.quotes import first_days, levels, unpriced_moves
from cfmodels.series import Floats, Quotes, Series

WINDOW = 300  # periods
MAX_MARKETS = 100  # indicators first; keeps the work linear in the number of prices
LATE_SHARE, LATE_MONTHS = 0.5, 6  # what a monthly price still takes on after them, and in how long
NEWS_MONTHS = 6  # after this the explained share of the variance fades
RIDGE = 5.0  # in periods
NAMED_MARKETS = 3
P10, P90 = QUANTILES.index("p10"), QUANTILES.index("p90")


class Effect(NamedTuple):
    """What the markets say of one price, for each of the first `STEPS` periods."""

    step: int
    shift: Floats  # in standard deviations of one period's change
    explained: Floats  # the share of the variance
    volatility: float
    details: list[Detail]  # the markets that count most

    def on(self, changes: Floats) -> tuple[Floats, Floats]:
        """For a member's quantiles of log changes: the shift, and the factor on its range, by period."""
        ahead = np.arange(1, len(changes) + 1)
        held = np.minimum(ahead, STEPS) - 1
        late = 1 + LATE_SHARE * np.clip(self.step * (ahead - STEPS) / LATE_MONTHS, 0, 1) / self.step
        # The member knows whether the price is now calmer or rougher than its history was.
        deviation = (changes[0, P90] - changes[0, P10]) / (2 * NormalDist().inv_cdf(0.9))
        scale = np.sqrt(self.volatility * max(deviation, 0))
        fading = np.minimum(1, max(NEWS_MONTHS / self.step, 1) / ahead)
        return scale * self.shift[held] * late, np.sqrt(1 - self.explained[held] * fading)


def market_effects(panel: Sequence[Series]) -> dict[str, Effect]:
    """For each price that has been shown to follow a market which has moved since its last period.

    A market is an indicator or, for a price that has no quotes of its own, another price's quotes.
    """
    candidates = sorted((s for s in panel if s.quotes or not s.is_target), key=lambda s: s.is_target)
    groups = defaultdict(list)
    for series in panel:
        if series.is_target and len(series.values) > MIN_PERIODS:
            groups[series.step, series.end, bool(series.quotes)].append(series)
    effects: dict[str, Effect] = {}
    for (step, end, is_quoted), prices in groups.items():
        newer = (s for s in candidates if _is_newer(s, step, end) and not (is_quoted and s.is_target))
        if markets := {s.name: found for s in islice(newer, MAX_MARKETS) if len((found := levels(s)).days)}:
            effects |= _estimate(prices, markets)
    return effects


def _is_newer(market: Series, step: int, end: int) -> bool:
    """Quotes from the later half of a price's last period already say more than that period's mean."""
    if not market.quotes:
        return market.step <= step and market.end >= end + step
    start = first_days(end)
    return bool((market.quotes.days[-1:] > start + (first_days(end + step) - start) // 2).any())


def _estimate(prices: Sequence[Series], markets: Mapping[str, Quotes]) -> dict[str, Effect]:
    step, count = prices[0].step, min(WINDOW, max(len(series.values) for series in prices))
    periods = prices[0].end - step * np.arange(count)[::-1]
    logs = np.full((count, len(prices)), np.nan)
    for column, series in enumerate(prices):
        logs[-len(series.values) :, column] = np.log(series.actuals[-count:])
    logs[-1] = [np.log(series.values[-1]) for series in prices]
    surprises, own_past, volatility = find_surprises(logs)
    is_known = ~np.isnan(surprises)
    surprises = np.nan_to_num(surprises)

    moves = np.stack([unpriced_moves(market, periods, step, STEPS) for market in markets.values()], axis=-1)
    moves = standardise_moves(moves, 12 // step)
    weights, confidence = weigh_markets(surprises, is_known[0], moves)
    # The part of the move that goes with the price's own latest changes is in the members' forecasts already.
    signal = residuals(np.where(np.isnan(logs), np.nan, moves @ weights.T), own_past)
    signal = np.nan_to_num(signal)  # (steps ahead, period, price)
    squares = (signal**2 * is_known).sum(axis=1)
    slopes = ((signal * surprises).sum(axis=1) / (squares + RIDGE)).clip(0)
    explained = (slopes**2 * squares / (surprises**2).sum(axis=1).clip(1e-12)).clip(0, 0.9)
    shifts, explained = confidence * slopes * signal[:, -1], confidence * explained
    return {
        series.name: Effect(
            step,
            shifts[:, column],
            explained[:, column],
            volatility[column],
            _leading(list(markets), weights[column]),
        )
        for column, series in enumerate(prices)
        if explained[:, column].any()
    }


def _leading(names: list[str], weights: Floats) -> list[Detail]:
    order = np.argsort(-np.abs(weights), kind="stable")[:NAMED_MARKETS]
    return [Detail("market", names[index], float(weights[index])) for index in order if weights[index]]
