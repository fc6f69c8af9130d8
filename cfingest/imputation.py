"""Filling short inner gaps, by Akima's spline (the hybrid paper) or a line in time (the PINN paper).

Nothing is added before a series' first value or after its last.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfingest.revisions import Floats

Method = Literal["linear", "akima"]
Cumulative = Literal["flow", "stock", "auto"]

AKIMA_REACH = 3  # a piece of the spline depends on this many values on each side


class Filled(NamedTuple):
    values: Floats
    methods: dict[int, str]  # by position, for the values that were filled
    rests_on: dict[int, NDArray[np.intp]]  # the positions of the values that each was worked out from


def fill(values: Floats, method: Method, longest: int) -> Filled:
    """Fill each run of at most `longest` NaNs in values that are evenly spaced in time."""
    known, missing = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(values))
    filled = Filled(values.copy(), {}, {})
    if len(known) < 2 or not len(missing):
        return filled
    missing = missing[(missing > known[0]) & (missing < known[-1])]
    after = np.searchsorted(known, missing)
    is_short = known[after] - known[after - 1] - 1 <= longest
    missing, after = missing[is_short], after[is_short]
    line = curve = np.interp(missing, known, values[known])
    is_curved = np.zeros(len(missing), bool)
    if method == "akima" and len(known) > 2:
        from scipy.interpolate import Akima1DInterpolator

        curve = Akima1DInterpolator(known, values[known])(missing)
        is_curved = (curve > 0) | (line <= 0)  # a spline can overshoot below zero; a line cannot
    filled.values[missing] = np.where(is_curved, curve, line)
    reach = AKIMA_REACH if method == "akima" else 1
    for position, index, curved in zip(missing.tolist(), after, is_curved, strict=True):
        filled.methods[position] = "akima" if curved else "linear"
        filled.rests_on[position] = known[max(index - reach, 0) : index + reach]
    return filled


def fill_year_to_date(values: Floats, first: int, per_year: int, kind: Cumulative, longest: int) -> Filled:
    """Fill each year alone, by lines, since the count restarts.

    `first` is the first value's place in its year.
    A flow starts the year at zero, so a missing January is half of a February that holds both months.
    A stock, such as floor space under construction, starts the year near its first reported level.
    """
    is_stock = _is_stock(values, first, per_year, kind)
    filled = Filled(values.copy(), {}, {})
    for start in range(-first, len(values), per_year):
        begin = max(start, 0)
        year = values[begin : start + per_year]
        if np.isnan(year).all():
            continue
        opening = int(np.argmax(~np.isnan(year)))
        part = fill(np.append(year[opening] if is_stock else 0.0, year), "linear", longest)
        for index, how in part.methods.items():
            position = begin + index - 1
            filled.values[position] = part.values[index]
            filled.methods[position] = f"{how} within the year"
            filled.rests_on[position] = begin + part.rests_on[index][part.rests_on[index] > 0] - 1
    return filled


def to_flows(values: Floats, first: int, per_year: int, kind: Cumulative) -> Floats:
    """What each period added to a year-to-date total. A stock is returned as it is."""
    if _is_stock(values, first, per_year, kind):
        return values
    flows = np.diff(values, prepend=np.nan)
    is_opening = (first + np.arange(len(values))) % per_year == 0
    flows[is_opening] = values[is_opening]
    flows[0] = values[0] / (first + 1)
    return flows


def _is_stock(values: Floats, first: int, per_year: int, kind: Cumulative) -> bool:
    """A flow's total grows about in step with the months counted, and a stock hardly does."""
    if kind != "auto":
        return kind == "stock"
    counted = (first + np.arange(len(values))) % per_year + 1
    growth = np.diff(np.log(np.where(values > 0, values, np.nan))) / np.diff(np.log(counted + 0.0)).clip(1e-9)
    growth = growth[(counted[1:] > 1) & ~np.isnan(growth)]
    return bool(len(growth)) and bool(np.median(growth) < 0.4)
