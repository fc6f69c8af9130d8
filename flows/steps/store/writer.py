"""Collecting what one load changes, series by series, and writing it to the warehouse at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cfingest.parsing.units import Measure
from cfingest.revisions import Values
from flows.project.run import Run
from flows.steps.store.conversions import convert
from flows.steps.store.feeds import Feeds, measure_of
from flows.steps.store.screening import Hold, Rescaling
from warehouse.observations import (
    append_observations,
    hold_values,
    record_conversions,
    record_rebases,
    record_vanished,
    settle_periods,
)
from warehouse.sources import Feed

ROW_GROUP = 122_880  # DuckDB's threads share a table's batches of this size


class Writer:
    def __init__(self, run: Run, feeds: Feeds, source: str) -> None:
        self._run, self._feeds, self._source = run, feeds, source
        self._new: list[tuple[Feed, Values, bool]] = []
        self._holds: list[tuple[Feed, Hold]] = []
        self._rebases: list[dict[str, Any]] = []
        self._conversions: list[dict[str, Any]] = []
        self._settled: dict[int, NDArray[Any]] = {}
        self._vanished: dict[int, NDArray[Any]] = {}
        self.added = self.held = 0

    def append(self, feed: Feed, rows: Values, *, is_first: bool = False) -> None:
        """The rows of a series' first load are dated by their periods, and others by this run."""
        if len(rows.value):
            self._new.append((feed, rows, is_first))
            self.added += len(rows.value)

    def hold(self, feed: Feed, hold: Hold) -> None:
        if len(hold.rows.value):
            self._holds.append((feed, hold))
            self.held += len(hold.rows.value)

    def rescale(self, feed: Feed, stored: Values, rescaling: Rescaling, replaced: NDArray[Any]) -> None:
        """Carry the stored periods that are not `replaced` to a new base or measure."""
        factor, measure = rescaling
        if factor != 1:
            rest = stored.take(~np.isin(stored.period, replaced))
            rest = rest._replace(known_at=np.full(len(rest.value), np.datetime64(self._run.moment, "us")))
            self.append(feed, convert(rest, factor, measure_of(feed), measure or measure_of(feed)))
            self._rebases.append({"feed_id": feed.feed_id, "factor": factor})
        if measure:
            self.note_conversion(feed, measure_of(feed), factor, was_own=True)
            unit, tax_basis = measure.unit or feed.unit, measure.tax_basis or feed.tax_basis
            self._feeds.put(feed._replace(unit=unit, tax_basis=tax_basis))

    def note_conversion(self, feed: Feed, measure: Measure, factor: float, *, was_own: bool = False) -> None:
        """From now on, rows in this measure are multiplied by the factor."""
        self._conversions.append(
            {"feed_id": feed.feed_id, **measure._asdict(), "factor": factor, "was_own": was_own}
        )

    def settle(self, feed: Feed, periods: NDArray[Any]) -> None:
        """These periods are no longer held back or vanished, unless this load says so again."""
        if len(periods):
            self._settled[feed.feed_id] = periods

    def note_vanished(self, feed: Feed, periods: NDArray[Any]) -> None:
        if len(periods):
            self._vanished[feed.feed_id] = periods

    def save(self) -> None:
        run = self._run
        self._feeds.save()
        if self._new:
            feeds, parts, is_first = zip(*self._new, strict=True)
            given = _table(parts, feed_id=[feed.feed_id for feed in feeds], is_first=is_first)
            given = given.append_column("position", pa.array(np.arange(len(given))))
            given = pa.Table.from_batches(given.to_batches(ROW_GROUP))
            append_observations(run.db, given=given, run_id=run.id, source=self._source, moment=run.moment)
            for feed, part in zip(feeds, parts, strict=True):
                self._feeds.count(feed, len(part.value))
        if self._rebases:
            record_rebases(run.db, given=pa.Table.from_pylist(self._rebases), run_id=run.id)
        if self._conversions:
            record_conversions(run.db, given=pa.Table.from_pylist(self._conversions), run_id=run.id)
        if self._settled:
            settle_periods(run.db, given=_period_table(self._settled))
        if self._holds:
            hold_values(run.db, given=self._held_table())
        if self._vanished:
            record_vanished(run.db, given=_period_table(self._vanished))

    def _held_table(self) -> pa.Table:
        feeds, holds = zip(*self._holds, strict=True)
        parts, kinds, reasons, measures, factors, scopes = zip(*holds, strict=True)
        units, tax_bases = zip(*measures, strict=True)
        feed_ids = [feed.feed_id for feed in feeds]
        table = _table(
            parts, feed_id=feed_ids, kind=kinds, unit=units, tax_basis=tax_bases, factor=factors, scope=scopes
        )
        texts = [
            text
            for rows, reason in zip(parts, reasons, strict=True)
            for text in ([reason] * len(rows.value) if isinstance(reason, str) else reason)
        ]
        return table.append_column("reason", pa.array(texts))


def _table(parts: Sequence[Values], **by_part: Sequence[Any]) -> pa.Table:
    owners = np.repeat(np.arange(len(parts)), [len(part.value) for part in parts])
    columns = dict(zip(Values._fields, map(np.concatenate, zip(*parts, strict=True)), strict=True))
    return pa.table(columns | {name: pa.array(values).take(owners) for name, values in by_part.items()})


def _period_table(periods: Mapping[int, NDArray[Any]]) -> pa.Table:
    feed_ids = np.repeat(list(periods), [len(part) for part in periods.values()])
    return pa.table({"feed_id": feed_ids, "period": np.concatenate(list(periods.values()))})
