"""What is news in a series that was read again: new periods, revisions, a rebase or a likely mistake."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

SAME = 1e-10  # a spreadsheet keeps 15 digits, so a saved number may differ by this share
FAR_OFF = 6.5  # "about 10 times": the largest real monthly jump on record here is a tripling
REBASE_PERIODS = 6


class Values(NamedTuple):
    """One series' rows, sorted by period and then by `known_at`."""

    period: NDArray[Any]
    value: Floats
    known_at: NDArray[Any]  # a release time or NaT for what was read; available_at for what is stored
    is_provisional: Bools

    def take(self, rows: Any) -> "Values":
        return Values(*(column[rows] for column in self))


@dataclass
class News:
    """Each array has an entry for each row that was read."""

    is_news: Bools
    is_dated: Bools  # its release time dates it. A correction under an old release time is dated today.
    rebase: float | None = None
    doubts: dict[int, str] = field(default_factory=dict)  # rows to hold back, with the reason


def compare(read: Values, stored: Values, *, is_price: bool, is_trusted: bool = False) -> News:
    count = len(read.value)
    is_last = np.ones(count, bool)
    is_last[:-1] = read.period[1:] != read.period[:-1]
    old, was_provisional = np.full(count, np.nan), np.zeros(count, bool)
    is_dated = ~np.isnat(read.known_at)
    if len(stored.value):
        position = np.minimum(np.searchsorted(stored.period, read.period), len(stored.period) - 1)
        is_known = stored.period[position] == read.period
        old[is_known] = stored.value[position[is_known]]
        was_provisional = stored.is_provisional[position]
        is_dated &= ~is_known | (read.known_at > stored.known_at[position])
    is_news = is_dated | is_last
    if len(stored.value) or not is_last.all():
        is_news &= _differs(read, is_news, old, was_provisional)
    rebase = None
    if len(stored.value) and (is_revised := is_news & ~np.isnan(old)).any():
        is_news &= ~_is_rerounded(read.value, old, is_revised & (read.is_provisional == was_provisional))
        shared = is_last & ~np.isnan(old)
        # A constant price that is corrected throughout is a correction, not a new base.
        if is_news[shared].mean() > 0.5 and np.ptp(old[shared]) > 0:
            rebase = find_rebase(old[shared], read.value[shared])
    if is_trusted or not is_news.any():
        return News(is_news, is_dated, rebase)
    if rebase is None:
        return News(is_news, is_dated, None, _doubts(read, is_news, stored, is_price))
    if _is_power_of_ten(rebase) and is_price:
        reason = f"the whole series is {_times(rebase)} what it was"
        return News(is_news, is_dated, None, dict.fromkeys(np.flatnonzero(is_news).tolist(), reason))
    rescaled = stored._replace(value=stored.value * rebase)
    return News(is_news, is_dated, rebase, _doubts(read, is_news, rescaled, is_price))


def find_rebase(old: Floats, new: Floats) -> float | None:
    """The constant that turns one version of a history into the other, rounding and a few revisions aside."""
    is_usable = (old != 0) & ~np.isnan(old + new)
    old, new = old[is_usable], new[is_usable]
    if len(old) < REBASE_PERIODS:
        return None
    factor = float(np.median(new / old))
    if factor <= 0 or abs(factor - 1) < 0.005:
        return None
    rounding = 0.5 * (10.0 ** -_decimals(new).max() + factor * 10.0 ** -_decimals(old).max())
    fits = np.abs(new - factor * old) <= rounding + 2e-4 * np.abs(new)
    return float(np.abs(new[fits]).sum() / np.abs(old[fits]).sum()) if fits.mean() >= 0.8 else None


def _differs(read: Values, is_candidate: Bools, old: Floats, was_provisional: Bools) -> Bools:
    """Each vintage is compared with the one before it, and a period's first with what is stored."""
    before, was_provisional = old.copy(), was_provisional.copy()
    follows = np.flatnonzero((read.period[1:] == read.period[:-1]) & is_candidate[:-1]) + 1
    before[follows], was_provisional[follows] = read.value[follows - 1], read.is_provisional[follows - 1]
    return ~(np.abs(read.value - before) <= SAME * np.abs(before)) | (read.is_provisional != was_provisional)


def _decimals(values: Floats) -> NDArray[np.int64]:
    scaled = values[:, None] * 10.0 ** np.arange(8)
    return (np.abs(scaled - np.round(scaled)) > 1e-13 * np.abs(scaled)).sum(axis=1)


def _is_rerounded(new: Floats, old: Floats, is_revised: Bools) -> Bools:
    """One 100.4 that becomes 100 is a revision. When most changes look so, the precision has changed."""
    rows = np.flatnonzero(is_revised)
    gap = np.abs(new[rows] - old[rows])
    coarser = np.minimum(_decimals(new[rows]), _decimals(old[rows]))
    result = np.zeros(len(new), bool)
    if (fits := gap <= 0.500001 * 10.0**-coarser).any():
        fits = gap <= 0.500001 * 10.0 ** -coarser[fits].max()
        result[rows] = fits & (fits.sum() >= max(3, len(rows) / 2))
    return result


def _doubts(read: Values, is_news: Bools, stored: Values, is_price: bool) -> dict[int, str]:
    """New values that are far off the nearest accepted one. A value that is held back vouches for nothing."""
    both = np.concatenate([stored.value, read.value])
    if both.min() > 0 and both.max() < FAR_OFF * both.min():
        return {}
    if not _is_steady(stored.value if len(stored.value) or not is_price else read.value, is_price):
        return {}
    positive = both[both > 0]
    accepted, accepted_period = float(np.median(positive[:5])), None
    positions = np.searchsorted(stored.period, read.period, side="right") - 1
    doubts = {}
    for row in np.flatnonzero(is_news).tolist():
        value, at = read.value[row], max(positions[row], 0)
        is_nearer = len(stored.value) and (accepted_period is None or stored.period[at] > accepted_period)
        reference = stored.value[at] if is_nearer and stored.value[at] > 0 else accepted
        # Correcting a slip that was accepted brings a value back to its neighbour.
        is_revision = len(stored.value) and stored.period[at] == read.period[row]
        if value <= 0:
            doubts[row] = f"it is not above zero, and the value next to it is {reference:g}"
        elif not _is_near(value, reference) and not (
            is_revision and at and _is_near(value, stored.value[at - 1])
        ):
            what = "its earlier value" if is_revision else "the value next to it"
            doubts[row] = f"it is {_times(value / reference)} {what}, {reference:g}"
        else:
            accepted, accepted_period = value, read.period[row]
    return doubts


def _is_near(value: float, other: float) -> bool:
    return other / FAR_OFF < value < other * FAR_OFF


def _is_steady(values: Floats, is_price: bool) -> bool:
    """Rates, balances and year-to-date totals jump tenfold by nature, so only steady series are checked."""
    jumps = np.abs(np.diff(np.log(values[values > 0])))
    if not is_price:
        return len(values) >= 12 and values.min() > 0 and jumps.max() < np.log(1.5)
    wild = ((jumps > np.log(2)) & (jumps < np.log(FAR_OFF))).sum()
    allowed = 0.05 * len(values)
    return bool(values.max() > 0 and wild <= max(2, allowed) and (values < 0).sum() <= max(1, allowed))


def _is_power_of_ten(factor: float) -> bool:
    exponent = np.log10(factor)
    return bool(round(exponent) != 0 and abs(exponent - round(exponent)) < 0.01)


def _times(ratio: float) -> str:
    return f"about {ratio:,.0f} times" if ratio > 1 else f"about 1/{1 / ratio:,.0f} of"
