"""Members' ranges around their central paths. The ensemble calibrates the published one."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from cfmodels.forecaster import LEVELS, MEDIAN
from cfmodels.series import Floats, Series

VOLATILITY_WINDOW = 60
USUAL_CHANGE, USUAL_WEIGHT = 0.02, 2  # a month's, in logs, and the number of changes that it counts as
LEAST_SPREAD = 0.001  # in logs, a month ahead: no price is certain
LARGEST_CHANGE = 5.0  # in logs; keeps a wild history from overflowing
NORMAL_SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])


def known_changes(values: Floats, count: int) -> tuple[Floats, Floats]:
    """The last log changes from one known value to the next, and the periods that each took."""
    known = np.flatnonzero(~np.isnan(values))[-count - 1 :]
    return np.diff(np.log(values[known])), np.diff(known).astype(float)


def walk_spread(values: Floats, steps: int, step: int = 1) -> Floats:
    """The standard deviation, in logs, of a random walk with the series' recent changes.

    A few quiet periods do not prove that a price cannot move, so a usual change is counted in.
    """
    changes, periods = known_changes(values, VOLATILITY_WINDOW)
    squares = np.sum(changes**2 / periods) + USUAL_WEIGHT * step * USUAL_CHANGE**2
    return np.sqrt(squares / (len(changes) + USUAL_WEIGHT) * np.arange(1, steps + 1))


def lognormal_quantiles(log_centre: Floats, spread: Floats) -> Floats:
    return np.exp(log_centre[:, None] + spread[:, None] * NORMAL_SCORES)


def to_prices(series: Series, changes: Floats) -> Floats:
    """From (period, level) log changes. No range is narrower than a slow random walk's."""
    least = (
        LEAST_SPREAD * np.sqrt(series.step * np.arange(1, len(changes) + 1))[:, None] * np.abs(NORMAL_SCORES)
    )
    changes = changes.clip(-LARGEST_CHANGE, LARGEST_CHANGE)
    median = changes[:, [MEDIAN]]
    return series.values[-1] * np.exp(
        median + np.sign(LEVELS - 0.5) * np.maximum(np.abs(changes - median), least)
    )


def interpolation(horizons: ArrayLike, knots: Sequence[int]) -> Floats:
    """(horizon, knot): the share that each knot has in each horizon, on a log scale."""
    return np.column_stack([np.interp(np.log(horizons), np.log(knots), row) for row in np.eye(len(knots))])
