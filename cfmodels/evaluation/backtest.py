"""Forecast from past origins as a live run would have, and set the actuals beside the forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from cfmodels import ensemble
from cfmodels.ensemble.combination import expected_inputs
from cfmodels.ensemble.running import YARDSTICK, forecast_member, train_member, with_related
from cfmodels.evaluation.walk_forward import WalkForward, as_of
from cfmodels.forecaster import LEVELS, QUANTILES, Forecast, Forecasts, Request, Skip, Trainings
from cfmodels.plan import LONGEST_SILENCE, Plan
from cfmodels.registry import ENSEMBLE, member
from cfmodels.series import Floats, Origin, Panel, Series

TRAINING_MONTHS = 12
DEFAULT_COUNT = 12
DEFAULT_SPACING = {1: 5, 3: 9, 12: 12}
COLUMNS = ["origin", "horizon", "period", *QUANTILES, "actual", "last_price"]


def backtest(
    request: Request, model: str, origins: Sequence[Origin], *, given_inputs: bool = False
) -> pd.DataFrame:
    """A row for each series, origin and horizon. `attrs["skipped"]` says why a series missed an origin.

    Today's panel gives the actuals, and any given inputs. Models see only `request.past`.
    """
    names: list[str] = []
    rows = [np.empty((0, len(COLUMNS)))]
    skipped = {}
    # The ensemble learns its weights from every price, as it does in a live run, whichever are asked for.
    targets = tuple(name for name, series in request.panel.items() if series.is_target)
    walked = replace(request, names=targets) if model == ENSEMBLE else request
    for origin, then, forecasts in walk(walked, model, origins, given_inputs=given_inputs):
        for today in (series for series in request.series if series.step == origin.step):
            absent = "does not apply" if today.name in then.names else "had no recent value at an origin"
            result = forecasts.get(today.name, Skip(absent))
            if isinstance(result, Skip):
                skipped[today.name] = result.reason
            else:
                rows.append(_rows(origin, then.panel[today.name], today, result, request.horizon))
                names += [today.name] * len(rows[-1])
    frame = pd.DataFrame(np.vstack(rows), columns=COLUMNS).astype(dict.fromkeys(COLUMNS[:3], int))
    frame.insert(0, "series", pd.Series(names, dtype="str"))
    frame = frame.sort_values(["series", "origin", "horizon"], ignore_index=True)
    frame.attrs["skipped"] = skipped
    return frame


def default_origins(request: Request) -> list[Origin]:
    """For each frequency, up to 12 origins in the newer half of the history, with actuals after them."""
    origins = []
    for step in sorted({series.step for series in request.series}):
        start = min(series.start for series in request.series if series.step == step)
        end = max(series.end for series in request.series if series.step == step)
        half = (end - start) // step // 2 * step
        newest = end - max(step, min(12, request.horizon, half // 2) // step * step)
        spacing = DEFAULT_SPACING[step] if half >= 3 * DEFAULT_SPACING[step] else step
        months = range(newest, max(end - half, start + step) - 1, -spacing)[:DEFAULT_COUNT]
        origins += [Origin(step, month) for month in reversed(months)]
    return origins


def walk(
    request: Request, model: str, origins: Sequence[Origin], *, given_inputs: bool = False
) -> Iterator[tuple[Origin, Request, Forecasts]]:
    """Each origin in turn, with the request as it stood then and the model's forecasts for it."""
    walker = WalkForward(partial(_train, model), partial(_forecast, model), _is_due)
    for origin in sorted(set(origins)):
        then = as_of(request, origin)
        plan = _plan(model, then.panel)
        asked = plan.request(then)
        # Horizons count from the origin, so a series that had ended before it needs more periods.
        lag = max((origin.month - series.end for series in asked.series), default=0)
        asked = replace(asked, horizon=request.horizon + min(max(lag, 0), LONGEST_SILENCE))
        if given_inputs:
            asked = replace(asked, expected=_true_futures(asked, request.panel))
        forecasts = walker.step(origin, asked)
        until = origin.month + origin.step * -(-request.horizon // origin.step)
        yield origin, then, forecasts | plan.complete(forecasts, then.names, until)


def _plan(model: str, panel: Panel) -> Plan:
    """A single member forecasts each price of a family for itself, and a tied price through its index.

    The last price stays the last quote, and a driven member has the price's own inputs to go by.
    """
    if model == ENSEMBLE:
        return Plan.of(panel)
    return Plan(panel, {} if model == YARDSTICK or member(model).driven_by else Plan.of(panel).ties, {})


def _is_due(trained_at: Origin, origin: Origin) -> bool:
    return trained_at.step != origin.step or origin.month - trained_at.month >= TRAINING_MONTHS


def _train(model: str, request: Request, kept: Trainings) -> Trainings:
    if model == ENSEMBLE:
        return ensemble.train(replace(request, names=with_related(request.panel, request.names)), kept)
    own = {model: train_member(model, request, kept.get(model))}
    if not member(model).driven_by:
        return own
    # A driven member needs the ensemble's forecasts of the inputs that are not given.
    inputs = {name for series in request.series for name in series.related} - set(request.expected)
    names = with_related(request.panel, inputs & set(request.panel))
    return {**ensemble.train(replace(request, names=names), kept), **own}


def _forecast(model: str, request: Request, trainings: Trainings) -> Forecasts:
    if model == ENSEMBLE:
        return ensemble.forecast(request, trainings).published
    if member(model).driven_by:
        request = replace(request, expected=expected_inputs(request, trainings))
    return forecast_member(model, request, trainings[model])


def _true_futures(then: Request, today: Panel) -> dict[str, Forecast]:
    true = {}
    for name in {name for series in then.series for name in series.related} & set(then.panel) & set(today):
        later = pd.Series(today[name].values[today[name].months > then.panel[name].end])
        if len(later):
            values = later.interpolate(limit_direction="both").to_numpy()
            true[name] = Forecast(np.repeat(values[:, None], len(LEVELS), axis=1))
    return true


def _rows(origin: Origin, then: Series, today: Series, forecast: Forecast, horizon: int) -> Floats:
    ahead = np.arange(1, then.steps(horizon) + 1)
    periods = origin.month + origin.step * ahead
    quantiles = forecast.quantiles[(periods - then.end) // origin.step - 1]
    positions = (periods - today.start) // origin.step
    is_known = (positions >= 0) & (positions < len(today.values))
    actual = np.where(is_known, today.actuals.take(positions, mode="clip"), np.nan)
    ones = np.ones(len(ahead))
    return np.column_stack([origin.month * ones, ahead, periods, quantiles, actual, then.values[-1] * ones])
