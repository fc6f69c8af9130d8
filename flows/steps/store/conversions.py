"""Rows in another unit or tax basis than their series, and the factor between the two."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfingest.parsing.units import Measure
from cfingest.revisions import Bools, Values, find_ratio, is_same

UNSTATED = Measure(None, None)  # what a conversion is from, if a person gave a factor and no label changed


class Measures(NamedTuple):
    """The measure of each of a series' rows."""

    usual: Measure
    others: Mapping[date, Measure]

    def group(self, periods: NDArray[Any]) -> dict[Measure, Bools]:
        if not self.others:
            return {self.usual: np.ones(len(periods), bool)}
        stated = [self.others.get(period, self.usual) for period in periods.tolist()]
        return {measure: np.array([row == measure for row in stated]) for measure in dict.fromkeys(stated)}


def convert(rows: Values, factor: float, old: Measure, new: Measure) -> Values:
    """Where the unit changes, so does the quantity that was bought."""
    is_same_unit = not Measure(old.unit, None).change_to(Measure(new.unit, None))
    return rows._replace(
        value=rows.value * factor,
        quantity=rows.quantity if is_same_unit else rows.quantity / factor,
        is_rescaled=rows.is_rescaled | (factor != 1),
    )


def recorded_factor(conversions: Mapping[Measure, float], measure: Measure) -> float | None:
    """From a measure that the series had before to today's."""
    factors = [f for old, f in conversions.items() if old != UNSTATED and not old.change_to(measure)]
    return factors[-1] if factors else None


def convert_old_rows(
    read: Values,
    stored: Values,
    foreign: Mapping[Measure, Bools],
    own: Measure,
    conversions: Mapping[Measure, float],
) -> Values:
    """After a conversion a source may keep its old rows beside the new ones. They stay converted."""
    if any(rows.all() for rows in foreign.values()) or not len(stored.value):
        return read
    is_known, rows = stored.find(read.period)
    before = stored.take(rows)
    newer = np.flatnonzero(is_known & ~before.is_rescaled)
    for old, factor in conversions.items():
        if old != UNSTATED and not old.change_to(own):
            continue
        converted = convert(read, factor, old, own)
        is_old = np.zeros(len(read.value), bool)
        # If its newer rows are back in the old measure too, the source has undone the change.
        limit = np.minimum(np.abs(converted.value - before.value), 0.2 * np.abs(before.value))
        stays = (np.abs(read.value - before.value) < limit)[newer]
        if len(newer) and stays[0] and stays.mean() > 0.5:
            is_old[: newer[0]] = (is_known & is_same(converted.value, before.value))[: newer[0]]
        for measure, is_in in foreign.items():
            is_old |= is_in & (old != UNSTATED and not old.change_to(measure))
        is_old &= ~read.is_rescaled
        read = Values(*(np.where(is_old, *pair) for pair in zip(converted, read, strict=True)))
    return read


def find_factor(rows: Values, others: Values, stated: float | None, *, is_tax: bool) -> float | None:
    """What a series' `others` are multiplied by to be in the measure of `rows`, if that can be told.

    Periods that both have tell it best. Otherwise it is the factor `stated` by the units, or 1 if only
    the label has changed, whichever joins the two without a jump.
    """
    old = others.at(rows.period)
    is_shared, ratio = ~np.isnan(old), find_ratio(old, rows.value)
    if ratio and abs(ratio - 1) > 0.005:
        is_rounding = stated and abs(np.log(ratio / stated)) < min(0.1, abs(np.log(stated)) / 4)
        return stated if is_rounding else ratio
    if (
        not ratio
        and is_shared.any()
        and is_shared.sum() == len(others.value)
        and (old * rows.value > 0).any()
    ):
        # All is restated, as at each month's exchange rate. Only old forecasts need a factor.
        return float((rows.value / old)[old * rows.value > 0][-1])
    if is_shared.all() or not len(others.value):
        return 1.0 if ratio else stated
    first = int(np.argmin(is_shared))
    neighbour = others.value[max(others.find(rows.period[first : first + 1])[1][0], 0)]
    if rows.value[first] * neighbour <= 0:
        return stated
    largest_jumps = {stated: 2.0, 1.0 if ratio else None: 1.03 if is_tax else 1.5}
    jumps = {f: abs(np.log(rows.value[first] / neighbour / f)) for f in largest_jumps if f}
    best = min(jumps, key=jumps.__getitem__, default=None)
    return best if best and jumps[best] < np.log(largest_jumps[best]) else None
