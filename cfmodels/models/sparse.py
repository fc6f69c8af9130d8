"""A price that lacks many of its months, forecast from its real quotes alone.

The members would read filled months as smooth real moves, and see momentum and calm that are not there.
Even the quotes' own trend, however much it is shrunk, forecasts worse than a usual rate of inflation.
"""

import numpy as np

from cfmodels.following.evidence import SPARSE
from cfmodels.forecaster import Forecast
from cfmodels.models.ranges import USUAL_WEIGHT, VOLATILITY_WINDOW, known_changes, lognormal_quantiles
from cfmodels.series import Series

MODEL = "drift"  # the member that gives this forecast
REASON = "too few quotes for the models, so it rises 2.4% a year: name an index with `follows`"
RECENT_MONTHS, UNBROKEN_MONTHS = 36, 12
FEWEST_PERIODS = 4
USUAL_CHANGE = 0.025  # a month's, in logs
WIDENING = 0.55  # the power of time; above a random walk's, since the trend is unknown too


def lacks_months(series: Series) -> bool:
    """Whether a monthly price lacks many recent months."""
    is_quoted = ~np.isnan(series.actuals[-RECENT_MONTHS:])
    return series.step == 1 and bool(is_quoted.mean() < SPARSE) and not is_quoted[-UNBROKEN_MONTHS:].all()


def is_sparse(series: Series) -> bool:
    """Whether a price lacks many months, has moved, and has no inputs or drivers to forecast it from."""
    if series.inputs or series.drivers or not lacks_months(series):
        return False
    return bool(np.nanmin(series.actuals) < np.nanmax(series.actuals))


def is_too_short(series: Series) -> bool:
    """Whether a price has a single value, or has moved in fewer periods than the members need."""
    count = len(series.values)
    return count == 1 or (
        count < FEWEST_PERIODS and bool(np.nanmin(series.values) < np.nanmax(series.values))
    )


def from_quotes(series: Series, horizon: int, rate: float) -> Forecast:
    """`rate` is the log change of a month."""
    changes, gaps = known_changes(series.actuals, VOLATILITY_WINDOW)
    variance = (np.sum(changes**2 / (gaps * series.step)) + USUAL_WEIGHT * USUAL_CHANGE**2) / (
        len(changes) + USUAL_WEIGHT
    )
    months = series.step * np.arange(1.0, series.steps(horizon) + 1)
    spread = np.sqrt(variance) * months**WIDENING
    return Forecast(series.values[-1] * lognormal_quantiles(rate * months, spread))
