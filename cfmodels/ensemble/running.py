"""Calling a member so that whatever it does wrong costs only its own forecasts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from cfmodels import markets
from cfmodels.ensemble.cache import cached_forecasts, cached_training
from cfmodels.forecaster import LEVELS, Forecast, Forecasts, Learned, Request, Skip, Training, attempt
from cfmodels.registry import chosen, in_order, load, member
from cfmodels.series import Panel

YARDSTICK = "last_price"


def assignments(panel: Panel, names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The series that each member runs on. The last price runs on all, as yardstick and as fallback."""
    served: dict[str, list[str]] = {}
    for name in names:
        for model in {YARDSTICK, *chosen(panel[name])}:
            served.setdefault(model, []).append(name)
    return {model: tuple(served[model]) for model in in_order(served)}


def with_related(panel: Panel, names: Iterable[str]) -> tuple[str, ...]:
    """The names, and the targets whose forecasts they need as inputs."""
    wanted = set(names)
    wanted |= {other for name in wanted for other in panel[name].related}
    return tuple(name for name, series in panel.items() if name in wanted and series.is_target)


def train_member(model: str, request: Request, kept: Training | None = None) -> Training:
    """An entry for each name that the member applies to. The shared part of `kept` is not learned again."""
    shared = kept.shared if kept and (kept.shared.settings or kept.shared.arrays) else None
    request = replace(request, panel=markets.for_members(request.panel), expected={}, wants_details=False)
    return cached_training(model, request, shared, partial(_train, model, request, shared))


def forecast_member(model: str, request: Request, training: Training, *, keep: bool = False) -> Forecasts:
    """A checked forecast, or the reason for none, for each name that the member was trained on.

    Every member's every forecast passes through here. It is cached if `keep` says that it will be asked for
    again, or if the panel has daily quotes, since tomorrow's will ask for the same months' forecasts.
    The quotes are applied after the cache, to all but the yardstick.
    """
    monthly = replace(request, panel=markets.for_members(request.panel))
    forecast = partial(_forecast, model, monthly, training)
    is_driven = bool(member(model).driven_by)  # its inputs' forecasts change with each day's quotes
    is_kept = keep or (not is_driven and any(series.quotes for series in request.panel.values()))
    found = cached_forecasts(model, monthly, training, forecast) if is_kept else forecast()
    return found if model == YARDSTICK else markets.adjust(request.panel, found, own_only=is_driven)


def _train(model: str, request: Request, shared: Learned | None) -> Training:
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


def _forecast(model: str, request: Request, training: Training) -> Forecasts:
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
