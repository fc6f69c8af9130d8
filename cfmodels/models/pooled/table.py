"""The series of one frequency side by side, and running averages that look only backwards."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from cfmodels.series import Bools, Floats, Month, Panel, Series

CONTEXT = 300  # periods

Places = tuple[NDArray[np.int64], NDArray[np.int64]]
"""Rows and columns of a table."""


@dataclass(frozen=True, eq=False)
class Table:
    """Arrays are (period, series). Levels are logs, except for an indicator that is not always positive."""

    step: int
    start: Month
    names: tuple[str, ...]
    levels: Floats
    is_observed: Bools
    is_target: Bools
    is_quoted: Bools  # has daily quotes

    @cached_property
    def ends(self) -> NDArray[np.int64]:
        """Each series' last row."""
        return len(self.levels) - 1 - np.argmax(~np.isnan(self.levels[::-1]), axis=0)

    def last_places(self, names: Sequence[str]) -> Places:
        numbers = {name: column for column, name in enumerate(self.names)}
        columns = np.array([numbers[name] for name in names])
        return self.ends[columns], columns

    def outcomes(self, horizons: NDArray[np.int64], at: Places) -> Floats:
        """(place, horizon): the log changes that followed. NaN where a value is filled or still to come."""
        observed = np.where(self.is_observed, self.levels, np.nan)
        padded = np.pad(observed, ((0, horizons.max()), (0, 0)), constant_values=np.nan)
        return padded[at[0][:, None] + horizons, at[1][:, None]] - observed[at][:, None]

    def sample(self, count: int, among: Bools) -> list[int]:
        """The columns with the most years of movement; a hash of the name breaks ties."""
        years = (np.abs(np.diff(self.levels, axis=0)) > 0).sum(axis=0) * self.step // 12
        columns = np.flatnonzero(among).tolist()
        return sorted(sorted(columns, key=lambda c: (-years[c], zlib.crc32(self.names[c].encode())))[:count])


def tabulate(panel: Panel, step: int) -> Table:
    """Up to the newest price. What indicators know beyond it is left to `markets`."""
    columns = [series for series in panel.values() if series.step == step]
    targets = [series for series in columns if series.is_target]
    end = max(series.end for series in targets)
    start = max(min(series.start for series in targets), end - (CONTEXT - 1) * step)
    levels = np.full(((end - start) // step + 1, len(columns)), np.nan)
    is_observed = np.zeros(levels.shape, bool)
    for column, series in enumerate(columns):
        rows = (series.months - start) // step
        is_inside = (rows >= 0) & (rows < len(levels))
        levels[rows[is_inside], column] = _levels(series)[is_inside]
        is_observed[rows[is_inside], column] = ~np.isnan(series.actuals[is_inside])
    is_target = np.array([series.is_target for series in columns])
    is_quoted = np.array([bool(series.quotes) for series in columns])
    return Table(step, start, tuple(s.name for s in columns), levels, is_observed, is_target, is_quoted)


def _levels(series: Series) -> Floats:
    return np.log(series.values) if np.nanmin(series.values) > 0 else series.values


def running_sum(values: Floats, half_life: float) -> Floats:
    """Down the first axis, older terms fading. NaN adds nothing."""
    return lfilter([1], [1, -(0.5 ** (1 / half_life))], np.where(np.isnan(values), 0.0, values), axis=0)


def running_mean(values: Floats, half_life: float, shrinkage: float = 1e-200) -> Floats:
    """`shrinkage` counts as that many zeros, which draws the mean of a short history towards zero."""
    return running_sum(values, half_life) / (running_sum(1.0 * ~np.isnan(values), half_life) + shrinkage)


def lagged(values: Floats, periods: int) -> Floats:
    shifted = np.full_like(values, np.nan)
    shifted[periods:] = values[: max(len(values) - periods, 0)]
    return shifted
