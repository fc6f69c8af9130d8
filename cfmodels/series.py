"""What a model may know: every series as it stood at one moment."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Month = int
"""Months since January 1970, as `datetime64[M]` counts them. A period is named by its first month."""


def to_month(period: str) -> Month:
    """The month that `2025-03`, or `2025` for a year, starts in."""
    return int(np.datetime64(period, "M").astype(int))


def month_of(day: date) -> Month:
    return 12 * (day.year - 1970) + day.month - 1


def first_day(month: Month) -> date:
    return date(1970 + int(month) // 12, int(month) % 12 + 1, 1)


def month_text(month: Month) -> str:
    return str(np.datetime64(int(month), "M"))


class Quotes(NamedTuple):
    """A series' daily or weekly values, oldest first, as far as they were public at the panel's moment."""

    days: NDArray[np.datetime64]  # datetime64[D], each once
    values: Floats

    def before(self, day: np.datetime64) -> "Quotes":
        count = np.searchsorted(self.days, day)
        return Quotes(self.days[:count], self.values[:count])


class Kinds(NamedTuple):
    """What the catalogue lists a series as. Empty where it does not say."""

    material: str = ""
    code_group: str = ""
    category: str = ""


@dataclass(frozen=True, eq=False)
class Series:
    """One series on a complete calendar, with its settings.

    The first and last values are observed. A gap too long to fill is NaN. A target's values are positive;
    an indicator's may be anything, and a year-to-date indicator arrives as the flow of each period.
    """

    name: str
    step: int  # months in a period: 1, 3 or 12
    start: Month
    values: Floats
    is_imputed: Bools
    is_target: bool = True
    inputs: tuple[str, ...] = ()
    indicators: tuple[str, ...] = ()
    drivers: tuple[str, ...] = ()
    models: tuple[str, ...] | None = None  # the members that the user chose; None is the default set
    quotes: Quotes | None = None  # of a series that is quoted within the month; `values` are their means
    follows: tuple[tuple[str, float], ...] = ()  # indexes and their shares of the price; the rest stays fixed
    is_supplier: bool = False  # it follows its own material
    kinds: Kinds = Kinds()  # noqa: RUF009

    @property
    def end(self) -> Month:
        """The last known period."""
        return self.start + (len(self.values) - 1) * self.step

    @property
    def months(self) -> NDArray[np.int64]:
        return self.start + self.step * np.arange(len(self.values), dtype=np.int64)

    @property
    def related(self) -> tuple[str, ...]:
        return (*self.inputs, *self.indicators, *self.drivers)

    @cached_property
    def recent(self) -> Floats:
        """The unbroken run of values that ends the series."""
        gaps = np.flatnonzero(np.isnan(self.values))
        return self.values[gaps[-1] + 1 :] if len(gaps) else self.values

    @cached_property
    def actuals(self) -> Floats:
        """The values that a forecast may be scored against: imputed ones are NaN."""
        return np.where(self.is_imputed, np.nan, self.values)

    @cached_property
    def fingerprint(self) -> str:
        """Of all but the quotes, which members do not read: their forecasts outlast a day's news."""
        settings = (self.name, self.step, self.start, self.is_target, self.models)
        links = (self.inputs, self.indicators, self.drivers)
        content = repr((settings, links)).encode() + self.values.tobytes() + self.is_imputed.tobytes()
        return hashlib.sha256(content).hexdigest()

    def steps(self, horizon: int) -> int:
        """The periods that cover a horizon given in months."""
        return -(-horizon // self.step)


Panel = Mapping[str, Series]
"""Every series of a project, by name and sorted by it."""


class Origin(NamedTuple):
    """The last known period of a forecast, for the series that have this step."""

    step: int
    month: Month


Past = Callable[[Origin], Panel]
"""The panel as it was when an origin first became available: that day's versions, that day's gap filling."""


def fingerprint(panel: Panel) -> str:
    return hashlib.sha256("".join(series.fingerprint for series in panel.values()).encode()).hexdigest()
