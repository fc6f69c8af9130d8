"""Empirical mode decomposition in numba, for the `ext_EMD` hook of EMD-signal's CEEMDAN.

It gives what the library's `EMD(FIXE=SIFTS)` gives: cubic envelopes through the extrema, two of which
are mirrored beyond each end (Rilling, Flandrin and Goncalves, 2003), and a fixed number of sifts.
"""

from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cfmodels.series import Floats

SIFTS = 4
Places = NDArray[np.int64]


class Sifter:
    def emd(self, signal: Floats, times: Floats | None = None, max_imf: int = -1) -> Floats:
        """A row for each intrinsic mode function, fastest first, and then the residue."""
        if max_imf < 0:
            return _sift_fully(signal.tobytes())
        return _sift(signal, max_imf)


@lru_cache(maxsize=2048)
def _sift_fully(signal: bytes) -> Floats:
    """CEEMDAN asks for every mode only of its noise, which a fixed seed makes the same each time."""
    values = np.frombuffer(signal).copy()
    rows = _sift(values, len(values).bit_length() + 2).copy()
    rows.flags.writeable = False
    return rows


@njit(cache=True)
def _sift(signal: Floats, max_imf: int) -> Floats:
    size = len(signal)
    rows = np.empty((max_imf + 1, size))
    residue = signal.copy()
    count = 0
    while count < max_imf:
        mode = residue.copy()
        sifts = 0
        while sifts < SIFTS and _subtract_local_mean(mode):
            sifts += 1
        if sifts < SIFTS:
            break
        for t in range(size):
            rows[count, t] = mode[t]
            residue[t] -= mode[t]
        count += 1
    for t in range(size):
        rows[count, t] = residue[t]
    return rows[: count + 1]


@njit(cache=True)
def _subtract_local_mean(signal: Floats) -> bool:
    """One sift, in place. False if the signal has too few extrema to be more than a trend."""
    turns = _turns(signal)
    last = len(turns) - 1
    if last < 4:
        return False
    heights = np.empty(len(turns))
    for i in range(len(turns)):
        heights[i] = signal[turns[i]]
    left_axis, left_near, left_far = _mirror(turns, heights, 0, 1)
    right_axis, right_near, right_far = _mirror(turns, heights, last, -1)
    x, y = np.empty(len(turns) + 8), np.empty(len(turns) + 8)
    for envelope in range(2):  # maxima and minima alternate
        count = 0
        for first, stop, step, axis in (
            (left_far, left_near - 1, -1, left_axis),
            (1, last, 1, 0),
            (right_near, right_far - 1, -1, right_axis),
        ):
            for i in range(first, stop, step):
                if i % 2 == envelope:
                    x[count], y[count] = 2 * axis + step * turns[i], heights[i]
                    count += 1
        _subtract_half_spline(signal, x[:count], y[:count])
    return True


@njit(cache=True)
def _turns(signal: Floats) -> Places:
    """The first point, every extremum and the last point. A flat top or bottom turns at its middle."""
    turns = np.zeros(len(signal), np.int64)
    count, level_since, slope = 1, 0, 0.0
    for t in range(1, len(signal)):
        change = signal[t] - signal[t - 1]
        if change != 0:
            if change * slope < 0:
                turns[count] = round((level_since + t - 1) / 2)
                count += 1
            level_since, slope = t, change
    turns[count] = len(signal) - 1
    return turns[: count + 1]


@njit(cache=True)
def _mirror(turns: Places, heights: Floats, end: int, inwards: int) -> tuple[int, int, int]:
    """The axis to reflect about at one end, and the nearest and farthest of the turns to reflect."""
    extrema = len(turns) - 2
    first, second = end + inwards, end + 2 * inwards
    if (heights[end] - heights[second]) * (heights[first] - heights[second]) <= 0:
        return turns[end], end, end + 3 * inwards  # the end lies beyond the envelope, so it counts as a turn
    far = end + min(5, extrema) * inwards
    if abs(turns[far - inwards] - turns[first]) >= abs(turns[first] - turns[end]):
        return turns[first], second, far
    return turns[end], first, end + min(4, extrema) * inwards


@njit(cache=True)
def _subtract_half_spline(signal: Floats, x: Floats, y: Floats) -> None:
    curvature = _curvature(x, y)
    t = 0
    for i in range(len(x) - 1):
        width = x[i + 1] - x[i]
        slope = (y[i + 1] - y[i]) / width - width * (2 * curvature[i] + curvature[i + 1]) / 6
        jerk = (curvature[i + 1] - curvature[i]) / (6 * width)
        while t < len(signal) and t <= x[i + 1]:
            u = t - x[i]
            signal[t] -= (y[i] + u * (slope + u * (curvature[i] / 2 + u * jerk))) / 2
            t += 1


@njit(cache=True)
def _curvature(x: Floats, y: Floats) -> Floats:
    """Second derivatives at the knots of a not-a-knot cubic spline, or of a natural one through three."""
    last = len(x) - 1
    curvature, ratio = np.zeros(len(x)), np.zeros(len(x))
    for i in range(1, last):  # a tridiagonal system, with the end conditions folded into its outer rows
        before, after = x[i] - x[i - 1], x[i + 1] - x[i]
        below, diagonal, above = before, 2 * (before + after), after
        if last > 2 and i == 1:
            diagonal += before * (before + after) / after
            above -= before**2 / after
        if last > 2 and i == last - 1:
            diagonal += after * (before + after) / before
            below -= after**2 / before
        pivot = diagonal - below * ratio[i - 1]
        ratio[i] = above / pivot
        bend = 6 * ((y[i + 1] - y[i]) / after - (y[i] - y[i - 1]) / before)
        curvature[i] = (bend - below * curvature[i - 1]) / pivot
    for i in range(last - 2, 0, -1):
        curvature[i] -= ratio[i] * curvature[i + 1]
    if last > 2:
        for end, near, far in ((0, 1, 2), (last, last - 1, last - 2)):
            reach = (x[end] - x[near]) / (x[near] - x[far])
            curvature[end] = curvature[near] + reach * (curvature[near] - curvature[far])
    return curvature
