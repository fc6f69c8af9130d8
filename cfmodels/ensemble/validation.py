"""Walk every member forward through the past, on origins that are fixed in the calendar.

Next month's training, and any backtest, meets the same origins and finds their forecasts in the cache.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from statistics import mode
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.ensemble.expected import expect
from cfmodels.ensemble.running import assignments, forecast_member, train_member, usable, with_related
from cfmodels.ensemble.weights import ANCHOR
from cfmodels.evaluation.walk_forward import WalkForward, as_of
from cfmodels.forecaster import MEDIAN, QUANTILES, Forecast, Request
from cfmodels.registry import chosen, member
from cfmodels.series import Bools, Floats, Month, Origin, Panel, Series

HORIZON = 36  # months; later horizons have no track record
LONG = 120  # periods of history, after which a few more years change a fit little
SHORT = 24  # months of history, which give a track record of a handful of forecasts at most
SAMPLE = 100  # in a larger project the slow members are validated on this many series
BAND = [QUANTILES.index("p10"), MEDIAN, QUANTILES.index("p90")]
RESTATED = 0.1  # a past price that has since moved by more than this, in logs, was rebased, not revised


class Grid(NamedTuple):
    """All in months."""

    spacing: int  # between origins; 5 visits every calendar month
    block: int  # between trainings
    reach: int  # how far back the quick members go
    slow_reach: int  # and the others


GRIDS = {1: Grid(5, 20, 120, 45), 3: Grid(9, 18, 180, 72), 12: Grid(12, 24, 240, 84)}


@dataclass(frozen=True, eq=False)
class Validation:
    """Out-of-sample forecasts of series with one step, as log changes from the last price. NaN is none."""

    step: int
    names: tuple[str, ...]
    models: tuple[str, ...]
    origins: NDArray[np.int64]
    ends: Floats  # (origin, series): the last month known
    bands: NDArray[np.float32]  # (origin, series, horizon, model, p10 p50 p90)
    actual: Floats  # (origin, series, horizon)
    is_chosen: Bools  # (series, model)

    @property
    def months_ahead(self) -> NDArray[np.int64]:
        return self.step * np.arange(1, self.actual.shape[2] + 1)


def validate(request: Request, step: int, *, has_weights: bool = False) -> Validation:
    """Past forecasts of the request's series that have this step, beside what then happened.

    If the project already `has_weights`, short series alone are not worth its whole walk through the past.
    """
    grid = GRIDS[step]
    names = tuple(series.name for series in request.series if series.step == step)
    peers = [series for series in request.panel.values() if series.is_target and series.step == step]
    newest = max(series.end for series in peers)
    phase = newest % step

    def block_start(reach: int, block: int) -> Month:
        return (newest - reach) // block * block + phase

    oldest = min(request.panel[name].start for name in names)
    origins = [m for m in range(block_start(grid.reach, 2 * grid.block), newest, grid.spacing) if m > oldest]
    if has_weights and newest - oldest < SHORT:
        origins = []
    models = tuple(assignments(request.panel, names))
    shape = (len(origins), len(names), HORIZON // step)
    validation = Validation(
        step,
        names,
        models,
        np.array(origins, np.int64),
        np.full(shape[:2], np.nan),
        np.full((*shape, len(models), len(BAND)), np.nan, np.float32),
        np.full(shape, np.nan),
        np.array([[model in chosen(request.panel[name]) for model in models] for name in names]),
    )
    sample = _sample(peers)
    walks = cache(partial(_walk, oldest=oldest))
    for row, month in enumerate(origins):
        origin = Origin(step, month)
        then = as_of(replace(request, names=names, horizon=HORIZON), origin)
        slow = sample if month >= block_start(grid.slow_reach, grid.block) else set()
        _enter(validation, row, request.panel, then.panel, _forecast_all(origin, then, slow, walks))
    return validation


def _sample(peers: list[Series]) -> set[str]:
    """Series for the slow members: any with its own choice of models or links, and an arbitrary few."""
    ranked = sorted(peers, key=lambda series: zlib.crc32(series.name.encode()))
    usual = mode(series.models for series in peers)
    return {s.name for rank, s in enumerate(ranked) if rank < SAMPLE or s.related or s.models != usual}


def _walk(model: str, oldest: Month) -> WalkForward:
    def is_due(trained_at: Origin, origin: Origin) -> bool:
        block = GRIDS[origin.step].block
        # Driven members are always refitted: their inputs soon leave the range that they were trained on.
        if trained_at.month - oldest >= LONG * origin.step and not member(model).driven_by:
            if not member(model).is_quick:
                return False
            block *= 2
        return trained_at.month // block != origin.month // block

    return WalkForward(
        lambda request, kept: {model: train_member(model, request, kept.get(model))},
        lambda request, trainings: forecast_member(model, request, trainings[model], keep=True),
        is_due,
    )


def _forecast_all(
    origin: Origin, request: Request, slow: set[str], walks: Callable[[str], WalkForward]
) -> dict[str, dict[str, Forecast]]:
    """Each member's forecasts at one origin. Driven members go last, on the anchor's view of their inputs."""
    found: dict[str, dict[str, Forecast]] = {}
    request = replace(
        request, roughly=tuple(name for name in request.names if name not in slow or name in request.roughly)
    )
    served = assignments(request.panel, with_related(request.panel, request.names))
    for model in sorted(served, key=lambda model: bool(member(model).driven_by)):
        wanted = set(served[model]) if member(model).is_quick else slow.intersection(request.names)
        own = replace(request, names=tuple(name for name in served[model] if name in wanted))
        if member(model).driven_by:
            own = replace(own, expected=expect(own, found.get(ANCHOR, {})))
        if own.names:
            found[model] = usable(walks(model).step(origin, own))
    return found


def _enter(
    validation: Validation, row: int, today: Panel, then: Panel, found: dict[str, dict[str, Forecast]]
) -> None:
    for column, name in enumerate(validation.names):
        if (
            name not in then
            or then[name].step != validation.step
            or then[name].end in validation.ends[:row, column]
        ):
            continue
        series, now = then[name], today[name]
        position = (series.end - now.start) // now.step
        if position < 0:
            continue
        last = series.values[-1]
        is_restated = abs(np.log(now.values[position] / last)) > RESTATED
        actual = now.actuals[position + 1 :][: validation.actual.shape[2]]
        validation.ends[row, column] = series.end
        last = now.values[position] if is_restated else last
        validation.actual[row, column, : len(actual)] = np.log(actual / last)
        for index, model in enumerate(validation.models):
            if forecast := found.get(model, {}).get(name):
                validation.bands[row, column, :, index] = np.log(
                    forecast.quantiles[:, BAND] / series.values[-1]
                )
