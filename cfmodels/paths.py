"""Joint futures: a Gaussian copula over months and series, laid on the published quantiles.

Series move together as their past changes did. A path persists from month to month as fractional Brownian
motion does, at the rate at which the series' published range widens.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, reduce
from itertools import groupby
from statistics import NormalDist

import numpy as np

from cfmodels.forecaster import Forecast
from cfmodels.models.ranges import NORMAL_SCORES
from cfmodels.peers import find_leaders
from cfmodels.series import Floats, Month, Panel, Series

HISTORY_MONTHS = 180
CHANGE_MONTHS = 6  # costs pass from one material to another over months, which monthly changes would miss
MARKET_SHARE = 0.1  # of every price's variance: inflation surprises all prices, more than a calm past shows
MARKET_MONTHS = 4  # what a short history cannot tell is taken to move with the market too
SAME = 0.95  # a price that is this close to its leader takes its leader's futures, rank for rank
HURST_LIMITS = (0.5, 0.9)
SEED = 1
BATCH = 100  # series whose shocks are drawn at a time


def simulate(
    panel: Panel, published: Mapping[str, Forecast], count: int, only: Collection[str] | None = None
) -> dict[str, Floats]:
    """(path, period) prices for each series, or `only` some. A calendar month has the same shocks in all."""
    if not (wanted := [name for name in published if only is None or name in only]):
        return {}
    newest = max(panel[name].end + panel[name].step - 1 for name in published)
    loadings = {name: _loadings(panel[name], newest) for name in published}
    hursts = {name: _hurst(forecast) for name, forecast in published.items()}
    for name, (leader, correlation) in find_leaders(panel[name] for name in published).items():
        if correlation >= SAME:
            loadings[name], hursts[name] = loadings[leader], hursts[leader]
        else:
            loadings[name] = _drawn_towards(loadings[name], loadings[leader], correlation)

    def months_of(name: str) -> tuple[Month, int, int]:
        return panel[name].end + panel[name].step, len(published[name].quantiles), panel[name].step

    @cache
    def factors_of(month: Month) -> Floats:
        """(path, factor): independent shocks, one for each month of history and one for the market."""
        return np.random.default_rng([SEED, month % 2**32]).standard_normal((count, HISTORY_MONTHS + 1))

    paths = {}
    for (first, steps, step), group in groupby(sorted(wanted, key=months_of), months_of):
        months = first + np.arange(steps * step).reshape(steps, step)
        factors = [reduce(np.add, map(factors_of, period)) for period in months.tolist()]
        names = list(group)
        for batch in (names[start : start + BATCH] for start in range(0, len(names), BATCH)):
            own = np.array([loadings[name] for name in batch])
            for name, shocks in zip(batch, np.stack([own @ part.T for part in factors], axis=1), strict=True):
                paths[name] = laid_on(published[name].quantiles, _memory(hursts[name], steps) @ shocks)
    return {name: paths[name] for name in wanted}


def laid_on(quantiles: Floats, latent: Floats) -> Floats:
    """(path, period) prices with these quantiles, ordered in each period as (period, path) `latent` is."""
    values = np.empty(latent.shape)
    np.put_along_axis(values, latent.argsort(axis=1), _prices(quantiles, _scores(latent.shape[1])), axis=1)
    return values.T


def correlations(prices: Sequence[Series]) -> Floats:
    newest = max(series.end + series.step - 1 for series in prices)
    loadings = np.array([_loadings(series, newest) for series in prices])
    return loadings @ loadings.T


@cache
def _scores(count: int) -> Floats:
    return np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])


def _loadings(series: Series, newest: Month) -> Floats:
    """A vector of length 1, so that the product of two series' loadings is their correlation."""
    months = np.arange(newest - HISTORY_MONTHS - CHANGE_MONTHS + 1, newest + 1)
    is_known = ~np.isnan(series.values)
    ends = series.months[is_known] + series.step - 1
    levels = np.interp(months, ends, np.log(series.values[is_known]), left=np.nan, right=np.nan)
    changes = levels[CHANGE_MONTHS:] - levels[:-CHANGE_MONTHS]
    known = int(np.count_nonzero(~np.isnan(changes)))
    changes = np.nan_to_num(changes - np.nansum(changes) / max(known, 1))
    size = np.linalg.norm(changes)
    own = (1 - MARKET_SHARE) * known / (known + MARKET_MONTHS) if size > 1e-9 else 0.0
    return np.append(np.sqrt(own) * changes / max(size, 1e-9), np.sqrt(1 - own))


def _drawn_towards(own: Floats, leader: Floats, correlation: float) -> Floats:
    """Loadings with at least this correlation to the leader's, which a shorter history would understate."""
    if own @ leader >= correlation:
        return own
    apart = own - (own @ leader) * leader
    return correlation * leader + np.sqrt(1 - correlation**2) * apart / np.linalg.norm(apart)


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
