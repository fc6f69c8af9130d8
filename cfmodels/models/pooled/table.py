"""The series of one frequency side by side, and running averages that look only backwards."""

import zlib
from dataclasses import dataclass

import numpy as np

from cfmodels.series import Bools, Floats, Month, Panel, Series

CONTEXT = 480  # periods
LEAD_PERIODS = 3  # how far a related series may run ahead and still be used


@dataclass(frozen=True, eq=False)
class Table:
    """Arrays are (period, series). Levels are logs, except for an indicator that is not always positive."""

    step: int
    start: Month
    names: tuple[str, ...]
    levels: Floats
    is_observed: Bools
    is_target: Bools

    def row(self, month: Month) -> int:
        return (month - self.start) // self.step

    def sample(self, count: int, among: Bools) -> list[int]:
        """The columns with the most years of movement; a hash of the name breaks ties."""
        years = (np.abs(np.diff(self.levels, axis=0)) > 0).sum(axis=0) * self.step // 12
        columns = np.flatnonzero(among).tolist()
        return sorted(sorted(columns, key=lambda c: (-years[c], zlib.crc32(self.names[c].encode())))[:count])


def tabulate(panel: Panel, step: int) -> Table:
    columns = [series for series in panel.values() if series.step == step]
    targets = [series for series in columns if series.is_target]
    newest = max(series.end for series in targets)
    end = min(max(series.end for series in columns), newest + LEAD_PERIODS * step)
    start = max(min(series.start for series in targets), newest - (CONTEXT - 1) * step)
    levels = np.full(((end - start) // step + 1, len(columns)), np.nan)
    is_observed = np.zeros(levels.shape, bool)
    for column, series in enumerate(columns):
        rows = (series.months - start) // step
        is_inside = (rows >= 0) & (rows < len(levels))
        levels[rows[is_inside], column] = _levels(series)[is_inside]
        is_observed[rows[is_inside], column] = ~np.isnan(series.actuals[is_inside])
    is_target = np.array([series.is_target for series in columns])
    return Table(step, start, tuple(series.name for series in columns), levels, is_observed, is_target)


def _levels(series: Series) -> Floats:
    return np.log(series.values) if np.nanmin(series.values) > 0 else series.values


def running_sum(values: Floats, half_life: float) -> Floats:
    """Down the first axis, older terms fading. NaN adds nothing."""
    decay = 0.5 ** (1 / half_life)
    sums = np.where(np.isnan(values), 0.0, values)
    for row in range(1, len(sums)):
        sums[row] += decay * sums[row - 1]
    return sums


def running_mean(values: Floats, half_life: float, shrinkage: float = 1e-200) -> Floats:
    """`shrinkage` counts as that many zeros, which keeps a short history from speaking loudly."""
    return running_sum(values, half_life) / (running_sum(1.0 * ~np.isnan(values), half_life) + shrinkage)


def lagged(values: Floats, periods: int) -> Floats:
    shifted = np.full_like(values, np.nan)
    shifted[periods:] = values[: max(len(values) - periods, 0)]
    return shifted
