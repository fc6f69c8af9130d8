"""Grey relational analysis: how closely each driver's curve follows the target's."""

import numpy as np

from cfmodels.series import Floats

RESOLUTION = 0.5
MIN_GRADE = 0.65


def grey_grades(drivers: Floats, target: Floats) -> Floats:
    """A grade between 1/3 and 1 for each column, after dividing every series by its mean.

    A driver that is not always positive has no useful mean, so it is first laid over the target's range.
    """
    laid_over = target.min() + np.ptp(target) * (drivers - drivers.min(axis=0)) / np.ptp(drivers, axis=0)
    drivers = np.where(drivers.min(axis=0) > 0, drivers, laid_over)
    distance = np.abs(drivers / drivers.mean(axis=0) - target[:, None] / target.mean())
    allowance = RESOLUTION * distance.max() + 1e-12
    return np.mean((distance.min() + allowance) / (distance + allowance), axis=0)
