"""A member's own range around its central path. The ensemble calibrates the published one."""

from statistics import NormalDist

import numpy as np

from cfmodels.forecaster import LEVELS
from cfmodels.series import Floats

VOLATILITY_WINDOW = 60
USUAL_CHANGE, USUAL_WEIGHT = 0.02, 2  # a month's, in logs, and the number of changes that it counts as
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
