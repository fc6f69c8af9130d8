"""`costcast.forecast`: a frame of prices in and a frame of forecasts out, with no project and no files."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from numbers import Integral

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError
from threadpoolctl import threadpool_limits

from cfingest.outliers import find_slips
from cfmodels import ensemble, registry
from cfmodels.ensemble.combination import NO_RECORD
from cfmodels.ensemble.running import YARDSTICK, usable
from cfmodels.forecaster import MEDIAN, QUANTILES, Forecast, Request, Skip
from cfmodels.frames import cut
from cfmodels.plan import Plan, why_not_followed
from cfmodels.series import Panel, Series, month_text
from cfreport.wording import listing, unknown
from costcast.frames import InputError, read_frame
from flows.modelling.calendar import LaidOut
from flows.modelling.cleaning import clean
from flows.project.settings import MAX_HORIZON, Blend, Gaps, describe_cycle


class ForecastWarning(UserWarning):
    """A series or a spike was left out, or a model that was asked for could not serve it."""


def forecast(
    frame: pd.DataFrame | pd.Series,
    horizon: int = 12,
    indicators: pd.DataFrame | pd.Series | None = None,
    models: str | Sequence[str] | None = None,
    follows: Mapping[str, str | Mapping[str, float]] | None = None,
) -> pd.DataFrame:
    """Forecast every price in a frame, `horizon` months past the frame's newest period.

    The frame is wide, with periods as its index, or long: `series, period, value` or `unique_id, ds, y`.
    `indicators`, in the same forms, may help and are not forecast. `models` names the members to combine; by
    default, those that need no search for each series. Returns series, period (its first day), horizon,
    forecast and p05 ... p95. Raises `InputError`, a `ValueError`, for anything that it cannot use.

    `follows` ties prices to an index or a blend, as in a project: `{"our_rebar": "steel"}`.

    Either frame may hold daily or weekly quotes. The forecast's moment is that of the newest value given:
    everything counts as known. To replay a past day, cut the indicators at that day as well as the prices.
    """
    if isinstance(horizon, bool) or not isinstance(horizon, Integral) or not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"horizon is a number of months from 1 to {MAX_HORIZON}, not {horizon!r}.")
    prices, labels = read_frame(frame, are_prices=True)
    others = {} if indicators is None else read_frame(indicators, are_prices=False).panel
    if both := sorted(prices.keys() & others.keys()):
        raise InputError(f"{listing(both)} cannot be both a price and an indicator.")
    chosen = _members(models, has_indicators=bool(others))
    drivers = tuple(sorted(others)) if any(registry.member(model).driven_by for model in chosen) else ()
    prices = {name: replace(series, models=chosen, drivers=drivers) for name, series in prices.items()}
    panel = {name: _without_slips(series) for name, series in sorted((prices | others).items())}
    for name, blend in _blends(follows or {}, panel).items():
        panel[name] = replace(panel[name], follows=tuple(blend.items()))
        if reason := why_not_followed(panel[name], panel):
            raise InputError(f"{name} {reason}.")
    # The default members' weights and ranges are pretrained, so they are spared the walk through the past.
    past = cache(lambda origin: {} if models is None else _cleaned(cut(panel, origin)))
    request = Request(_cleaned(panel), tuple(sorted(prices)), past, int(horizon))
    with threadpool_limits(1):  # as in a live run: more threads would change the last digits
        plan = Plan.of(request.panel)
        combined = plan.forecast(request, ensemble.train(plan.request(request)))
    results = {
        name: combined.published.get(name, Skip("has no values for a whole period")) for name in labels
    }
    skipped = {name: result.reason for name, result in results.items() if isinstance(result, Skip)}
    if len(skipped) == len(results):
        raise InputError(f"nothing can be forecast: {'; '.join(_grouped(skipped))}.")
    for problem in _grouped(skipped):
        warnings.warn(f"left out {problem}", ForecastWarning, stacklevel=2)
    if spikes := [
        f"{name} in {month_text(month)}"
        for name, series in panel.items()
        for month in series.months[request.panel[name].is_imputed & ~np.isnan(series.values)]
    ]:
        warnings.warn(f"passed over as spikes: {listing(spikes)}", ForecastWarning, stacklevel=2)
    for model, found in combined.members.items():
        is_wanted = models is not None and model != YARDSTICK
        missed = {
            n: r.reason for n, r in found.items() if isinstance(r, Skip) and (is_wanted or r.is_failure)
        }
        for problem in _grouped(missed):
            warnings.warn(f"{model} did not forecast {problem}", ForecastWarning, stacklevel=2)
    table = _table(plan.carried, usable(results))
    table["series"] = table["series"].map(labels)
    followed = {name: [index.name for index in tie.indexes] for name, tie in plan.ties.items()}
    fallbacks = {name: reason for name, reason in combined.fallbacks.items() if reason != NO_RECORD}
    table.attrs = {"skipped": skipped, "fallbacks": fallbacks, "follows": followed}
    return table


def _members(models: str | Sequence[str] | None, *, has_indicators: bool) -> tuple[str, ...]:
    if models is None or models == registry.ENSEMBLE:
        return tuple(name for name in registry.DEFAULT_MEMBERS if registry.member(name).is_quick)
    names = (models,) if isinstance(models, str) else tuple(models)
    if not names:
        raise InputError("`models` is empty. Leave it out for the default members.")
    for name in names:
        if name not in registry.BUILT_IN and name not in registry.available():
            raise InputError(unknown("model", str(name), registry.available()))
        if registry.member(name).driven_by == "inputs":
            raise InputError(f"{name} needs each price's `inputs`, which only a project's settings can name.")
        if registry.member(name).driven_by and not has_indicators:
            raise InputError(f"{name} forecasts from drivers. Give them as `indicators`.")
    return names


def _blends(follows: Mapping[str, str | Mapping[str, float]], panel: Panel) -> dict[str, dict[str, float]]:
    try:
        blends = TypeAdapter(dict[str, Blend]).validate_python(follows)
        TopologicalSorter(blends).prepare()
    except ValidationError as error:
        raise InputError(f"`follows`: {error.errors()[0]['msg']}.") from None
    except CycleError as error:
        raise InputError(f"{describe_cycle(error)}.") from None
    for name in {*blends, *(index for blend in blends.values() for index in blend)} - panel.keys():
        raise InputError(unknown("series", name, panel))
    return blends


def _without_slips(series: Series) -> Series:
    """Less the values that a project's first load would hold back."""
    known = np.flatnonzero(~np.isnan(series.values))
    if series.quotes or not len(known):
        return series
    slips = known[
        sorted(find_slips(series.values[known], np.zeros(len(known), bool), is_price=series.is_target))
    ]
    if not len(slips):
        return series
    months = listing([month_text(month) for month in series.months[slips]])
    message = f"left out as far off the rest of the series: {series.name} in {months}"
    warnings.warn(message, ForecastWarning, stacklevel=4)
    values, kept = series.values.copy(), np.setdiff1d(known, slips)
    values[slips] = np.nan
    span = slice(kept[0], kept[-1] + 1)
    return replace(
        series, start=int(series.months[kept[0]]), values=values[span], is_imputed=series.is_imputed[span]
    )


def _cleaned(panel: Panel) -> Panel:
    """Spikes and gaps are treated as in a project with the default settings."""
    gaps, cleaned = Gaps(), {}
    for name, series in panel.items():
        laid = LaidOut(name, series.step, series.start, None, series.values, np.empty(0))
        found = clean(laid, series.quotes, gaps, is_price=series.is_target)
        cleaned[name] = replace(found, models=series.models, drivers=series.drivers, follows=series.follows)
    return cleaned


def _grouped(reasons: dict[str, str]) -> list[str]:
    return [
        f"{listing([name for name in reasons if reasons[name] == reason])}: {reason}"
        for reason in dict.fromkeys(reasons.values())
    ]


def _table(panel: Panel, published: dict[str, Forecast]) -> pd.DataFrame:
    horizons = {name: np.arange(1, len(found.quantiles) + 1) for name, found in published.items()}
    months = np.concatenate([panel[name].end + panel[name].step * ahead for name, ahead in horizons.items()])
    quantiles = np.vstack([found.quantiles for found in published.values()])
    return pd.DataFrame(
        {
            "series": [name for name, ahead in horizons.items() for _ in ahead],
            "period": months.astype("M8[M]").astype("M8[us]"),
            "horizon": np.concatenate(list(horizons.values())),
            "forecast": quantiles[:, MEDIAN],
            **dict(zip(QUANTILES, quantiles.T, strict=True)),
        }
    )
