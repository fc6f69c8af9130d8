"""The one walk through the past, for validation and backtests: train when due, then forecast."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from cfmodels.forecaster import Forecasts, Request, Skip, Training, Trainings
from cfmodels.series import Origin

STALE_MONTHS = 24  # a series that had ended longer than this before an origin is not forecast from it
GROWTH = 1.25  # a series that a model passed over is offered again once it is this much longer


def as_of(request: Request, origin: Origin) -> Request:
    """The request as it stood at an origin, for those of its series that have the origin's frequency."""
    # An origin whose prices were loaded late must not show more than the request itself knows.
    panel = {
        name: series
        for name, series in request.past(origin).items()
        if name in request.panel and series.end <= request.panel[name].end
    }
    names = tuple(
        name
        for name in request.names
        if name in panel
        and panel[name].step == origin.step
        and origin.month - panel[name].end <= STALE_MONTHS
    )
    return replace(request, panel=panel, names=names, expected={}, wants_details=False)


@dataclass
class WalkForward:
    """A model on its way through origins of one frequency, oldest first.

    As in a live run, a series that arrives between two trainings is trained alone, on what the others share.
    """

    train: Callable[[Request, Trainings], Trainings]  # given the trainings whose shared parts it keeps
    forecast: Callable[[Request, Trainings], Forecasts]
    is_due: Callable[[Origin, Origin], bool]  # whether a training from the first has expired by the second
    _trained_at: Origin | None = None
    _trainings: dict[str, Training] = field(default_factory=dict)
    _lengths: dict[str, int] = field(default_factory=dict)  # of each series when it was trained
    _served: set[str] = field(default_factory=set)  # at the last origin

    def step(self, origin: Origin, request: Request) -> Forecasts:
        """The forecasts for a request that is `as_of` this origin."""
        if not (self._trained_at and self._served) or self.is_due(self._trained_at, origin):
            self._trained_at, self._trainings, self._lengths, self._served = origin, {}, {}, set()
        untrained = {
            series.name: len(series.values)
            for series in request.series
            if series.name not in self._served
            and len(series.values) >= GROWTH * self._lengths.get(series.name, 0)
        }
        if untrained:
            for model, new in self.train(replace(request, names=tuple(untrained)), self._trainings).items():
                old = self._trainings.get(model, Training())
                self._trainings[model] = Training({**old.by_series, **new.by_series}, new.shared)
            self._lengths |= untrained
        forecasts = self.forecast(request, self._trainings) if request.names else {}
        self._served = {name for name, result in forecasts.items() if not isinstance(result, Skip)}
        return forecasts
