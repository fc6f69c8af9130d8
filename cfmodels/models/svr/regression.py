"""A fitted regression as plain arrays, and how it answers for drivers that have outgrown its training."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from cfmodels.series import Bools, Floats

Arrays = Mapping[str, NDArray[np.float64]]

MARGIN = 0.5  # of a driver's training range; further out the kernel would fade to its intercept


def to_units(levels: Floats, is_logged: Bools) -> Floats:
    return np.exp(levels, where=is_logged, out=levels.copy())


def kernel_sum(arrays: Arrays, x: Floats) -> Floats:
    support = arrays["support"]
    distance = (x**2).sum(axis=-1, keepdims=True) - 2 * x @ support.T + (support**2).sum(axis=-1)
    return np.exp(-arrays["gamma"] * distance) @ arrays["coefficients"] + arrays["intercept"]


def growth_path(levels: Floats, log_target: Floats) -> dict[str, Floats]:
    """The line along which the drivers and the target have lately moved together, in logs.

    It is the first component of partial least squares. `position` turns drivers into a place on it, counted
    in the target's log, and `direction` is how far each driver moves for one unit of that.
    """
    count = len(levels)
    recency = 0.5 ** (np.arange(count)[::-1] / (count / 4))
    recency /= recency.sum()
    drivers, target = levels - recency @ levels, log_target - recency @ log_target
    position = (recency * target) @ drivers / (recency @ drivers**2).clip(1e-18)
    place = drivers @ position
    position *= (recency * place) @ target / max(recency @ place**2, 1e-18)
    place = drivers @ position
    return {
        "position": position,
        "direction": (recency * place) @ drivers / max(recency @ place**2, 1e-18),
        "travelled": np.array([(levels @ position).min(), (levels @ position).max()]),
    }


def log_level(arrays: Arrays, levels: Floats, is_logged: Bools) -> Floats:
    """The log of the target for each row of drivers.

    An RBF kernel cannot extrapolate. Drivers beyond either end of the growth path slide back along it, the
    regression answers for their mix there, and the growth that was taken off is put back.
    """
    place = levels @ arrays["position"]
    beyond = place - place.clip(*arrays["travelled"])
    drivers = to_units(levels - beyond[..., None] * arrays["direction"], is_logged)
    low, span = arrays["low"], arrays["span"]
    scaled = kernel_sum(arrays, ((drivers - low[:-1]) / span[:-1]).clip(-MARGIN, 1 + MARGIN))
    return np.log((low[-1] + span[-1] * scaled).clip(low[-1] / 2)) + beyond
