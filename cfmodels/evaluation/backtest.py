"""Forecast from past origins as a live run would have, and set the actuals beside the forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cfmodels.ensemble.cache import Trained
from cfmodels.ensemble.combination import assemble, futures
from cfmodels.ensemble.running import Forecasts, served, usable, with_related
from cfmodels.ensemble.training import train_combination
from cfmodels.forecaster import LEVELS, QUANTILES, Forecast, Learned, Request, Skip
from cfmodels.registry import DRIVEN_MEMBERS, ENSEMBLE, MEMBERS
from cfmodels.series import Floats, Origin, Panel, Series

TRAINING_MONTHS = 12
STALE_MONTHS = 24  # a series that had ended longer than this before an origin is not forecast from it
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
    for origin, then, forecasts in walk(request, model, origins, given_inputs=given_inputs):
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
        newest = end - max(step, min(12, half // step // 2 * step))
        months = range(newest, max(end - half, start + step) - 1, -DEFAULT_SPACING[step])[:DEFAULT_COUNT]
        origins += [Origin(step, month) for month in reversed(months)]
    return origins


def walk(
    request: Request, model: str, origins: Sequence[Origin], *, given_inputs: bool = False
) -> Iterator[tuple[Origin, Request, Forecasts]]:
    """Each origin in turn, with the request as it stood then and the model's forecasts for it."""
    standing: list[Standing] = []
    trained_at = None
    for origin in sorted(set(origins)):
        then = _request_at(request, origin)
        if given_inputs:
            then = replace(then, expected=_true_futures(then, request.panel))
        if (
            not trained_at
            or trained_at.step != origin.step
            or origin.month - trained_at.month >= TRAINING_MONTHS
        ):
            standing, trained_at = [], origin
        forecasts: Forecasts = {}
        for trained in standing:
            own = replace(then, names=tuple(name for name in then.names if name in trained.names))
            forecasts |= trained.forecast(own)
        # As in a live run, a series with no usable training is trained as soon as it can be.
        if fresh := tuple(name for name in then.names if not isinstance(forecasts.get(name), Forecast)):
            kept = standing[0].combination.shared if standing else Learned()
            standing.append(Standing(model, replace(then, names=fresh), kept))
            forecasts |= standing[-1].forecast(replace(then, names=fresh))
            standing[-1].names = set(usable(forecasts)).intersection(fresh)
        yield origin, then, forecasts


class Standing:
    """A model with the training that it got at one origin."""

    def __init__(self, model: str, request: Request, kept: Learned) -> None:
        self.model, self.names = model, set(request.names)
        self.member = None if model == ENSEMBLE else Trained(model, request)
        # A driven member needs the ensemble's forecasts of its inputs.
        related = {name for series in request.series for name in series.related if model in DRIVEN_MEMBERS}
        names = request.names if model == ENSEMBLE else (related & set(request.panel)) - set(request.expected)
        whole = replace(request, names=with_related(request.panel, names))
        self.members = {
            m: Trained(m, replace(whole, names=served(m, request.panel, whole.names))) for m in MEMBERS
        }
        self.combination = train_combination(whole, kept)

    def forecast(self, request: Request) -> Forecasts:
        if self.member is None:
            return assemble(request, self.combination, self._run).published
        if self.model in DRIVEN_MEMBERS:
            request = replace(request, expected=futures(request, self.combination, self._run))
        return self.member.forecast(request)

    def _run(self, model: str, request: Request) -> Forecasts:
        return self.members[model].forecast(request)


def _request_at(request: Request, origin: Origin) -> Request:
    panel = dict(request.past(origin))
    for name, series in panel.items():
        # Periods released together with the origin's come after it, and are what is to be forecast.
        if (
            series.step == origin.step
            and series.is_target
            and name in request.names
            and series.end > origin.month
        ):
            panel[name] = _until(series, origin.month)
    panel = {name: series for name, series in panel.items() if len(series.values)}
    lags = {
        name: origin.month - panel[name].end
        for name in request.names
        if name in panel
        and panel[name].step == origin.step
        and origin.month - panel[name].end <= STALE_MONTHS
    }
    return replace(
        request,
        panel=panel,
        names=tuple(lags),
        horizon=request.horizon + max(lags.values(), default=0),
        expected={},
    )


def _until(series: Series, month: int) -> Series:
    known = np.flatnonzero((series.months <= month) & ~np.isnan(series.actuals))
    count = known[-1] + 1 if len(known) else 0
    return replace(series, values=series.values[:count], is_imputed=series.is_imputed[:count])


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
