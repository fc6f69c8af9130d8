"""Deciding which of a series' rows are stored, and which are held back for a person to look at.

Values are judged by the bulk of the series as it would stand, and a return to earlier values is never
doubted. So a source that is right again always gets through, whatever was stored or accepted in between.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cfingest.outliers import FAR_OFF, find_slips, is_steady, yearly_shape
from cfingest.parsing.units import Measure
from cfingest.revisions import (
    Bools,
    Floats,
    Values,
    compare,
    find_ratio,
    find_rebase,
    find_rounded,
    is_more_precise,
    is_repair,
    is_same,
)
from flows.steps.store.conversions import Measures, convert, convert_old_rows, find_factor, recorded_factor
from flows.steps.store.feeds import MONTHS, Feeds, measure_of
from flows.steps.store.peers import Peers
from flows.steps.store.record import Record
from flows.steps.store.rows import NOTHING
from warehouse.observations import Scope
from warehouse.sources import Feed

MOSTLY_WRONG = 1.5  # no publisher revises most of a history by more than this factor


class Hold(NamedTuple):
    rows: Values
    kind: str
    reason: str | Sequence[str]  # for all rows, or for each
    measure: Measure
    factor: float | None = None  # accepting the rows multiplies the stored history by this
    scope: Scope | None = None


class Rescaling(NamedTuple):
    factor: float
    measure: Measure | None = None  # None for a rebase, which keeps the unit


@dataclass
class Verdict:
    new: Values = NOTHING
    holds: list[Hold] = field(default_factory=list)
    rescaling: Rescaling | None = None


class Screening:
    """The checks on one read of one feed, in their order: units, the whole history, single values."""

    def __init__(self, feeds: Feeds, feed: Feed, record: Record, peers: Peers | None) -> None:
        self._feeds, self._feed, self._record, self._peers = feeds, feed, record, peers
        self._stored, self._verdict = record.stored[feed.feed_id], Verdict()
        self._is_total = feeds.is_total(feed)
        self._is_price = feed.role == "price" and not self._is_total

    def judge(self, read: Values, measures: Measures) -> Verdict:
        read = self._check_units(read, measures)
        if len(read.value) and len(self._stored.value):
            read = self._check_history(read)
        if not len(read.value):
            return self._verdict
        is_new, is_dated = compare(read, self._stored)
        if is_new.any():
            is_new &= ~self._find_slips(read, is_new)
            if len(self._stored.value):
                read = read._replace(known_at=np.where(is_dated, read.known_at, np.datetime64("NaT")))
            self._verdict.new = read if is_new.all() else read.take(is_new)
        return self._verdict

    def _check_units(self, read: Values, measures: Measures) -> Values:
        """Returns the rows that are in the series' measure, or that can be brought into it without asking."""
        own, conversions = measure_of(self._feed), self._record.conversions[self._feed.feed_id]
        if measures.usual == own and not measures.others and not conversions:
            return read
        foreign = {m: rows for m, rows in measures.group(read.period).items() if own.change_to(m)}
        read = convert_old_rows(read, self._stored, foreign, own, conversions)
        is_own = np.ones(len(read.value), bool)
        for is_in in foreign.values():
            is_own &= ~is_in | read.is_rescaled
        for measure, is_in in foreign.items():
            rows, back = read.take(is_in & ~is_own), recorded_factor(conversions, measure)
            if not len(rows.value):
                continue
            is_new = compare(rows, self._stored)[0]
            is_new[-1] |= is_in.all()  # a new label is news even on the same values
            if not (is_new.any() or back):
                continue
            others, latest = self._stored.overlay(read.take(is_own)), rows.take(rows.is_latest)
            stated = own.factor_to(measure) or (back and 1 / back)
            factor = find_factor(latest, others, stated, is_tax=own.changes_tax(measure))
            # An index renames its unit when it is rebased, as from 2015=100 to 2021=100.
            is_new_base = factor != 1 and re.search(r"=\s*100\b", measure.unit or "")
            if factor and is_in.all() and (back or is_new_base):
                self._rescale(Rescaling(factor, measure))
                return read
            self._verdict.holds.append(
                Hold(rows.take(is_new), "unit", own.change_to(measure) or "", measure, factor)
            )
        return read.take(is_own)

    def _check_history(self, read: Values) -> Values:
        """When most stored values change, that is a rounding, a rebase, a repair or a wrong file."""
        stored, is_latest = self._stored, read.is_latest
        before = stored.at(read.period)
        is_shared = is_latest & ~np.isnan(before)
        is_changed = is_shared & ~is_same(read.value, before)
        if is_changed.sum() <= is_shared.sum() / 2:
            return read
        old, new, changed = before[is_shared], read.value[is_shared], read.take(is_changed)
        is_back = self._record.has_had(self._feed.feed_id, changed)
        is_rounded = find_rounded(old, new) & ~stored.is_rescaled[stored.find(read.period[is_shared])[1]]
        if is_rounded.any() and not is_back:
            value = read.value.copy()
            value[is_shared] = np.where(is_rounded, old, new)
            return read._replace(value=value)

        if is_more_precise(old, new):
            return read

        ratio = find_ratio(old, new) if len(old) >= 3 else None
        factor = ratio if ratio and _is_far_off(ratio) else find_rebase(old, new)
        last_read = self._record.held[self._feed.feed_id].overlay(stored)
        is_repaired = is_repair(last_read, last_read.overlay(read))
        if self._peers and self._peers.favour(self._feed, changed.value, before[is_changed]):
            is_repaired = True
        if is_repaired and len(old) < len(stored.value):
            factor = None
        # A few stored values do not outvote a long history.
        is_outvoted = len(old) < min(6, is_latest.sum() / 2)
        if not (is_back or is_repaired or is_outvoted) and (doubt := self._doubt(changed, old, new, factor)):
            rows = read.take(compare(read, stored)[0])
            self._verdict.holds.append(Hold(rows, "scale", doubt, self._measure, factor))
            self._verdict.rescaling = None
            return NOTHING
        if factor:
            self._rescale(Rescaling(factor))
        return read

    def _doubt(self, changed: Values, old: Floats, new: Floats, factor: float | None) -> str | None:
        if (owner := self._record.find_owner(changed)) is not None:
            other = self._feeds.by_id[owner].series
            return f"the series now has the values of {other}, as if a heading had moved"
        if factor:
            return f"the whole series is {_times(factor)} what it was" if _is_far_off(factor) else None
        if len(old) < min(3, len(self._stored.value)) or not is_steady(
            self._stored.value, is_price=self._is_price
        ):
            return None
        limit = MOSTLY_WRONG if len(old) >= 3 else FAR_OFF
        is_wrong = (new < old / limit) | (new > old * limit)
        if is_wrong.mean() <= 0.5:
            return None
        return (
            f"{is_wrong.sum():,} of the series' {len(old):,} stored values would change beyond any revision"
        )

    def _find_slips(self, read: Values, is_new: Bools) -> Bools:
        stored, is_latest = self._stored, read.is_latest
        if len(stored.value):
            series = stored.overlay(read)
            is_settled = np.abs(series.value - stored.at(series.period)) <= 0.05 * np.abs(series.value)
            is_settled &= (
                is_settled.sum() >= len(stored.value) / 2
            )  # or else they are the remains of a mistake
        else:
            series = read if is_latest.all() else read.take(is_latest)
            is_settled = np.zeros(len(series.value), bool)
        if self._is_total:
            shape = yearly_shape(
                series.value, series.period.astype("M8[M]").astype(int) % 12 + MONTHS[self._feed.frequency]
            )
            slips = find_slips(series.value / shape, is_settled, is_price=False)
            slips = {position: level * shape[position] for position, level in slips.items()}
        else:
            slips = find_slips(series.value, is_settled, is_price=self._is_price)
        if self._peers and not self._verdict.rescaling:
            slips = self._among_suppliers(self._peers, series, is_settled, slips)
        if not slips:
            return np.zeros(len(read.value), bool)
        positions = series.find(read.period)[1]
        is_slip: Bools = is_new & np.isin(positions, list(slips))
        rows = read.take(is_slip & is_latest)
        levels = [slips[position] for position in positions[is_slip & is_latest].tolist()]
        reasons = [
            f"it is {_times(value / level)} the values next to it, which are near {level:g}"
            if value > 0
            else f"it is not above zero, and the values next to it are near {level:g}"
            for value, level in zip(rows.value.tolist(), levels, strict=True)
        ]
        self._verdict.holds.append(Hold(rows, "scale", reasons, self._measure))
        return is_slip

    def _among_suppliers(
        self, peers: Peers, series: Values, is_settled: Bools, own: dict[int, float]
    ) -> dict[int, float]:
        """The other suppliers show which of its values is the slip, and judge a supplier that is new."""
        slips = {
            position: level
            for position, level in own.items()
            if not peers.favour(self._feed, series.value[[position]], np.array([level]))
        }
        if not is_settled.any() and (levels := peers.slips(self._feed)):
            slips |= {at: levels[period] for at, period in enumerate(series.period) if period in levels}
        return slips

    @property
    def _measure(self) -> Measure:
        rescaling = self._verdict.rescaling
        return rescaling.measure if rescaling and rescaling.measure else measure_of(self._feed)

    def _rescale(self, rescaling: Rescaling) -> None:
        measure = self._measure
        self._stored = convert(self._stored, rescaling.factor, measure, rescaling.measure or measure)
        earlier = self._verdict.rescaling
        self._verdict.rescaling = (
            earlier._replace(factor=earlier.factor * rescaling.factor) if earlier else rescaling
        )


def _is_far_off(ratio: float) -> bool:
    return not 1 / FAR_OFF < ratio < FAR_OFF


def _times(ratio: float) -> str:
    return f"about {ratio:,.0f} times" if ratio > 1 else f"about 1/{1 / ratio:,.0f} of"
