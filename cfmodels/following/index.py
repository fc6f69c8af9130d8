"""The index that a price follows, blended and laid on that price's calendar."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cfmodels.following.priors import USUAL_VOLATILITY
from cfmodels.series import Floats, Series

Ints = NDArray[np.int64]

LAG_MONTHS = 4  # the mean delay of the part of a move that comes late
VOLATILITY_MONTHS = 36


def known_levels(index: Series) -> Floats:
    """Log values, with a straight line through any gap."""
    known = np.flatnonzero(~np.isnan(index.values))
    return np.interp(np.arange(len(index.values)), known, np.log(index.values[known]))


def on_calendar(index: Series, rows: Floats, months: Ints, step: int) -> Floats:
    """The index's `rows`, one for each period from its first, as means over periods that start in `months`.

    Each month of a quarter or year has that period's row, and the first and last rows hold beyond the ends.
    """
    positions = (months[:, None] + np.arange(step) - index.start) // index.step
    return rows.take(positions, axis=0, mode="clip").mean(axis=1)


def blend(levels: Sequence[Floats], shares: Floats, quoted: Ints) -> Floats:
    """One log index from several. The shares are of the latest quote's price, and the rest stays fixed."""
    latest = (np.searchsorted(quoted, np.arange(len(levels[0]))) - 1).clip(0)
    ratios = (share * np.expm1(own - own[quoted[latest]]) for share, own in zip(shares, levels, strict=True))
    since_quote = np.log1p(sum(ratios))
    return np.cumsum(since_quote[quoted], axis=0)[latest] + since_quote


def lagged(levels: Floats, step: int) -> Floats:
    """A moving average that fades with age, along the first axis."""
    kept, result = (LAG_MONTHS / (LAG_MONTHS + 1)) ** step, levels.copy()
    for t in range(1, len(result)):
        result[t] += kept * (result[t - 1] - result[t])
    return result


def volatility(levels: Floats, step: int) -> float:
    """Of a month's change, lately. A few quiet periods do not prove that an index cannot move."""
    changes = np.diff(levels[-VOLATILITY_MONTHS // step - 1 :])
    return float(np.sqrt((changes @ changes + USUAL_VOLATILITY**2) / (step * len(changes) + 1)))
