"""Who gets how much say: stacking on past errors, pooled over series and shrunk towards a fixed prior."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfmodels.registry import member
from cfmodels.series import Floats

KNOTS = np.array([1, 6, 24])  # months ahead at which weights and calibration are learned
ANCHOR = "pooled"  # its range is the one that is calibrated and published
PROJECT_PULL = 20.0  # the prior counts as this many independent errors
SERIES_PULL = 20.0  # and the project's weights as this many of a series' own
FLOOR = 1e-4  # keeps a share for a member that is left alone when the others fail
STRAY = 1.5  # a member this many half-ranges from the consensus has its weight halved
ITERATIONS = 25


def prior(models: Sequence[str]) -> Floats:
    weights = np.array([member(model).prior_weight for model in models])
    return weights / weights.sum()


def knot_shares(months_ahead: NDArray[Any]) -> Floats:
    """(horizon, knot): how each horizon interpolates between the knots."""
    return np.column_stack(
        [np.interp(np.log(months_ahead), np.log(KNOTS), row) for row in np.eye(len(KNOTS))]
    )


def shares(weights: Floats, centres: Floats, anchor: Floats, models: Sequence[str]) -> Floats:
    """The weights in force, over the last axis: none for an absent member, and little for a wild one.

    `anchor` ends in the p10, p50 and p90 of the member whose range is published.
    """
    reach = STRAY * (anchor[..., 2] - anchor[..., 0])[..., None] / 2 + 1e-9
    trust = 1 / (1 + ((centres - anchor[..., 1, None]) / reach) ** 4)
    if ANCHOR in models:
        # Only the pooled member knows that a price may stand still. Averaging would move it off that price.
        trust = np.where((centres[..., [models.index(ANCHOR)]] == 0) & (centres != 0), 0, trust)
    found = np.nan_to_num(np.maximum(weights, FLOOR) * trust)
    return found / np.maximum(found.sum(axis=-1, keepdims=True), 1e-300)


def mix(weights: Floats, centres: Floats) -> Floats:
    """The log of the weighted mean of the members' prices."""
    with np.errstate(divide="ignore"):
        mean = np.log1p(np.sum(weights * np.expm1(np.nan_to_num(centres).clip(-30, 30)), axis=-1))
    return np.where(weights.any(axis=-1), mean, np.nan)


def stack(products: Floats, start: Floats, pull: float) -> Floats:
    """Minimise `w' products w + pull * sum((w - start)^2)` over weights that are positive and sum to 1."""
    count = start.shape[-1]
    centring = np.eye(count) - 1 / count
    curvature = np.trace(centring @ products, axis1=-2, axis2=-1)[..., None] + pull
    weights = ahead = np.broadcast_to(start, products.shape[:-1])
    for turn in range(ITERATIONS):  # projected gradient with Nesterov's momentum
        slope = (products @ ahead[..., None])[..., 0] + pull * (ahead - start)
        weights, before = _onto_simplex(ahead - slope / curvature), weights
        ahead = weights + turn / (turn + 3) * (weights - before)
    return weights


def _onto_simplex(points: Floats) -> Floats:
    excess = np.cumsum(-np.sort(-points), axis=-1) - 1
    return np.maximum(points - (excess / np.arange(1, points.shape[-1] + 1)).max(axis=-1, keepdims=True), 0)
