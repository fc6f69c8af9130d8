"""Futures of the inputs, indicators and drivers that the driven members forecast from."""

from collections.abc import Mapping

import numpy as np

from cfmodels.forecaster import MEDIAN, Forecast, Request
from cfmodels.markets.own_quotes import own_quotes
from cfmodels.models.ranges import NORMAL_SCORES
from cfmodels.series import Floats, Series

TREND_MONTHS = 120
DAMPING = 0.99  # a month


def expect(request: Request, known: Mapping[str, Forecast]) -> dict[str, Forecast]:
    """A future for every related series, to the end of the longest forecast that needs it.

    Those given come first, then the `known` ones. A plain projection supplies or lengthens them.
    """
    return {
        name: lengthened(request.panel[name], request.expected.get(name) or known.get(name), steps)
        for name, steps in steps_needed(request).items()
    }


def steps_needed(request: Request) -> dict[str, int]:
    """For each related series. One that ends earlier than its target needs more than the horizon."""
    steps: dict[str, int] = {}
    for target in request.series:
        until = target.end + target.step * (target.steps(request.horizon) + 1)
        for other in (request.panel[name] for name in target.related if name in request.panel):
            needed = other.steps(max(until - other.end - other.step, request.horizon))
            steps[other.name] = max(steps.get(other.name, 0), needed)
    return steps


def lengthened(series: Series, start: Forecast | None, steps: int) -> Forecast:
    have = 0 if start is None else len(start.quantiles)
    if start is not None and have >= steps:
        return Forecast(start.quantiles[:steps])
    is_positive = np.nanmin(series.values) > 0 and (start is None or start.quantiles.min() > 0)
    values = np.log(series.recent) if is_positive else series.recent
    plain = _project(values, series.step, steps)
    if start is None:
        if own := own_quotes(series):
            centre, narrowing = own.on(plain[:, MEDIAN] - values[-1])
            plain = (values[-1] + centre)[:, None] + (plain - plain[:, [MEDIAN]]) * narrowing[:, None]
        return Forecast(np.exp(plain) if is_positive else plain)
    onward = plain[have:] - plain[have - 1]
    rest = start.quantiles[-1] * np.exp(onward) if is_positive else start.quantiles[-1] + onward
    return Forecast(np.vstack([start.quantiles, rest]))


def _project(values: Floats, step: int, steps: int) -> Floats:
    """The last value, or the last year where that has been closer, plus the trend that stands out."""
    values = values[-TREND_MONTHS // step - 1 :]
    year = 12 // step

    def miss(lag: int) -> float:
        changes = values[lag:] - values[:-lag]
        return float(np.abs(changes - changes.mean()).mean())

    lag = year if len(values) > 2 * year and miss(year) < miss(1) else 1
    changes = values[lag:] - values[:-lag] if len(values) > lag else np.zeros(1)
    signal, noise = changes.mean() ** 2, changes.var() * lag / len(changes)
    rate = changes.mean() * signal / (signal + noise) if signal else 0.0
    cycles = np.arange(steps) // lag
    trend = rate * np.cumsum(DAMPING ** (step * lag * np.arange(steps)))[cycles]
    centre = np.resize(values[-lag:], steps) + trend
    return centre[:, None] + changes.std() * np.sqrt(cycles + 1)[:, None] * NORMAL_SCORES
