"""Laying stored values out on a complete calendar, so that their gaps can be filled."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfingest.imputation import Cumulative, Filled, Floats, fill, fill_year_to_date
from flows.project.settings import Gaps


class LaidOut(NamedTuple):
    name: str
    step: int
    start: int  # months since January 1970
    cumulative: Cumulative | None
    values: Floats
    available_at: NDArray[Any]

    @property
    def in_year(self) -> tuple[int, int]:
        """The first period's place in its year, and the periods in a year."""
        return self.start % 12 // self.step, 12 // self.step

    def fill(self, gaps: Gaps, moment: Any = None) -> Filled:
        """With a moment, from the values that were out by then."""
        values = self.values if moment is None else np.where(self.available_at <= moment, self.values, np.nan)
        if self.cumulative:
            return fill_year_to_date(values, *self.in_year, self.cumulative, gaps.longest)
        return fill(values, gaps.method, gaps.longest)


def lay_out(rows: pd.DataFrame, catalog: Mapping[str, Mapping[str, Any]]) -> Iterator[LaidOut]:
    """`rows` has series, period, value and available_at, and is sorted by the first two."""
    codes, names = pd.factorize(rows["series"])
    ends = np.cumsum(np.bincount(codes, minlength=len(names)))
    months = rows["period"].to_numpy("M8[M]").astype(int)
    values, times = rows["value"].to_numpy(), rows["available_at"].to_numpy()
    for name, begin, end in zip(names.tolist(), [0, *ends], ends, strict=False):
        if name not in catalog:
            continue
        step, start = catalog[name]["step"], int(months[begin])
        positions = (months[begin:end] - start) // step
        spaced, available_at = np.full(positions[-1] + 1, np.nan), np.zeros(positions[-1] + 1, times.dtype)
        spaced[positions], available_at[positions] = values[begin:end], times[begin:end]
        yield LaidOut(name, step, start, catalog[name]["cumulative"], spaced, available_at)
