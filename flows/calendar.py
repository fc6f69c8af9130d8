"""Laying stored values out on a complete calendar, with their gaps filled."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfingest.gaps import Filled, fill, fill_year_to_date
from flows.settings import Gaps


class LaidOut(NamedTuple):
    name: str
    step: int
    start: int  # months since January 1970
    filled: Filled
    available_at: NDArray[Any]


def lay_out(rows: pd.DataFrame, catalog: Mapping[str, Mapping[str, Any]], gaps: Gaps) -> Iterator[LaidOut]:
    """`rows` has series, period, value and available_at, and is sorted by the first two."""
    codes, names = pd.factorize(rows["series"])
    ends = np.cumsum(np.bincount(codes, minlength=len(names)))
    months = rows["period"].to_numpy("M8[M]").astype(int)
    values, times = rows["value"].to_numpy(), rows["available_at"].to_numpy()
    for name, begin, end in zip(names.tolist(), [0, *ends], ends, strict=False):
        if name not in catalog:
            continue
        step, cumulative, start = catalog[name]["step"], catalog[name]["cumulative"], int(months[begin])
        positions = (months[begin:end] - start) // step
        spaced, available_at = np.full(positions[-1] + 1, np.nan), np.zeros(positions[-1] + 1, times.dtype)
        spaced[positions], available_at[positions] = values[begin:end], times[begin:end]
        if cumulative:
            filled = fill_year_to_date(
                spaced, start % 12 // step, 12 // step, cumulative, gaps.method, gaps.longest
            )
        else:
            filled = fill(spaced, gaps.method, gaps.longest)
        yield LaidOut(name, step, start, filled, available_at)
