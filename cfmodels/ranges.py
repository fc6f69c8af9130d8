"""A member's own range around its central path. The ensemble calibrates the published one."""

import numpy as np
from scipy.special import ndtri

from cfmodels.forecaster import LEVELS
from cfmodels.history import Floats

VOLATILITY_WINDOW = 60


def walk_spread(values: Floats, steps: int) -> Floats:
    """The standard deviation, in logs, of a random walk with the series' recent changes."""
    changes = np.diff(np.log(values[-VOLATILITY_WINDOW - 1 :]))
    return np.sqrt(np.nanmean(changes**2) * np.arange(1, steps + 1))


def lognormal_quantiles(log_centre: Floats, spread: Floats) -> Floats:
    return np.exp(log_centre[:, None] + spread[:, None] * ndtri(LEVELS))
