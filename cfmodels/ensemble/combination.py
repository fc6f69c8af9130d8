"""Run the members on the newest data and combine their forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from cfmodels.ensemble.expected import expect, steps_needed
from cfmodels.ensemble.record import prediction_details
from cfmodels.ensemble.running import YARDSTICK, assignments, forecast_member, usable
from cfmodels.ensemble.weights import ANCHOR, KNOTS, RANGE_MEMBERS, Combination, combine
from cfmodels.forecaster import Forecast, Forecasts, Learned, Request, Skip, Training, Trainings
from cfmodels.models import sparse
from cfmodels.models.ranges import interpolation, to_prices
from cfmodels.registry import ENSEMBLE, chosen, member
from cfmodels.series import Floats, Series

NO_RECORD = "too short for a track record: uses the project's weights"
LONGEST = 84  # months; an input that needs more is carried on by a plain projection


@dataclass(frozen=True, eq=False)
class EnsembleForecast:
    published: Forecasts
    members: dict[str, Forecasts]  # by model, then series
    weights: dict[str, dict[str, Floats]]  # by series, then model: a weight a period
    fallbacks: dict[str, str]  # why a series did not get the learned combination


def forecast(request: Request, trainings: Trainings) -> EnsembleForecast:
    """The driven members go last, on the others' combined forecasts of their inputs."""
    members = _run_members(request, trainings, driven=False)
    served = assignments(request.panel, request.names)
    if targets := {name for model, names in served.items() if member(model).driven_by for name in names}:
        expected = expected_inputs(replace(request, names=tuple(sorted(targets))), trainings)
        members |= _run_members(replace(request, expected=expected), trainings, driven=True)
    for model, found in members.items():
        for name, result in usable(found).items():
            # Members that give an account of themselves show how they did in validation too.
            if result.details and isinstance(learned := trainings[ENSEMBLE].by_series.get(name), Learned):
                predicted = prediction_details(request.panel[name], learned, model)
                found[name] = replace(result, details=[*result.details, *predicted])
    return _combine_all(request, trainings[ENSEMBLE], members)


def expected_inputs(request: Request, trainings: Trainings) -> dict[str, Forecast]:
    """What the driven members are told to expect of the request's inputs, indicators and drivers."""
    months = {
        name: min(steps * request.panel[name].step, LONGEST)
        for name, steps in sorted(steps_needed(request).items())
        if request.panel[name].is_target and name not in request.expected
    }
    horizon = max(months.values(), default=1)
    inputs = replace(request, names=tuple(months), horizon=horizon, wants_details=False)
    combined = _combine_all(inputs, trainings[ENSEMBLE], _run_members(inputs, trainings, driven=False))
    return expect(request, usable(combined.published))


def _run_members(request: Request, trainings: Trainings, *, driven: bool) -> dict[str, Forecasts]:
    if not driven:
        request = replace(request, expected={})
    return {
        model: forecast_member(model, replace(request, names=names), trainings.get(model, Training()))
        for model, names in assignments(request.panel, request.names).items()
        if bool(member(model).driven_by) == driven
    }


def _combine_all(request: Request, combination: Training, members: dict[str, Forecasts]) -> EnsembleForecast:
    combined = EnsembleForecast({}, members, {}, {})
    for series in request.series:
        name = series.name
        results = {model: found[name] for model, found in members.items() if name in found}
        forecasts = usable({model: results[model] for model in results if model in chosen(series)})
        learned = combination.by_series.get(name)
        yardstick = results.get(YARDSTICK, Skip("has not been trained"))
        if sparse.MODEL in forecasts and sparse.is_sparse(series):
            combined.published[name] = forecasts[sparse.MODEL]
            combined.weights[name] = {sparse.MODEL: np.ones(request.horizon)}
            combined.fallbacks[name] = sparse.REASON
        elif reason := _why_not(series, results, forecasts):
            combined.published[name] = yardstick
            if isinstance(yardstick, Forecast):
                combined.weights[name] = {YARDSTICK: np.ones(len(yardstick.quantiles))}
                combined.fallbacks[name] = f"repeats the last price: {reason}"
        elif isinstance(learned, Learned):
            combined.published[name], combined.weights[name] = _combine(series, forecasts, learned)
            if not learned.arrays["record"][-1, :, 0].any():
                combined.fallbacks[name] = NO_RECORD
        else:
            combined.published[name] = Skip("has not been trained")
    return combined


def _why_not(series: Series, results: Forecasts, forecasts: Mapping[str, Forecast]) -> str | None:
    if np.nanmin(series.values) == np.nanmax(series.values):
        return "it has never changed"
    if not forecasts:
        reasons = [
            f"{model} {result.reason}" for model, result in results.items() if isinstance(result, Skip)
        ]
        return "; ".join(reasons) or "none of its models applies"
    anchor = results.get(ANCHOR)
    if isinstance(anchor, Skip) and set(forecasts) <= {YARDSTICK, "drift"}:
        return f"{ANCHOR} {anchor.reason}"
    return None


def _combine(
    series: Series, forecasts: Mapping[str, Forecast], learned: Learned
) -> tuple[Forecast, dict[str, Floats]]:
    models, last = list(forecasts), series.values[-1]
    changes = np.log(np.stack([forecast.quantiles for forecast in forecasts.values()], axis=1) / last)
    by_model = dict(zip(learned.settings["models"], learned.arrays["weights"].T, strict=True))
    weights = np.column_stack([by_model.get(model, np.zeros(len(KNOTS))) for model in models])
    knots = _knot_shares(series.step, len(changes))
    combined, shares = combine(changes, models, Combination(weights, learned.arrays["widths"]).at(knots))
    note = next((forecasts[model].note for model in RANGE_MEMBERS if model in forecasts), None)
    return Forecast(np.sort(to_prices(series, combined)), note), dict(
        zip(models, shares.T.copy(), strict=True)
    )


@cache
def _knot_shares(step: int, periods: int) -> Floats:
    return interpolation(step * np.arange(1, periods + 1), KNOTS)
