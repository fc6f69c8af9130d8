"""Reading quotes by period: what they say today, and what they said at the same point of earlier periods."""

import numpy as np
from numpy.typing import NDArray

from cfmodels.series import Floats, Month, Quotes, Series

Days = NDArray[np.datetime64]

DAY = np.timedelta64(1, "D")
STRAY = 0.25  # in logs; a quote this far from both neighbours is passed over
STALE = 45 * DAY  # an older quote says nothing of where a market stands


def first_days(months: NDArray[np.int64] | Month) -> Days:
    return np.asarray(months).astype("M8[M]").astype("M8[D]")


def monthly_means(name: str, quotes: Quotes, *, is_target: bool) -> Series | None:
    """The series of a frame's quotes. Its last month counts only if no further quote was due in it."""
    months = quotes.days.astype("M8[M]").astype(int)
    spacing = np.median(np.diff(quotes.days[-90:])) if len(months) > 1 else DAY
    next_due = np.busday_offset(quotes.days[-1] + spacing, 0, roll="forward")
    count = months[-1] - months[0] + int(next_due >= first_days(months[-1] + 1))
    sums, counts = (np.bincount(months - months[0], weights)[:count] for weights in (quotes.values, None))
    if not len(counts := np.trim_zeros(counts, "b")):
        return None
    means = sums[: len(counts)] / np.where(counts, counts, np.nan)
    return Series(name, 1, int(months[0]), means, np.zeros(len(means), bool), is_target, quotes=quotes)


def is_price(series: Series) -> bool:
    """Judged by the periods' values, so that one day below zero, as oil once had, does not decide it."""
    return bool(np.nanmin(series.values) > 0)


def levels(series: Series) -> Quotes:
    """A series' quotes, or else its values as quotes of each period's last day. A price's are in logs.

    The newest quote has one neighbour, so a great jump counts once the next quote bears it out.
    """
    days, values = series.quotes or (first_days(series.months + series.step) - DAY, series.actuals)
    days, values = days[~np.isnan(values)], values[~np.isnan(values)]
    if not is_price(series):
        return Quotes(days, values)
    days, values = days[values > 0], np.log(values[values > 0])
    if not series.quotes or len(values) < 2:
        return Quotes(days, values)
    moves = np.diff(values)
    rise, fall = np.append(-moves[0], moves), np.append(-moves, moves[-1])
    is_stray = (np.minimum(rise, fall) > STRAY) | (np.maximum(rise, fall) < -STRAY)
    return Quotes(days[~is_stray], values[~is_stray])


def cutoffs(periods: NDArray[np.int64], last_day: np.datetime64) -> Days:
    """For each period, the day that lies as far after it as the day after `last_day` lies after the last."""
    today = last_day + DAY
    month = today.astype("M8[M]")
    months = periods - periods[-1] + month.astype(int)
    return np.minimum(first_days(months) + (today - month), first_days(months + 1))


def expected_means(quotes: Quotes, periods: NDArray[np.int64], step: int, cutoff: Days) -> Floats:
    """Each period's mean as seen on its cutoff day: the quotes so far, and the newest for the days to come.

    It is NaN where no recent quote was known.
    """
    start, end = first_days(periods), first_days(periods + step)
    until = np.minimum(cutoff, end)
    first, last = np.searchsorted(quotes.days, start), np.searchsorted(quotes.days, until)
    sums = np.append(0, np.cumsum(quotes.values))
    newest = np.where((last > 0) & (until - quotes.days[last - 1] <= STALE), quotes.values[last - 1], np.nan)
    so_far = np.where(last > first, (sums[last] - sums[first]) / np.maximum(last - first, 1), newest)
    elapsed = ((until - start) / (end - start)).clip(0)
    return np.where(elapsed == 1, so_far, elapsed * so_far + (1 - elapsed) * newest)


def unpriced_moves(quotes: Quotes, periods: NDArray[np.int64], step: int, steps: int) -> Floats:
    """(steps ahead, period): how far a later period's mean seemed to lie from this one's.

    The last column is today's. Each earlier one uses the quotes up to the same point after its own period.
    """
    ahead = periods + step * np.arange(steps + 1)[:, None]
    means = expected_means(quotes, ahead, step, cutoffs(periods, quotes.days[-1]))
    return means[1:] - means[0]
