"""For one horizon: where a price goes if it moves, how far off that may be, and the shape of the miss.

Each of the three starts from a prior that suits prices in general and leaves it as the project's evidence
grows, so one short series gets a sober forecast from the same code.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cfmodels.forecaster import LEVELS
from cfmodels.models.pooled.signals import View
from cfmodels.series import Floats

CENTRE_PENALTY = 30.0  # the priors count as this many independent errors
SPREAD_PENALTY = 12.0
SHAPE_PENALTY = 100.0
RELATED = 0.03  # the assumed correlation between two series' errors
GROWTH = 0.55  # a miss grows as this power of the number of changes
ROUNDS = 4
SHAPE_LEVELS = np.r_[0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99]
_SCORES = np.array([NormalDist().inv_cdf(level) for level in SHAPE_LEVELS])
PRIOR_SHAPE = 1.4 * np.sinh(0.75 * _SCORES)  # fatter-tailed than the normal; the mean miss is about 1

# A term's prior coefficient one period ahead, and the power of the horizon at which it fades.
CENTRE_PRIOR = {
    "autocorrelation": (0.7, 0.7),
    "persistence": (0.15, 0.3),
    "trend": (0.7, 0.0),
    "repricing": (0.5, 0.0),
    "streak": (0.18, 0.2),
    "volatile_momentum_2": (-0.08, 0.2),
    "volatile_momentum_6": (-0.12, 0.1),
    "volatile_momentum_18": (-0.1, 0.1),
    "list_price": (0.1, 0.1),
    "signed_square": (-0.04, 0.2),
    "season": (1.2, 0.0),
    "momentum_2": (0.15, 0.5),
    "traded_momentum_2": (-0.08, 0.2),
    "traded_change": (-0.05, 0.3),
    "traded_momentum_90": (-0.05, 0.0),
    "traded_momentum_6": (-0.1, 0.0),
    "traded_momentum_18": (-0.05, 0.0),
    "leaders_change": (0.2, 0.4),
    "leaders_momentum": (0.07, 0.2),
    "leaders_gap": (0.05, 0.0),
}
SPREAD_PRIOR = {
    "volatility": 0.3,
    "unexplained": 0.2,
    "market_volatility": 0.1,
    "traded": -0.15,
    "autocorrelation": 0.2,
    "persistence": 0.15,
    "momentum": 0.1,
    "long_run": 0.3,
    "short_history": 0.4,
    "season": 0.6,
}


class Fit(NamedTuple):
    centre: Floats
    spread: Floats
    shape: Floats


def prior(centre_names: list[str], spread_names: list[str], periods: int) -> Fit:
    centre = [
        first / periods**fading for first, fading in (CENTRE_PRIOR.get(n, (0, 0)) for n in centre_names)
    ]
    return Fit(
        np.array(centre), np.array([SPREAD_PRIOR.get(name, 0.0) for name in spread_names]), PRIOR_SHAPE
    )


def fit(view: View, changes: Floats, start: Fit, periods: int, series_count: int) -> Fit:
    """From examples in which the price moved. Overlapping ones, and related series', count for less."""
    if not len(changes):
        return start
    overlap = periods * (1 + RELATED * (series_count - 1))
    rates = changes / (view.size * view.moves)
    typical = np.abs(rates).mean()
    centre = start.centre
    for _ in range(ROUNDS):  # least absolute errors, by reweighting
        weights = 1 / np.maximum(np.abs(rates - view.centre @ centre), 0.2 * typical)
        penalty = CENTRE_PENALTY * overlap * typical**2
        centre = _ridge(view.centre, rates, weights / weights.mean(), start.centre, penalty)

    misses = (rates - view.centre @ centre) * view.moves ** (1 - GROWTH)
    spread = start.spread
    for _ in range(ROUNDS):  # a gamma regression of the absolute miss, by Fisher scoring
        fitted = view.spread @ spread
        working = fitted + np.minimum(np.abs(misses) / np.exp(fitted), 5) - 1
        spread = _ridge(view.spread, working, np.ones(len(misses)), start.spread, SPREAD_PENALTY * overlap)

    shape = np.quantile(misses / np.exp(view.spread @ spread), SHAPE_LEVELS)
    shape -= np.interp(0.5, SHAPE_LEVELS, shape)
    trust = len(misses) / (len(misses) + SHAPE_PENALTY * overlap)
    return Fit(centre, spread, trust * shape + (1 - trust) * start.shape)


def _ridge(terms: Floats, target: Floats, weights: Floats, start: Floats, penalty: float) -> Floats:
    weighted = terms.T * weights
    return start + np.linalg.solve(
        weighted @ terms + penalty * np.eye(len(start)), weighted @ (target - terms @ start)
    )


def predict(view: View, fitted: Fit) -> Floats:
    """(series, level) quantiles of the log change, mixing the chance of no change with that of a move."""
    centre = (view.centre @ fitted.centre * view.size * view.moves)[:, None]
    spread = (np.exp(view.spread @ fitted.spread) * view.size * view.moves**GROWTH)[:, None]
    chance = view.chance[:, None]

    def moved(levels: Floats) -> Floats:
        return centre + spread * np.interp(levels, SHAPE_LEVELS, fitted.shape)

    below, above = LEVELS / chance, 1 - (1 - LEVELS) / chance
    return np.minimum(moved(below), 0) * (below < 1) + np.maximum(moved(above), 0) * (above > 0)
