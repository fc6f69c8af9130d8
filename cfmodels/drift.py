"""Whether actuals still behave as the published forecasts said. Errors are tested, never price levels."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cfmodels.series import Bools, Floats

Z90, Z95 = 1.2816, 1.6449
LEAST_SPREAD = 0.001  # rounding is no shock
FIRST_MOVE = 0.01  # stands in for the usual move of a price that has never moved
PAST_CHANGES = 60  # past changes that say what is usual for a series
STICKY = 1 / 3  # a price that stands still this often is judged by the size of its moves
SEASONAL = 0.85  # a season counts if allowing for it shrinks the moves to this share
TAIL_LIMIT = 1.5  # the most that fat tails widen the limits
REVERTING = 0.92  # a return to the usual level counts if allowing for it shrinks the moves to this share
FEWEST_FITTED, SMALL_FIT = 48, 1.035  # changes that this needs, and its error out of sample over that in it
SHOCK = 2.75
SLACK, BIAS, CLIP = 0.5, 4.0, 2.5  # the CUSUM's allowance, its limit and the most that one error adds
WINDOW = 12
OUTSIDE = (8, 5, 3)  # actuals of a window outside the 80% range: to open, to open if erratic, and to resolve
ERRATIC = 2.5  # the variance of a window's z-scores, where 1 is expected
TOO_WIDE = (3.0, 2.0)  # the range over the errors' own spread: to open, and to resolve
BATCH = 100  # records that are judged at a time


class Record(NamedTuple):
    """A row for each actual, oldest first, with the last forecast that was published before it, or NaN."""

    origin: Floats  # any number that tells one origin from another
    horizon: Floats
    actual: Floats
    p10: Floats
    p50: Floats
    p90: Floats


class Signals(NamedTuple):
    """What was the case after each actual. Later rows change nothing about earlier ones."""

    z_score: Floats  # the error that is new in this period, in standard deviations
    is_shock: Bools
    bias: Floats  # 1 in a run of actuals above the forecast, -1 below, else 0
    volatility: Floats  # 1 while the ranges are too narrow, -1 while they are far too wide, else 0


class PastMoves(NamedTuple):
    """How a price had moved before each row that has a forecast."""

    move: Floats  # the root mean square of its moves, beyond its trend
    unseasonal: Floats  # the same, beyond its season too
    allowance: Floats  # 1 after many normal moves; more after few, or where some were far larger than most
    is_sticky: Bools


def detect(record: Record, per_year: int = 12) -> Signals:
    every_error, every_spread, periods = _new_errors(record)
    rows = np.flatnonzero(~np.isnan(every_error))  # most of a history came before the first forecast
    error, spread, periods = every_error[rows], every_spread[rows], periods[rows]
    levels = _windows(np.log(record.actual), PAST_CHANGES + 2)[rows]
    past = _past_moves(np.diff(levels)[:, :-1], per_year)
    z_score, (is_shock, is_sticky) = np.zeros(len(every_error)), np.zeros((2, len(every_error)), bool)
    # The published range tells how much of a seasonal swing the forecast foresees.
    usual = np.clip(spread, past.unseasonal * np.sqrt(periods), past.move * np.sqrt(periods))
    z_score[rows] = np.nan_to_num(error / _yardstick(spread, usual, past.allowance))
    is_shock[rows] = _is_unusual(levels, error, spread, periods, past) & (np.abs(error) > Z95 * spread)
    is_sticky[rows] = past.is_sticky
    is_narrow = _is_too_narrow(every_error, every_spread, z_score)
    is_wide = _is_too_wide(every_error, every_spread) & ~is_sticky & ~is_narrow
    return Signals(z_score, is_shock, _bias(z_score), 1.0 * is_narrow - is_wide)


def detect_each(records: Sequence[Record], per_year: int = 12) -> Iterator[Signals]:
    """As `detect`, on records laid end to end. Between them is a gap longer than any test looks back."""
    gap = np.full((len(Record._fields), PAST_CHANGES + 2), np.nan)
    for batch in (records[start : start + BATCH] for start in range(0, len(records), BATCH)):
        signals = detect(Record(*np.hstack([part for record in batch for part in (record, gap)])), per_year)
        start = 0
        for record in batch:
            yield Signals._make(field[start : start + len(record.actual)] for field in signals)
            start += len(record.actual) + gap.shape[1]


def _yardstick(spread: Floats, usual: Floats, allowance: Floats) -> Floats:
    """A range is tight around a sticky price and wide after a shock, so the price's past moves count too."""
    return np.maximum(np.sqrt(np.maximum(spread, usual) * usual) * allowance, LEAST_SPREAD)


def _is_unusual(levels: Floats, error: Floats, spread: Floats, periods: Floats, past: PastMoves) -> Bools:
    """Whether an error is large beside what the price's season, or its return to a level, leaves open."""
    z_score = error / _yardstick(spread, past.unseasonal * np.sqrt(periods), past.allowance)
    residual, usual = _beyond_reversion(levels)
    reverts = (usual < REVERTING * past.unseasonal) & (periods == 1) & ~past.is_sticky
    z_score = np.where(reverts, residual / _yardstick(usual, usual, past.allowance * SMALL_FIT), z_score)
    return np.abs(z_score) > SHOCK


def _beyond_reversion(levels: Floats) -> tuple[Floats, Floats]:
    """Each change less what an AR(1) of the earlier log prices expected, and that model's past error."""
    before, changes = levels[:, :-1], np.diff(levels)
    before, changes = (part - _mean(part[:, :-1])[:, None] for part in (before, changes))
    slope = _mean((before * changes)[:, :-1]) / (_mean(before[:, :-1] ** 2) + 1e-18)
    residuals = changes - slope[:, None] * before
    is_long = np.isfinite(residuals[:, :-1]).sum(axis=1) >= FEWEST_FITTED
    return residuals[:, -1], np.where(is_long, np.sqrt(_mean(residuals[:, :-1] ** 2)), np.nan)


def _new_errors(record: Record) -> tuple[Floats, Floats, Floats]:
    """Each log error, its published standard deviation, and the periods that it covers.

    Months that arrive together share one forecast, so each counts only what it adds to the error.
    """
    error = np.log(record.actual / record.p50)
    spread = np.log(record.p90 / record.p10) / (2 * Z90)
    periods = record.horizon.copy()
    follows = np.flatnonzero(np.diff(record.origin) == 0) + 1
    error[follows] -= error[follows - 1]
    periods[follows] -= periods[follows - 1]
    return error, spread * np.sqrt(periods / record.horizon), periods


def _past_moves(changes: Floats, per_year: int) -> PastMoves:
    has_moved = np.abs(changes) > 1e-9
    is_sticky = (np.abs(changes) <= 1e-9).sum(axis=1) > STICKY * np.isfinite(changes).sum(axis=1)
    trend = np.where(is_sticky, 0, _mean(changes))
    sizes = np.sort(np.nan_to_num(np.abs(changes - trend[:, None]) * has_moved))
    # One earlier shock must not hide the next, unless the price has hardly ever moved otherwise.
    sizes[:, -1] = np.where(has_moved.sum(axis=1) > 2, sizes[:, -2], sizes[:, -1])
    sizes[sizes == 0] = np.nan
    move = np.nan_to_num(np.sqrt(_mean(sizes**2)), nan=FIRST_MOVE)
    tails = np.clip(np.nan_to_num(2 / np.pi * (move / _mean(sizes)) ** 2), 1, TAIL_LIMIT)
    small_sample = 1 + 2 / np.maximum(has_moved.sum(axis=1), 4)  # about Student's t over the normal, at SHOCK
    yearly = changes[:, per_year:] - changes[:, :-per_year]
    has_seasons = ~is_sticky & (np.isfinite(yearly).sum(axis=1) >= per_year)
    unseasonal = np.sqrt(_mean(yearly**2) / 2)
    has_seasons &= unseasonal < SEASONAL * move
    return PastMoves(move, np.where(has_seasons, unseasonal, move), tails * small_sample, is_sticky)


def _bias(z_score: Floats) -> Floats:
    """A two-sided CUSUM. One shock is clipped, so that it cannot pass for a run."""
    clipped = np.clip(z_score, -CLIP, CLIP)
    above, below = (_with_hysteresis(s >= BIAS, s <= BIAS / 3) for s in (_cusum(clipped), _cusum(-clipped)))
    return 1.0 * above - below


def _cusum(values: Floats) -> Floats:
    total, totals = 0.0, []
    for value in values.tolist():
        total = min(max(total + value - SLACK, 0), BIAS + 1) if total or value else 0.0
        totals.append(total)
    return np.array(totals)


def _is_too_narrow(error: Floats, spread: Floats, z_score: Floats) -> Bools:
    outside = np.nansum(_windows(np.abs(error) > Z90 * np.maximum(spread, LEAST_SPREAD), WINDOW), axis=1)
    # Differences leave out a new trend, which is a bias.
    swings = np.diff(np.clip(z_score, -CLIP, CLIP), prepend=0) ** 2 / 2
    is_erratic = np.nansum(_windows(swings, WINDOW), axis=1) >= ERRATIC * WINDOW
    many, some, few = OUTSIDE
    return _with_hysteresis((outside >= many) | (outside >= some) & is_erratic, outside <= few)


def _is_too_wide(error: Floats, spread: Floats) -> Bools:
    shares = np.maximum(np.abs(error), LEAST_SPREAD) / np.maximum(spread, LEAST_SPREAD)
    excess = _windows(shares**2, WINDOW).mean(axis=1) ** -0.5
    return _with_hysteresis(excess >= TOO_WIDE[0], ~(excess > TOO_WIDE[1]))


def _with_hysteresis(opens: Bools, closes: Bools) -> Bools:
    """Open from reaching one limit until falling to a lower one, so that an alert does not flicker."""
    rows = np.arange(len(opens))
    return np.maximum.accumulate(np.where(opens, rows, -1)) > np.maximum.accumulate(
        np.where(closes, rows, -1)
    )


def _windows(values: NDArray[Any], length: int) -> Floats:
    """A row for each value, ending in it, and NaN before the first."""
    return sliding_window_view(np.r_[np.full(length - 1, np.nan), values], length)


def _mean(rows: Floats) -> Floats:
    """Of each row's known values; unlike nanmean, without a warning where there are none."""
    counts = np.isfinite(rows).sum(axis=1)
    return np.nansum(rows, axis=1) / np.where(counts, counts, np.nan)
