"""Values that do not fit their series.

A slip of scale is so far off that it is held back. A spike may be real, so it is stored, but models do not
lean on it. Both are judged by the bulk of the series, so that one mistake cannot hide another.
"""

from collections import deque
from statistics import median_low

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cfingest.revisions import Bools, Floats

FAR_OFF = 6.5  # "about 10 times": the largest real monthly jump on record here is a tripling
CLIMB = 2.5  # the largest step of a real climb, such as gas in a cold spell
NEIGHBOURS = 5  # a value is compared with the median of this many
# A spike is 10 times the series' usual change, within these bounds.
TIMES_USUAL, LEAST_SPIKE, SURE_SPIKE = 10, np.log(1.35), np.log(2.5)
WIDEST_SPIKE = 2
STRAY_GAP = 24  # periods between a lone first or last value and the rest


def is_steady(values: Floats, *, is_price: bool) -> bool:
    """Whether ratios mean anything in a series. Growth rates and balances jump tenfold by nature."""
    changes = _changes(values)
    if is_price:
        is_wild = len(changes) >= 12 and np.median(changes) > np.log(1.5)
        return bool(values.max() > 0 and (values < 0).sum() <= max(2, 0.1 * len(values)) and not is_wild)
    is_positive = (values <= 0).sum() <= max(1, 0.02 * len(values))
    return bool(is_positive and len(changes) >= 5 and np.quantile(changes, 0.6) < np.log(1.15))


def find_slips(values: Floats, is_settled: Bools, *, is_price: bool) -> dict[int, float]:
    """The positions of the values that are far off their neighbours, each with the neighbours' level.

    The search starts at the median and walks both ways. A settled value is stored already: it is no slip,
    and it says where the bulk of the series is.
    """
    if values.min() > 0 and _stays_near(values):
        return {}
    if not is_steady(values, is_price=is_price):
        return {}
    is_bulk = (values > 0) & is_settled
    bulk = np.flatnonzero(is_bulk if is_bulk.any() else values > 0)
    start = int(bulk[np.argsort(values[bulk])[len(bulk) // 2]])
    # An indicator may turn negative, and a rate in percent, which is small and restless, may fall to nothing.
    is_rate = not is_price and values[start] < 25 and np.quantile(_changes(values), 0.6) > 0.03
    is_free = is_settled | (values < (-np.inf if is_price else values[start] if is_rate else 0))
    numbers, slips = values.tolist(), {}
    for positions in (range(start + 1, len(values)), range(start - 1, -1, -1)):
        passed = deque([numbers[start]] * NEIGHBOURS, NEIGHBOURS)
        for position in positions:
            value, level = numbers[position], median_low(passed)
            beside = (*numbers[max(position - 1, 0) : position], *numbers[position + 1 : position + 2])
            if not (is_free[position] or _fits(value, level, passed[-1], beside)):
                slips[position] = level
            elif value > 0:
                passed.append(value)
    return slips


def yearly_shape(totals: Floats, counted: NDArray[np.int64]) -> Floats:
    """What a year-to-date series is divided by to be level: the months counted, or 1 if it is a stock."""
    is_positive = totals > 0
    roughness = [np.abs(np.diff(np.log((totals / by)[is_positive]))).sum() for by in (counted, 1)]
    return counted.astype(float) if roughness[0] < roughness[1] else np.ones(len(totals))


def find_spikes(values: Floats, per_year: int) -> Bools:
    """Marks each value, or pair, that jumps far beyond the series' usual change and comes straight back.

    The values are evenly spaced, with NaN for gaps. The last has had no time to come back.
    """
    is_spike = _find_returns(values, _least_spike(values))
    return is_spike & ~_is_seasonal(is_spike, per_year)


def find_wild_quotes(values: Floats) -> Bools:
    """Marks the spikes among daily quotes or purchases. These scatter, so only a large one counts."""
    return _find_returns(values, SURE_SPIKE if _least_spike(values) else None)


def ends_in_jump(values: Floats) -> bool:
    """Whether the last value may turn out to be a spike."""
    logs, least = _logarithms(values)[1], _least_spike(values)
    return least is not None and _is_apart(logs[-1], logs[-2:-5:-1], least)


def find_stray(values: Floats) -> int | None:
    """The position of a first or last value that is years from any other, as when its year is mistyped."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) < 3:
        return None
    return next(
        (int(known[end]) for end, near in ((-1, -2), (0, 1)) if abs(known[end] - known[near]) > STRAY_GAP),
        None,
    )


def _find_returns(values: Floats, least: float | None) -> Bools:
    is_spike = np.zeros(len(values), bool)
    if least is None:
        return is_spike
    known, logs = _logarithms(values)
    is_far = np.zeros(len(logs), bool)
    for width in range(1, WIDEST_SPIKE + 1):
        windows = sliding_window_view(logs, width + 2)
        before, inner, after = windows[:, :1], windows[:, 1:-1], windows[:, -1:]
        height = np.minimum(np.abs(inner - before), np.abs(inner - after)).min(axis=1)
        is_soon = known[width + 1 :] - known[: -width - 1] <= width + 3
        has_returned = is_soon & (np.abs(after - before)[:, 0] < height / 3)
        for first in np.flatnonzero(has_returned & (height > min(least * width, SURE_SPIKE))):
            # The right value between two spikes looks like a spike too, but not beside more neighbours.
            level = np.median(logs[max(first - 3, 0) : first + width + 5])
            is_far[first + 1 : first + 1 + width] |= np.abs(inner[first] - level) > least / 2
    is_far[0] = known[3] - known[0] <= 4 and _is_apart(logs[0], logs[1:4], max(least, np.log(2)))
    is_spike[known[is_far]] = True
    return is_spike


def _stays_near(values: Floats) -> bool:
    if values.max() < FAR_OFF * values.min():
        return True
    windows = sliding_window_view(values, min(NEIGHBOURS + 1, len(values)))
    return bool((windows.max(axis=1) < FAR_OFF * windows.min(axis=1)).all())


def _fits(value: float, level: float, last: float, beside: tuple[float, ...]) -> bool:
    """A value fits its neighbours' level, or tops a steep climb from it, or follows an accepted new level."""
    return (
        _is_near(value, level, FAR_OFF)
        or any(_is_near(value, other, CLIMB) and _is_near(other, level, FAR_OFF) for other in beside)
        or (_is_near(value, last, FAR_OFF) and not _is_near(last, level, FAR_OFF))
    )


def _changes(values: Floats) -> Floats:
    return np.abs(np.diff(np.log(values[values > 0])))


def _is_near(value: float, other: float, times: float) -> bool:
    return other / times < value < other * times


def _is_apart(end: float, nearest: Floats, least: float) -> bool:
    return bool(min(abs(end - nearest[0]), abs(end - np.median(nearest))) > least)


def _logarithms(values: Floats) -> tuple[NDArray[np.intp], Floats]:
    """The known positions and their logarithms. A growth rate crosses zero, so it gets asinh."""
    if (values < 0).any():
        known = np.flatnonzero(~np.isnan(values))
        return known, np.arcsinh(values[known] / np.abs(values[known]).mean())
    known = np.flatnonzero(values > 0)
    return known, np.log(values[known])


def _least_spike(values: Floats) -> float | None:
    """The smallest change in the logarithm that counts as a spike, or None if the series can have none."""
    changes = np.abs(np.diff(_logarithms(values)[1]))
    if len(changes) < 4 or changes.max() < LEAST_SPIKE:
        return None
    if np.quantile(changes, 0.5, method="lower") > np.log(1.25):
        return None
    least = float(np.clip(TIMES_USUAL * np.quantile(changes, 0.7), LEAST_SPIKE, SURE_SPIKE))
    return max(least, np.log(3)) if (values < 0).any() else least


def _is_seasonal(is_spike: Bools, per_year: int) -> Bools:
    """A spike in the same period of three years running is the series' season."""
    is_seasonal = np.zeros(len(is_spike), bool)
    for position in np.flatnonzero(is_spike):
        years = slice(position, position + 3 * per_year, per_year)
        is_seasonal[years] |= is_spike[years].sum() == 3
    return is_seasonal
