"""Comparing a series as it was just read with what is stored: new values, revisions and rebases."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

SAME = 1e-10  # a spreadsheet keeps 15 digits, so a saved number may differ by this share


class Values(NamedTuple):
    """One series' rows, sorted by period and then by `known_at`."""

    period: NDArray[Any]
    value: Floats
    known_at: NDArray[Any]  # a release time or NaT for what was read; available_at for what is stored
    is_provisional: Bools
    quantity: Floats  # bought at that price, or 0 if the source does not say
    is_rescaled: Bools  # we carried it to another base or unit

    def take(self, rows: Any) -> "Values":
        return Values._make([column[rows] for column in self])

    @property
    def is_latest(self) -> Bools:
        """Marks the last vintage of each period."""
        is_latest = np.ones(len(self.period), bool)
        is_latest[:-1] = self.period[1:] != self.period[:-1]
        return is_latest

    def find(self, periods: NDArray[Any]) -> tuple[Bools, NDArray[np.intp]]:
        """Which of these periods are here, and the row of each one's last vintage."""
        rows = np.searchsorted(self.period, periods, side="right") - 1
        return (self.period[rows] == periods if len(self.period) else rows >= 0), rows

    def at(self, periods: NDArray[Any]) -> Floats:
        """The latest values for these periods, with NaN where there is none."""
        is_found, rows = self.find(periods)
        return (
            np.where(is_found, self.value[rows], np.nan) if len(self.period) else np.full(len(rows), np.nan)
        )

    def overlay(self, newer: "Values") -> "Values":
        """One row for each period that either has, preferring `newer`."""
        both = Values(*map(np.concatenate, zip(self, newer, strict=True)))
        both = both.take(np.argsort(both.period, kind="stable"))
        return both.take(both.is_latest)


def is_same(first: Floats, second: Floats) -> Bools:
    return np.abs(first - second) <= SAME * np.abs(second)


def compare(read: Values, stored: Values) -> tuple[Bools, Bools]:
    """Which rows add something, and which are dated by their own release time.

    A correction under an old release time is known only from today.
    """
    is_latest, is_dated = read.is_latest, ~np.isnat(read.known_at)
    is_repeat = np.zeros(len(read.value), bool)
    if len(stored.value):
        is_known, rows = stored.find(read.period)
        before = stored.take(rows)
        is_dated &= ~is_known | (read.known_at > before.known_at)
        is_repeat = is_known & _repeats(read, before)
    if not is_latest.all():  # a later vintage is compared with the one before it
        later = np.flatnonzero(~is_latest & is_dated) + 1
        is_repeat[later] = _repeats(read.take(later), read.take(later - 1))
    return (is_dated | is_latest) & ~is_repeat, is_dated


def find_ratio(old: Floats, new: Floats) -> float | None:
    """The constant between two versions of a history, rounding and a few revisions aside."""
    old, new = _usable(old, new)
    if not len(old) or (ratio := float(np.median(new / old))) <= 0:
        return None
    fits = np.abs(new - ratio * old) <= _rounding(old, new, ratio) + 2e-4 * np.abs(new)
    if fits.mean() < 0.6 or is_same(new, old)[~fits].any():  # a new base leaves no value as it was
        return None
    return float(np.abs(new[fits]).sum() / np.abs(old[fits]).sum())


def find_rebase(old: Floats, new: Floats) -> float | None:
    """The ratio of two versions, if a correction or a rounding cannot explain it as well as a new base."""
    ratio = find_ratio(old, new)
    if ratio is None or abs(ratio - 1) < 0.005:
        return None
    old, new = _usable(old, new)
    rounding, levels = _rounding(old, new, ratio), len(np.unique(old))
    is_beyond_rounding = abs(ratio - 1) * np.abs(old).max() > 3 * rounding
    # A correction adds one amount throughout. With only two levels, rounding must not be what tells it apart.
    is_proportional = np.ptp(new - old) > (2 * rounding if levels < 3 else 1e-9 * np.abs(new).max())
    is_too_large = levels >= 3 and not 0.8 < ratio < 1.25  # for a correction by one amount
    return ratio if levels > 1 and is_beyond_rounding and (is_proportional or is_too_large) else None


def find_rounded(old: Floats, new: Floats) -> Bools:
    """The values that have only lost digits. One 100.4 that becomes 100 is a revision, so most must have."""
    is_rounded = ~is_same(new, old) & (np.abs(new - old) <= 0.500001 * 10.0 ** -_decimals(new))
    return is_rounded & (is_rounded.mean() > 0.5 and len(np.unique(old[is_rounded])) >= 3)


def is_more_precise(old: Floats, new: Floats) -> bool:
    """Whether most values have only gained digits."""
    return bool((np.abs(new - old) <= 0.500001 * 10.0 ** -_decimals(old)).mean() > 0.5)


def is_repair(before: Values, after: Values) -> bool:
    """Whether a change removes jumps from a series, as the correction of a run of wrong values does."""
    old, new = _usable(np.abs(before.value), np.abs(after.at(before.period)))
    old_steps, new_steps = (np.abs(np.diff(np.log(values.clip(1e-300)))) for values in (old, new))
    is_edge = np.diff(is_same(new, old))  # between a changed value and one that stays
    if not is_edge.any():
        return False
    is_jump = old_steps[is_edge].max() > max(0.03, 4 * np.median(new_steps))
    return bool(is_jump and new_steps[is_edge].sum() < old_steps[is_edge].sum() / 2)


def _repeats(rows: Values, before: Values) -> Bools:
    return (
        is_same(rows.value, before.value)
        & is_same(rows.quantity, before.quantity)
        & (rows.is_provisional == before.is_provisional)
        & (rows.is_rescaled == before.is_rescaled)
    )


def _usable(old: Floats, new: Floats) -> tuple[Floats, Floats]:
    is_usable = (old != 0) & ~np.isnan(old + new)
    return old[is_usable], new[is_usable]


def _decimals(values: Floats) -> int:
    """The most decimal places that any of the values has, up to 8."""
    scaled = values[:, None] * 10.0 ** np.arange(8)
    return int((np.abs(scaled - np.round(scaled)) > 1e-13 * np.abs(scaled)).sum(axis=1).max())


def _rounding(old: Floats, new: Floats, ratio: float) -> float:
    """How far the rounding of both can put a new value from its old one times the ratio."""
    return 0.5 * (10.0 ** -_decimals(new) + ratio * 10.0 ** -_decimals(old))
