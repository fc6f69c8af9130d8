"""The one interface of every model: `train`, then `forecast`, both given the whole panel."""

import warnings
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from operator import call
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from cfmodels.series import Floats, Month, Panel, Past, Series

LEVELS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
QUANTILES = tuple(f"p{round(100 * level):02d}" for level in LEVELS)
MEDIAN = QUANTILES.index("p50")
REASONS = ("trend", "momentum", "season", "inputs", "markets", "related prices")

Result = TypeVar("Result")


class NotApplicableError(Exception):
    """A model cannot serve a series. The message says why, in words for the user."""


@dataclass(frozen=True)
class Skip:
    """Stands for a result that a model did not give. The reason is published."""

    reason: str
    is_failure: bool = False


class Detail(NamedTuple):
    """One row of a model's account of itself, published in `model_details`."""

    kind: str
    term: str
    value: float | None = None
    period: Month | None = None
    x: float | None = None
    y: float | None = None
    low: float | None = None
    high: float | None = None
    note: str | None = None
    curve: Sequence[float] = ()  # in place of `value`: stands for a row for each month up to `period`


@dataclass(frozen=True, eq=False)
class Forecast:
    """A row for each period after the series' last, a column for each of `LEVELS`, in its own unit.

    `reasons` splits the median's log change from the last price into some of `REASONS`, with a value for
    each period. Whatever they leave unexplained counts as trend.
    """

    quantiles: Floats
    note: str | None = None
    details: Sequence[Detail] = ()
    reasons: Mapping[str, Floats] = field(default_factory=dict)

    @property
    def median(self) -> Floats:
        return self.quantiles[:, MEDIAN]


@dataclass(frozen=True, eq=False)
class Learned:
    """What training leaves behind. Settings are stored as JSON and arrays as safetensors."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Training:
    by_series: Mapping[str, Learned | Skip] = field(default_factory=dict)
    shared: Learned = field(default_factory=Learned)


Trainings = Mapping[str, Training]
"""By member's name, and `ensemble` for the weights, the calibration and the track record."""
Forecasts = dict[str, Forecast | Skip]
"""By series."""

Workers = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
"""Maps a function over items, in order, perhaps in other processes: both must pickle."""


def in_process(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return [function(item) for item in items]


SUPERVISOR: ContextVar[Callable[[Callable[[], Any]], Any]] = ContextVar("supervisor", default=call)
"""What `attempt` calls a model's code through, so that a caller can set a time limit."""


def attempt(function: Callable[..., Result], arguments: Sequence[Any]) -> Result | Skip:
    """Call a model's code so that one series' trouble is that series' alone."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return SUPERVISOR.get()(partial(function, *arguments))
    except NotApplicableError as error:
        return Skip(str(error))
    except MemoryError:
        raise
    except Exception as error:
        return Skip(f"failed: {type(error).__name__}: {error}", is_failure=True)


@dataclass(frozen=True, eq=False)
class Request:
    """What a model is asked for, and all that it may use to answer."""

    panel: Panel
    names: tuple[str, ...]  # the series to train or forecast
    past: Past
    horizon: int = 36  # months; no training depends on it, and a longer one only adds periods
    expected: Mapping[str, Forecast] = field(default_factory=dict)  # futures of inputs, indicators, drivers
    wants_details: bool = False
    roughly: tuple[str, ...] = ()  # names for which validation can do without a dear, minor step
    workers: Workers = in_process
    cache: MutableMapping[str, bytes] = field(default_factory=dict)  # may forget anything at any time

    @property
    def series(self) -> list[Series]:
        return [self.panel[name] for name in self.names]

    def each(
        self, function: Callable[..., Result], arguments: Mapping[str, Sequence[Any]]
    ) -> dict[str, Result | Skip]:
        """Call `function(*arguments[name])` for every name, on the workers."""
        results = self.workers(partial(attempt, function), list(arguments.values()))
        return dict(zip(arguments, results, strict=True))


class Forecaster(Protocol):
    """A member of the ensemble. The same request and training always give the same numbers."""

    name: str

    def applies(self, series: Series) -> bool:
        """Whether the series' frequency and settings call for this model at all."""

    def train(self, request: Request, shared: Learned | None) -> Training:
        """Search and fit for every name of the request. A given `shared` part is kept as it is."""

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        """Apply the training to the newest data. Every name of the request has a `Learned` in it."""
