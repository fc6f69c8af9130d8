"""A forecast's yearly rate is kept between the lowest and the highest that the price itself has had.

What was learned from the corpus would flatten a steep rise, or a fall, that has held for many years.
"""

import numpy as np
from numpy.typing import NDArray

from cfmodels.forecaster import MEDIAN
from cfmodels.models.pooled.table import Places, Table, lagged
from cfmodels.series import Floats

YEARS = 10
LEAST_YEARS = 3  # of changes on a year before; a shorter run is as often a boom that is about to end


def whole_years(steps: int, step: int) -> NDArray[np.int64]:
    """The horizons, in periods, carried on to the end of their last year."""
    return np.arange(1, steps + -steps % (12 // step) + 1)


def bounded(table: Table, at: Places, changes: Floats) -> Floats:
    """`changes` is (place, horizon, level) in logs, over `whole_years`. Whole ranges are shifted."""
    per_year = 12 // table.step
    rows = at[0][:, None] - np.arange(YEARS * per_year)
    past = (table.levels - lagged(table.levels, per_year))[rows.clip(0), at[1][:, None]]
    counts = np.count_nonzero(~np.isnan(past), axis=1)
    is_known = counts >= max(LEAST_YEARS * per_year, YEARS)
    years, median = np.arange(1, changes.shape[1] + 1) / per_year, changes[..., MEDIAN]
    lowest, highest = (extreme.reduce(past, axis=1)[:, None] * years for extreme in (np.fmin, np.fmax))
    # Only whole years are free of the season. The periods between take their neighbours' shifts.
    ends = slice(per_year - 1, None, per_year)
    shifts = np.where(is_known[:, None], median.clip(lowest, highest) - median, 0)[:, ends]
    shares = np.maximum(1 - np.abs(years - years[ends, None]), 0)
    return changes + (shifts @ shares * (median != 0))[..., None]
