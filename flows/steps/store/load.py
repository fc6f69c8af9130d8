"""Storing what is new in a batch, and holding back what is doubtful."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa

from cfingest.batch import Batch, SeriesInfo
from cfingest.parsing.units import Measure
from cfingest.revisions import Bools, News, Values, compare
from cfingest.sources.base import Source
from flows.project.run import Run
from flows.steps.store.feeds import MONTHS, Feed, Feeds, RefusedError
from flows.steps.store.rows import DAY, NOTHING, last_days, split
from warehouse.observations import (
    append_observations,
    hold_values,
    record_rebase,
    record_vanished,
    retracted_values,
    settle_periods,
    stored_values,
    waiting_periods,
)

YEAR = 367 * DAY
ROW_GROUP = 122_880


class Load:
    """One batch of one source on its way into the warehouse. A trusted one has been accepted by the user."""

    def __init__(self, run: Run, feeds: Feeds, source: str, *, is_trusted: bool = False) -> None:
        self.run, self.feeds, self.source, self.is_trusted = run, feeds, source, is_trusted
        self.errors: list[str] = []
        self.added = 0
        self.is_complete = True  # nothing was left for a later day
        self.held: list[dict[str, Any]] = []
        self._new: list[tuple[Feed, Values, bool]] = []  # and whether we rescaled them
        self._vanished: list[dict[str, Any]] = []
        self._settled: list[dict[str, Any]] = []
        self._now = np.datetime64(run.moment, "us")
        # Live, a day's leeway is for time zones east of UTC.
        tomorrow = self._now.astype("M8[D]") + DAY * (1 if run.is_replay else 2)
        self._first_early, self._surely_over = tomorrow.astype("M8[us]"), tomorrow - YEAR
        self._stored = dict(split(stored_values(run.db, source=source), "feed_id", "available_at"))
        self._retracted, self._waiting = defaultdict(set), defaultdict(list)
        for feed_id, period, value in retracted_values(run.db, source=source):
            self._retracted[feed_id].add((period, value))
        for feed_id, period in waiting_periods(run.db, source=source):
            self._waiting[feed_id].append(period)

    def add(self, feed: Feed, read: Values, coverage: str, measures: Mapping[date | None, Measure]) -> None:
        """Sort one feed's rows into those to store, to hold back and to leave for later.

        `measures` has the rows' unit and tax basis under None, and those of any period that differs.
        """
        stored = self._stored.get(feed.feed_id, NOTHING)
        self._note_vanished(feed, read, stored, coverage)
        if (is_early := self._find_early(feed, read)) is not None:
            self.is_complete = False
            for row in np.flatnonzero(is_early & (not self.run.is_replay)).tolist():
                self._hold(feed, read, row, measures, "future", "it is dated in the future, or is not over")
            read = read.take(~is_early)
        if not len(read.value):
            return
        is_total = feed.is_cumulative or self.run.settings.of(feed.series).cumulative
        news = compare(
            read, stored, is_price=feed.role == "price" and not is_total, is_trusted=self.is_trusted
        )
        for row, objection in self._objections(feed, read, measures, news).items():
            news.is_news[row] = False
            self._hold(feed, read, row, measures, *objection)
        if not news.is_news.any():
            return
        if news.rebase or (self.is_trusted and (stored.period <= read.period[-1]).all()):
            unit, tax_basis = measures[None]
            self.feeds.put(feed._replace(unit=unit or feed.unit, tax_basis=tax_basis or feed.tax_basis))
        new = read
        if len(stored.value):
            new = read._replace(known_at=np.where(news.is_dated, read.known_at, np.datetime64("NaT")))
        self._new.append((feed, new if news.is_news.all() else new.take(news.is_news), False))
        if news.rebase:
            record_rebase(self.run.db, feed_id=feed.feed_id, run_id=self.run.id, factor=news.rebase)
            rest = stored.take(~np.isin(stored.period, read.period))
            now = np.full(len(rest.value), self._now)
            self._new.append((feed, rest._replace(value=rest.value * news.rebase, known_at=now), True))

    def add_absent(self, present: set[str]) -> None:
        for feed in list(self.feeds.by_id.values()):
            if feed.source == self.source and feed.label not in present:
                self._note_vanished(feed, NOTHING, self._stored.get(feed.feed_id, NOTHING), "whole")

    def save(self) -> None:
        self.feeds.save()
        if self._new:
            self._append()
        waiting = {settle_periods: self._settled, hold_values: self.held, record_vanished: self._vanished}
        for write, records in waiting.items():
            if records:
                write(self.run.db, given=pa.Table.from_pylist(records))

    def _append(self) -> None:
        feeds, parts, is_rescaled = zip(*self._new, strict=True)
        sizes = [len(part.value) for part in parts]
        columns = dict(zip(Values._fields, map(np.concatenate, zip(*parts, strict=True)), strict=True))
        by_part = {
            "feed_id": np.array([feed.feed_id for feed in feeds], np.int32),
            "is_first": [self.feeds.is_first_load(feed) and not self.is_trusted for feed in feeds],
            "is_rescaled": is_rescaled,
        }
        columns |= {name: np.repeat(values, sizes) for name, values in by_part.items()}
        self.added = sum(sizes)
        given = pa.table({**columns, "position": np.arange(self.added)})
        given = pa.Table.from_batches(given.to_batches(ROW_GROUP))  # so that DuckDB's threads share the work
        append_observations(
            self.run.db, given=given, run_id=self.run.id, source=self.source, moment=self.run.moment
        )
        for feed, size in zip(feeds, sizes, strict=True):
            self.feeds.count(feed, size)

    def _find_early(self, feed: Feed, read: Values) -> Bools | None:
        """The rows whose time has not come, if there are any."""
        is_early = read.known_at >= self._first_early
        if read.period[-1] > self._surely_over:
            # Live, bulletins give a month's price during that month.
            is_due_at_once = feed.frequency == "day" or (
                not self.run.is_replay and MONTHS[feed.frequency] == 1
            )
            is_early |= (
                read.period if is_due_at_once else last_days(read.period, feed.frequency)
            ) >= self._first_early
        return is_early if is_early.any() else None

    def _objections(
        self, feed: Feed, read: Values, measures: Mapping[date | None, Measure], news: News
    ) -> dict[int, tuple[str, str]]:
        if self.is_trusted:
            return {}
        objections = {row: ("scale", reason) for row, reason in news.doubts.items()}
        # A rebased index renames its unit, as from 2015=100 to 2021=100, and that needs no one's consent.
        is_new_base = news.rebase and "100" in (measures[None].unit or "")
        known = Measure(None if is_new_base else feed.unit, feed.tax_basis)
        changes = {period: known.change_to(measure) for period, measure in measures.items()}
        retracted = self._retracted.get(feed.feed_id, ())
        # A series that was withdrawn whole stays out for as long as its source has the same history.
        if (
            retracted
            and feed.feed_id not in self._stored
            and max(retracted) in zip(read.period.tolist(), read.value, strict=True)
        ):
            return dict.fromkeys(
                np.flatnonzero(news.is_news).tolist(), ("retracted", "its series was retracted")
            )
        for row in np.flatnonzero(news.is_news).tolist() if retracted or any(changes.values()) else ():
            period = read.period[row].item()
            if (period, read.value[row]) in retracted:
                objections[row] = ("retracted", "it was retracted, and the source still has it")
            elif change := changes.get(period, changes[None]):
                objections[row] = ("unit", change)
        return objections

    def _hold(
        self,
        feed: Feed,
        read: Values,
        row: int,
        measures: Mapping[date | None, Measure],
        kind: str,
        reason: str,
    ) -> None:
        period, value, _, is_provisional = (column[row].item() for column in read)
        what = {"feed_id": feed.feed_id, "period": period, "value": value, "is_provisional": is_provisional}
        self.held.append(
            {**what, **measures.get(period, measures[None])._asdict(), "kind": kind, "reason": reason}
        )

    def _note_vanished(self, feed: Feed, read: Values, stored: Values, coverage: str) -> None:
        """Whatever waited for these periods is decided anew by this read."""
        if waiting := self._waiting.get(feed.feed_id):
            periods = np.array(waiting, "M8[D]")
            settled = periods if coverage == "whole" else periods[np.isin(periods, read.period)]
            self._settled += [{"feed_id": feed.feed_id, "period": period} for period in settled.tolist()]
        if coverage == "part" or not len(stored.period):
            return
        gone = stored.period[~np.isin(stored.period.view(np.int64), read.period.view(np.int64))]
        if coverage == "span":
            gone = gone[(gone > read.period[0]) & (gone < read.period[-1])]
        self._vanished += [{"feed_id": feed.feed_id, "period": period} for period in gone.tolist()]


def store(run: Run, feeds: Feeds, source: Source, batch: Batch) -> Load:
    load = Load(run, feeds, source.name)
    others: dict[str, dict[date | None, Measure]] = defaultdict(dict)
    if "measure" in batch.rows:
        for label, period, measure in batch.rows[["series", "period", "measure"]].dropna().to_numpy():
            others[label][period.date()] = measure
    for label, read in split(batch.rows, "series", "published"):
        info = batch.series[label]
        measures = {None: Measure(info.unit, info.tax_basis), **others[label]}
        try:
            feed = feeds.register(source, label, _usual(info, read, measures), len(read.value))
            load.add(feed, read, batch.coverage, measures)
        except RefusedError as error:
            load.errors.append(str(error))
            load.is_complete = False
    if batch.coverage == "whole" and not batch.failures:
        load.add_absent(set(batch.series))
    load.save()
    return load


def _usual(info: SeriesInfo, read: Values, measures: Mapping[date | None, Measure]) -> SeriesInfo:
    """A series that is first read in two units is taken to be in the one that most of its rows have."""
    if len(measures) == 1:
        return info
    usual: Any = mode(measures.get(period, measures[None]) for period in read.period.tolist())
    return replace(info, unit=usual.unit, tax_basis=usual.tax_basis)
