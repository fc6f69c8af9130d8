"""Joint futures: a Gaussian copula over months and series, laid on the published quantiles.

Series move together as their past changes did. A path persists from month to month as fractional Brownian
motion does, at the rate at which the series' published range widens.
"""

import zlib
from collections.abc import Mapping
from functools import cache
from statistics import NormalDist

import numpy as np

from cfmodels.forecaster import Forecast
from cfmodels.models.ranges import NORMAL_SCORES
from cfmodels.series import Floats, Panel, Series

HISTORY_MONTHS = 180
CHANGE_MONTHS = 6  # costs pass from one material to another over months, which monthly changes would miss
UNRELATED_MONTHS = 12  # shrinks the correlations of a short history
HURST_LIMITS = (0.5, 0.9)
MONTH_SEED, SERIES_SEED = 1, 2


def simulate(panel: Panel, published: Mapping[str, Forecast], count: int) -> dict[str, Floats]:
    """(path, period) prices for each series. A calendar month has the same shocks in every series."""
    if not published:
        return {}
    newest = max(panel[name].end + panel[name].step - 1 for name in published)

    @cache
    def common_shocks(month: int) -> Floats:
        return np.random.default_rng([MONTH_SEED, month % 2**32]).standard_normal((count, HISTORY_MONTHS))

    scores = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
    paths = {}
    for name, forecast in published.items():
        series, steps = panel[name], len(forecast.quantiles)
        loadings = _loadings(series, newest)
        months = range(series.end + series.step, series.end + series.step * (steps + 1))
        common = np.array([common_shocks(month) @ loadings for month in months])
        own = np.random.default_rng([SERIES_SEED, zlib.crc32(name.encode())]).standard_normal(common.shape)
        shocks = (common + np.sqrt(1 - loadings @ loadings) * own).reshape(steps, series.step, count)
        latent = _memory(_hurst(forecast), steps) @ shocks.sum(axis=1)
        values = np.empty((steps, count))
        np.put_along_axis(values, latent.argsort(axis=1), _prices(forecast.quantiles, scores), axis=1)
        paths[name] = values.T
    return paths


def _loadings(series: Series, newest: int) -> Floats:
    """Its past changes, scaled so that the product of two series' loadings is their correlation."""
    months = np.arange(newest - HISTORY_MONTHS - CHANGE_MONTHS + 1, newest + 1)
    is_known = ~np.isnan(series.values)
    ends = series.months[is_known] + series.step - 1
    levels = np.interp(months, ends, np.log(series.values[is_known]), left=np.nan, right=np.nan)
    changes = levels[CHANGE_MONTHS:] - levels[:-CHANGE_MONTHS]
    known = int(np.count_nonzero(~np.isnan(changes)))
    changes = np.nan_to_num(changes - np.nansum(changes) / max(known, 1))
    size = np.linalg.norm(changes)
    return changes / size * np.sqrt(known / (known + UNRELATED_MONTHS)) if size > 1e-9 else 0 * changes


def _hurst(forecast: Forecast) -> float:
    widths = np.log(forecast.quantiles[:, -2] / forecast.quantiles[:, 1])
    periods = np.flatnonzero(widths > 0)
    if len(periods) < 2:
        return HURST_LIMITS[0]
    slope = np.polyfit(np.log(periods + 1), np.log(widths[periods]), 1)[0]
    return round(float(np.clip(slope, *HURST_LIMITS)), 2)


@cache
def _memory(hurst: float, steps: int) -> Floats:
    """Turns independent shocks into the levels of a fractional Brownian motion."""
    times = np.arange(1.0, steps + 1)
    variances = times ** (2 * hurst)
    return np.linalg.cholesky(
        (variances[:, None] + variances - np.abs(times[:, None] - times) ** (2 * hurst)) / 2
    )


def _prices(quantiles: Floats, scores: Floats) -> Floats:
    """(period, rank): log prices are straight in the normal score between quantiles, and beyond the last."""
    lower = np.clip(np.searchsorted(NORMAL_SCORES, scores) - 1, 0, len(NORMAL_SCORES) - 2)
    along = (scores - NORMAL_SCORES[lower]) / np.diff(NORMAL_SCORES)[lower]
    return quantiles[:, lower] * (quantiles[:, lower + 1] / quantiles[:, lower]) ** along
