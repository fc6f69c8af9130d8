"""One batch of one source on its way into the warehouse."""

from collections import defaultdict
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfingest.batch import Batch
from cfingest.parsing.units import Measure
from cfingest.revisions import Values, find_rounded, is_same
from cfingest.sources.base import Source
from flows.project.run import Run
from flows.steps.store.conversions import Measures
from flows.steps.store.feeds import Feeds, RefusedError, measure_of
from flows.steps.store.peers import Peers, find_peers
from flows.steps.store.record import Record
from flows.steps.store.rows import NOTHING, Clock, split
from flows.steps.store.screening import Hold, Screening
from flows.steps.store.writer import Writer
from warehouse.observations import record_correction, retire_quotes
from warehouse.sources import Feed


class Read(NamedTuple):
    """What a batch says of one feed."""

    feed: Feed
    rows: Values  # whose time has come
    early: Values
    measures: Measures

    @property
    def periods(self) -> NDArray[Any]:
        return np.union1d(self.rows.period, self.early.period) if len(self.early.period) else self.rows.period

    @property
    def in_own_measure(self) -> Values:
        own, rows = measure_of(self.feed), self.rows
        foreign = [
            is_in for measure, is_in in self.measures.group(rows.period).items() if own.change_to(measure)
        ]
        return rows.take(~np.any(foreign, axis=0)) if foreign else rows


class Load:
    def __init__(self, run: Run, feeds: Feeds, source: Source, batch: Batch) -> None:
        self._run, self._feeds, self._source = run, feeds, source
        self._batch = batch
        self._record, self.writer = Record(run.db, source.name), Writer(run, feeds, source.name)
        self._clock = Clock(run.moment, is_replay=run.is_replay)
        self._regrouped: set[int] = set()  # feeds that went from one value a month to quotes, or back
        self.errors: list[str] = []
        self.is_complete = True  # nothing was left for a later day

    def store(self) -> None:
        run, reads = self._run, self._reads()
        is_corrected = not self._record.is_empty and any(map(self._is_corrected, reads))
        if is_corrected:
            record_correction(run.db, source=self._source.name)
        peers = find_peers(
            self._feeds,
            {read.feed.feed_id: read.in_own_measure for read in reads},
            lambda source: self._record if source == self._source.name else Record(run.db, source),
        )
        for read in reads:
            self._add(read, is_corrected, peers.get(read.feed.feed_id))
        self.writer.save()
        if self._regrouped:
            retire_quotes(run.db, feed_ids=sorted(self._regrouped), run_id=run.id, moment=run.moment)

    def _reads(self) -> list[Read]:
        batch, reads = self._batch, []
        others: dict[str, dict[date, Measure]] = defaultdict(dict)
        if "measure" in batch.rows:
            for label, period, measure in batch.rows[["series", "period", "measure"]].dropna().to_numpy():
                others[label][period.date()] = measure
        for label, rows in split(batch.rows, "series", "published"):
            info = batch.series[label]
            measures = Measures(Measure(info.unit, info.tax_basis), others.get(label, {}))
            if measures.others:  # a series that is first read in two units is in the one that most rows have
                groups = measures.group(rows.period)
                info = replace(info, **max(groups, key=lambda measure: groups[measure].sum())._asdict())
            before = self._feeds.find(self._source, label)
            try:
                feed = self._feeds.register(self._source, label, info, len(rows.value))
            except RefusedError as error:
                self.errors.append(str(error))
                self.is_complete = False
                continue
            if before and (before.frequency == "day") != (feed.frequency == "day"):
                self._regroup(feed)
            if (is_early := self._clock.find_early(feed, rows)).any():
                reads.append(Read(feed, rows.take(~is_early), rows.take(is_early), measures))
            else:
                reads.append(Read(feed, rows, NOTHING, measures))
        if batch.coverage == "whole" and not batch.failures:
            absent = [f for f in self._feeds.of(self._source) if f.label not in batch.series]
            reads += [Read(feed, NOTHING, NOTHING, Measures(measure_of(feed), {})) for feed in absent]
        return reads

    def _regroup(self, feed: Feed) -> None:
        """The stored rows are of other periods now. They show the series' level, and have not vanished."""
        stored = self._record.stored[feed.feed_id]
        self._record.stored[feed.feed_id] = stored._replace(is_rescaled=np.ones(len(stored.value), bool))
        self._regrouped.add(feed.feed_id)

    def _add(self, read: Read, is_corrected: bool, peers: Peers | None) -> None:
        feed, record, writer = read.feed, self._record, self.writer
        stored = record.stored[feed.feed_id]
        if not record.is_empty:
            if feed.feed_id not in self._regrouped:
                writer.note_vanished(feed, self._missing(stored.period, read.periods))
            read = self._keep_out(read, is_corrected)
        if len(read.early.value):
            self._hold_early(read)
        if not len(read.rows.value):
            return
        verdict = Screening(self._feeds, feed, record, peers).judge(read.rows, read.measures)
        for hold in verdict.holds:
            writer.hold(feed, hold)
        writer.append(feed, verdict.new, is_first=self._feeds.is_first_load(feed))
        if verdict.rescaling:
            writer.rescale(feed, stored, verdict.rescaling, verdict.new.period)

    def _keep_out(self, read: Read, is_corrected: bool) -> Read:
        """Without the retracted and budget rows that the source still has. All others are judged anew."""
        feed, record = read.feed, self._record
        held, vanished = record.held[feed.feed_id], record.vanished[feed.feed_id]
        if not len(held.value) and not len(vanished):
            return read
        scopes = record.scopes.get(feed.feed_id, np.array([], str))
        lasting = ["value"]
        if not is_corrected:
            lasting.append("load")
        if "series" in scopes and not self._is_corrected(read):
            lasting.append("series")
        is_unchanged = is_same(read.early.overlay(read.rows).at(held.period), held.value)
        kept = held.period[is_unchanged & np.isin(scopes, lasting)]
        waiting = np.setdiff1d(np.union1d(held.period, vanished), kept)
        self.writer.settle(
            feed, waiting if self._batch.coverage == "whole" else waiting[np.isin(waiting, read.periods)]
        )
        rows, early = (part.take(~np.isin(part.period, kept)) for part in (read.rows, read.early))
        if "series" in lasting:
            reason, rows = "its series was retracted", rows.take(rows.is_latest)
            self.writer.hold(feed, Hold(rows, "retracted", reason, read.measures.usual, scope="series"))
            return read._replace(rows=NOTHING, early=NOTHING)
        return read._replace(rows=rows, early=early)

    def _hold_early(self, read: Read) -> None:
        """A row read before its month began is a budget or a guess. It stays one until it changes."""
        if self._run.is_replay:  # on that day these rows were not in the source yet
            self.is_complete = False
            return
        rows = read.early.take(read.early.is_latest)
        is_ahead = rows.period.astype("M8[M]") >= self._clock.first_early
        self.is_complete &= bool(is_ahead.all())
        for measure, is_in in read.measures.group(rows.period).items():
            budget = "it was in the future when it was read, as a budget figure is"
            self.writer.hold(
                read.feed, Hold(rows.take(is_in & is_ahead), "future", budget, measure, scope="value")
            )
            early = "it is dated in the future, or is not over"
            self.writer.hold(read.feed, Hold(rows.take(is_in & ~is_ahead), "future", early, measure))

    def _is_corrected(self, read: Read) -> bool:
        """Whether the source has done more to a feed, since its last read, than add new periods."""
        record, feed_id = self._record, read.feed.feed_id
        last, held, vanished = record.stored[feed_id], record.held[feed_id], record.vanished[feed_id]
        rows = (
            read.rows if not len(read.early.value) or self._run.is_replay else read.early.overlay(read.rows)
        )
        if len(held.value) or len(vanished):
            last = last.take(~np.isin(last.period, vanished)).overlay(held)
            measures = {read.measures.usual, *read.measures.others.values()}
            if np.isin(vanished, rows.period).any() or any(
                all(map(measure.change_to, measures)) for measure in record.held_measures[feed_id]
            ):
                return True
        if not len(last.value):
            return False
        if len(self._missing(last.period[~last.is_rescaled], read.periods)):
            return True
        rows = rows.take(rows.is_latest & (rows.period <= last.period[-1]))
        is_known, positions = last.find(rows.period)
        old = last.value[positions]
        is_kept = is_same(rows.value, old) | last.is_rescaled[positions]
        return not (is_known.all() and (is_kept.all() or (is_kept | find_rounded(old, rows.value)).all()))

    def _missing(self, expected: NDArray[Any], found: NDArray[Any]) -> NDArray[Any]:
        """The periods that a batch of this coverage should have had."""
        if self._batch.coverage == "part" or np.array_equal(expected, found[: len(expected)]):
            return expected[:0]
        missing: NDArray[Any] = expected[~np.isin(expected.view(np.int64), found.view(np.int64))]
        if self._batch.coverage == "span":
            return missing[(missing > found[0]) & (missing < found[-1])]
        return missing
