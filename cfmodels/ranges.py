"""A member's own range around its central path. The ensemble calibrates the published one."""

from statistics import NormalDist

import numpy as np

from cfmodels.forecaster import LEVELS
from cfmodels.history import Floats

VOLATILITY_WINDOW = 60
NORMAL_SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])


def known_changes(values: Floats, count: int) -> tuple[Floats, Floats]:
    """The last log changes from one known value to the next, and the periods that each took."""
    known = np.flatnonzero(~np.isnan(values))[-count - 1 :]
    return np.diff(np.log(values[known])), np.diff(known).astype(float)


def walk_spread(values: Floats, steps: int) -> Floats:
    """The standard deviation, in logs, of a random walk with the series' recent changes."""
    changes, periods = known_changes(values, VOLATILITY_WINDOW)
    return np.sqrt(np.mean(changes**2 / periods) * np.arange(1, steps + 1))


def lognormal_quantiles(log_centre: Floats, spread: Floats) -> Floats:
    return np.exp(log_centre[:, None] + spread[:, None] * NORMAL_SCORES)
