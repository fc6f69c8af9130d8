"""Run the members on the newest data and combine their forecasts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cfmodels.ensemble import weights as weighting
from cfmodels.ensemble.expected import expect, steps_needed
from cfmodels.ensemble.learning import anchored
from cfmodels.ensemble.running import (
    YARDSTICK,
    Forecasts,
    Trainings,
    forecast_member,
    served,
    usable,
)
from cfmodels.ensemble.validation import BAND
from cfmodels.forecaster import MEDIAN, Forecast, Learned, Request, Skip, Training
from cfmodels.registry import DRIVEN_MEMBERS, ENSEMBLE, MEMBERS, chosen
from cfmodels.series import Floats, Series

LONGEST = 84  # months; an input that needs more is carried on by a plain projection

Run = Callable[[str, Request], Forecasts]
"""Gives a member's forecasts for a request."""


@dataclass(frozen=True, eq=False)
class Outlook:
    published: Forecasts
    members: dict[str, Forecasts]  # by model, then series
    weights: dict[str, dict[str, Floats]]  # by series, then model: a weight a period
    fallbacks: dict[str, str]  # why a series did not get the learned combination


def forecast(request: Request, trainings: Trainings) -> Outlook:
    return assemble(request, trainings[ENSEMBLE], runner(trainings))


def runner(trainings: Trainings) -> Run:
    return lambda model, request: forecast_member(model, request, trainings.get(model, Training()))


def assemble(request: Request, combination: Training, run: Run) -> Outlook:
    """The driven members go last, on the others' combined forecasts of their inputs."""
    members = _run_undriven(request, run)
    driven = {
        model: names for model in DRIVEN_MEMBERS if (names := served(model, request.panel, request.names))
    }
    if driven:
        targets = tuple(sorted({name for names in driven.values() for name in names}))
        expected = futures(replace(request, names=targets), combination, run)
        for model, names in driven.items():
            members[model] = run(model, replace(request, names=names, expected=expected))
    return _combine_all(request, combination, members)


def futures(request: Request, combination: Training, run: Run) -> dict[str, Forecast]:
    """What the driven members are told to expect of the request's inputs, indicators and drivers."""
    months = {
        name: min(steps * request.panel[name].step, LONGEST)
        for name, steps in sorted(steps_needed(request).items())
        if request.panel[name].is_target and name not in request.expected
    }
    inputs = replace(
        request, names=tuple(months), horizon=max(months.values(), default=1), wants_details=False
    )
    return expect(request, usable(_combine_all(inputs, combination, _run_undriven(inputs, run)).published))


def _run_undriven(request: Request, run: Run) -> dict[str, Forecasts]:
    return {
        model: run(model, replace(request, names=names, expected={}))
        for model in MEMBERS
        if model not in DRIVEN_MEMBERS and (names := served(model, request.panel, request.names))
    }


def _combine_all(request: Request, combination: Training, members: dict[str, Forecasts]) -> Outlook:
    outlook = Outlook({}, members, {}, {})
    for series in request.series:
        name = series.name
        results = {model: found[name] for model, found in members.items() if name in found}
        forecasts = usable({model: results[model] for model in results if model in chosen(series)})
        learned = combination.by_series.get(name)
        yardstick = results.get(YARDSTICK, Skip("has not been trained"))
        if reason := _why_not(series, results, forecasts):
            outlook.published[name] = yardstick
            if isinstance(yardstick, Forecast):
                outlook.weights[name] = {YARDSTICK: np.ones(len(yardstick.quantiles))}
                outlook.fallbacks[name] = f"repeats the last price: {reason}"
        elif isinstance(learned, Learned):
            outlook.published[name], outlook.weights[name] = _combine(series, forecasts, learned)
            if not learned.arrays["record"][-1, :, 0].any():
                outlook.fallbacks[name] = "too short for a track record: uses the project's weights"
        else:
            outlook.published[name] = Skip("has not been trained")
    return outlook


def _why_not(series: Series, results: Forecasts, forecasts: Mapping[str, Forecast]) -> str | None:
    if np.nanmin(series.values) == np.nanmax(series.values):
        return "it has never changed"
    if not forecasts:
        reasons = [
            f"{model} {result.reason}" for model, result in results.items() if isinstance(result, Skip)
        ]
        return "; ".join(reasons) or "none of its models applies"
    anchor = results.get(weighting.ANCHOR)
    if isinstance(anchor, Skip) and set(forecasts) <= {YARDSTICK, "drift"}:
        return f"{weighting.ANCHOR} {anchor.reason}"
    return None


def _combine(
    series: Series, forecasts: Mapping[str, Forecast], learned: Learned
) -> tuple[Forecast, dict[str, Floats]]:
    models, last = list(forecasts), series.values[-1]
    changes = np.log(np.stack([forecast.quantiles for forecast in forecasts.values()], axis=1) / last)
    anchor = anchored(changes, models)
    knots = weighting.knot_shares(series.step * np.arange(1, len(changes) + 1))
    by_model = dict(zip(learned.settings["models"], learned.arrays["weights"].T, strict=True))
    weights = np.column_stack([by_model.get(model, np.zeros(knots.shape[1])) for model in models])
    shares = weighting.shares(knots @ weights, changes[..., MEDIAN], anchor[:, BAND], models)
    centre = weighting.mix(shares, changes[..., MEDIAN])
    offsets = (anchor - anchor[:, [MEDIAN]]) * (knots @ learned.arrays["widths"])[:, None]
    quantiles = np.sort(last * np.exp(centre[:, None] + offsets))
    return Forecast(quantiles), dict(zip(models, shares.T.copy(), strict=True))
