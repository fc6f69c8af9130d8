"""Whether actuals still behave as the published forecasts said. Errors are tested, never price levels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.history import Bools, Floats

Z90 = 1.2816
LEAST_SPREAD = 0.001  # a price that has never moved has no range, and rounding is no shock
SHOCK = 3.2
SLACK, BIAS = 0.5, 4.0  # the CUSUM's allowance and its limit, in standard deviations
WINDOW, OUTSIDE = 12, 7


class Record(NamedTuple):
    """A row for each actual, oldest first, with the last forecast that was published before it."""

    horizon: NDArray[Any]
    actual: Floats
    p10: Floats
    p50: Floats
    p90: Floats


class Verdict(NamedTuple):
    """What was the case after each actual."""

    surprise: Floats  # the error that is new in this period, in standard deviations
    is_shock: Bools
    bias: Floats  # 1 in a run of actuals above the forecast, -1 below, else 0
    is_volatile: Bools


def judge(record: Record) -> Verdict:
    surprise = _surprises(record)
    bias = _bias(surprise)
    outside = np.convolve(np.abs(surprise) > Z90, np.ones(WINDOW))[: len(surprise)]
    return Verdict(surprise, np.abs(surprise) > SHOCK, bias, _held(outside, OUTSIDE, OUTSIDE - 3))


def _surprises(record: Record) -> Floats:
    """Months that arrive together share one forecast, so each counts only what it adds to the error."""
    error = np.log(record.actual / record.p50)
    spread = np.maximum(np.log(record.p90 / record.p10) / (2 * Z90), LEAST_SPREAD)
    follows = np.flatnonzero((np.diff(record.horizon) == 1) & (record.horizon[1:] > 1)) + 1
    error[follows] -= error[follows - 1]
    spread[follows] /= np.sqrt(record.horizon[follows])
    return error / spread


def _bias(surprise: Floats) -> Floats:
    """A two-sided CUSUM. One shock is clipped, so that it cannot pass for a run."""
    sums = np.zeros((len(surprise) + 1, 2))
    for row, value in enumerate(np.clip(surprise, -2.5, 2.5)):
        sums[row + 1] = np.clip(sums[row] + np.array([value, -value]) - SLACK, 0, BIAS + 1)
    return 1.0 * _held(sums[1:, 0], BIAS, BIAS / 3) - _held(sums[1:, 1], BIAS, BIAS / 3)


def _held(statistic: Floats, opens: float, closes: float) -> Bools:
    """Open from reaching one limit until falling to the other, so that an alert does not flicker."""
    rows = np.arange(len(statistic))
    opened = np.maximum.accumulate(np.where(statistic >= opens, rows, -1))
    return opened > np.maximum.accumulate(np.where(statistic <= closes, rows, -1))
