"""Calling a member so that whatever it does wrong costs only its own forecasts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from cfmodels.forecaster import LEVELS, Forecast, Learned, Request, Skip, Training, attempt
from cfmodels.registry import chosen, load
from cfmodels.series import Panel

Trainings = Mapping[str, Training]
"""By member's name, and `ensemble` for the weights, the calibration and the track record."""
Forecasts = dict[str, Forecast | Skip]

YARDSTICK = "last_price"


def served(model: str, panel: Panel, names: Iterable[str]) -> tuple[str, ...]:
    """The series that a member runs on. The last price runs on all, as yardstick and as fallback."""
    return tuple(name for name in names if model == YARDSTICK or model in chosen(panel[name]))


def with_related(panel: Panel, names: Iterable[str]) -> tuple[str, ...]:
    """The names, and the targets whose forecasts they need as inputs."""
    wanted = set(names)
    wanted |= {other for name in wanted for other in panel[name].related}
    return tuple(name for name, series in panel.items() if name in wanted and series.is_target)


def train_member(model: str, request: Request, shared: Learned | None = None) -> Training:
    """An entry for each name that the member applies to."""

    def train() -> Training:
        names = tuple(series.name for series in request.series if load(model).applies(series))
        if not names:
            return Training(shared=shared or Learned())
        training = load(model).train(replace(request, names=names), shared)
        return Training({name: training.by_series[name] for name in names}, training.shared)

    result = attempt(train, ())
    if isinstance(result, Skip):
        return Training(dict.fromkeys(request.names, result), shared or Learned())
    return result


def forecast_member(model: str, request: Request, training: Training) -> Forecasts:
    """A checked forecast, or the reason for none, for each name that the member was trained on."""
    parts = {name: training.by_series[name] for name in request.names if name in training.by_series}
    names = tuple(name for name, part in parts.items() if isinstance(part, Learned))
    found = (
        attempt(lambda: load(model).forecast(replace(request, names=names), training), ()) if names else {}
    )
    results: Forecasts = {}
    for name, part in parts.items():
        result = part if isinstance(part, Skip) else found if isinstance(found, Skip) else found.get(name)
        results[name] = _checked(result, request.panel[name].steps(request.horizon))
    return results


def _checked(result: Forecast | Skip | None, steps: int) -> Forecast | Skip:
    if isinstance(result, Skip):
        return result
    if result is None or np.shape(result.quantiles) != (steps, len(LEVELS)):
        fault = "is incomplete"
    elif not np.isfinite(result.quantiles).all():
        fault = "is not finite"
    elif (result.quantiles <= 0).any():
        fault = "is not positive"
    elif (np.diff(result.quantiles) < -1e-9 * result.quantiles[:, 1:]).any():
        fault = "has quantiles out of order"
    else:
        return result
    return Skip(f"failed: its forecast {fault}", is_failure=True)


def usable(forecasts: Mapping[str, Forecast | Skip]) -> dict[str, Forecast]:
    return {name: result for name, result in forecasts.items() if isinstance(result, Forecast)}
