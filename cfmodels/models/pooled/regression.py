"""For one horizon: where a price goes if it moves, how far off that may be, and the shape of the error.

Each of the three starts from a prior, which an edition gives, and leaves it as the project's evidence grows.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cfmodels.forecaster import LEVELS
from cfmodels.models.pooled.signals import CENTRE_NAMES, SPREAD_NAMES, View
from cfmodels.series import Floats

GROWTH = 0.55  # an error grows as this power of the number of changes
ROUNDS = 3
SHAPE_LEVELS = np.r_[0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99]
REGULAR_SPREAD = 0.1  # of a step that has always been the same


class Fit(NamedTuple):
    centre: Floats
    spread: Floats
    shape: Floats


class Penalties(NamedTuple):
    """The number of examples that each part of the prior counts as."""

    centre: Floats | float
    spread: float
    shape: float


PLAIN = Fit(
    np.zeros(len(CENTRE_NAMES)),
    np.zeros(len(SPREAD_NAMES)),
    np.sqrt(np.pi / 2) * np.array([NormalDist().inv_cdf(level) for level in SHAPE_LEVELS]),
)
"""A random walk with normal errors: the prior that rests on no data."""


def fit(view: View, changes: Floats, prior: Fit, penalties: Penalties) -> Fit:
    """From examples of one horizon in which the price moved."""
    if not len(changes):
        return prior
    rates = changes / (view.size * view.moves)
    typical = np.abs(rates).mean()
    centre = prior.centre
    for _ in range(ROUNDS):  # least absolute errors, by reweighting
        weights = 1 / np.maximum(np.abs(rates - view.centre @ centre), 0.2 * typical)
        centre = _ridge(
            view.centre, rates, weights / weights.mean(), prior.centre, penalties.centre * typical**2
        )

    errors = (rates - view.centre @ centre) * view.moves ** (1 - GROWTH)
    spread = prior.spread
    for _ in range(ROUNDS):  # a gamma regression of the absolute error, by Fisher scoring
        fitted = view.spread @ spread
        working = fitted + np.minimum(np.abs(errors) / np.exp(fitted), 5) - 1
        spread = _ridge(view.spread, working, np.ones(len(errors)), prior.spread, penalties.spread)

    shape = np.quantile(errors / np.exp(view.spread @ spread), SHAPE_LEVELS)
    shape -= np.interp(0.5, SHAPE_LEVELS, shape)
    trust = len(errors) / (len(errors) + penalties.shape)
    return Fit(centre, spread, trust * shape + (1 - trust) * prior.shape)


def _ridge(terms: Floats, target: Floats, weights: Floats, prior: Floats, penalty: Floats | float) -> Floats:
    weighted = terms.T * weights
    gram = weighted @ terms + penalty * np.eye(len(prior))
    return prior + np.linalg.solve(gram, weighted @ (target - terms @ prior))


def contributions(view: View, fits: Fit) -> Floats:
    """(place, horizon, term): what each term adds to the log change of a price that moves."""
    return view.centre * fits.centre * (view.size * view.moves * (1 - view.regularity))[..., None]


def predict(view: View, fits: Fit) -> Floats:
    """(place, horizon, level) quantiles of the log change, from fits that have a row for each horizon.

    They mix the chance of no change with that of a move. A step that never varies is taken again.
    """
    centre = contributions(view, fits).sum(axis=-1) + view.regularity * view.mean_move * view.moves
    scale = (1 - view.regularity) * np.exp((view.spread * fits.spread).sum(axis=-1))
    spread = (scale + view.regularity * REGULAR_SPREAD) * view.size * view.moves**GROWTH

    def moved(levels: Floats) -> Floats:
        errors = [np.interp(levels[:, row], SHAPE_LEVELS, shape) for row, shape in enumerate(fits.shape)]
        return centre[..., None] + spread[..., None] * np.stack(errors, axis=1)

    below, above = LEVELS / view.chance[..., None], 1 - (1 - LEVELS) / view.chance[..., None]
    return np.minimum(moved(below), 0) * (below < 1) + np.maximum(moved(above), 0) * (above > 0)
