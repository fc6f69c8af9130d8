"""Storing what is new in a batch, dated by when it became known, and holding back what is doubtful."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cfingest.batch import Batch, SeriesInfo
from cfingest.changes import News, Values, compare
from cfingest.sources.base import Source
from flows.ingest.feeds import MONTHS, Feed, Feeds, RefusedError
from flows.run import Run

DAY = np.timedelta64(1, "D")
NOTHING = Values(np.array([], "M8[D]"), np.array([]), np.array([], "M8[us]"), np.array([], bool))


@dataclass
class Load:
    """One batch of one source on its way into the warehouse."""

    run: Run
    feeds: Feeds
    source: str
    is_trusted: bool = False  # the user has accepted these values
    errors: list[str] = field(default_factory=list)
    added: int = 0
    is_complete: bool = True  # nothing was left for a later day
    held: list[dict[str, Any]] = field(default_factory=list)
    _rows: list[dict[str, NDArray[Any]]] = field(default_factory=list)
    _vanished: list[dict[str, Any]] = field(default_factory=list)
    _settled: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        db = self.run.db
        self._now = np.datetime64(self.run.moment, "us")
        self._stored = dict(
            split(db.frame("observations.stored", source=self.source), "feed_id", "available_at")
        )
        self._retracted: dict[int, set[tuple[Any, float]]] = {}
        for feed_id, period, value in db.run("observations.retracted", source=self.source):
            self._retracted.setdefault(feed_id, set()).add((period, value))
        self._waiting: dict[int, list[Any]] = {}
        for feed_id, period in db.run("observations.waiting", source=self.source):
            self._waiting.setdefault(feed_id, []).append(period)

    def add(self, feed: Feed, read: Values, info: SeriesInfo, coverage: str) -> None:
        """Sort one feed's rows into those to store, to hold back and to leave for later."""
        stored = self._stored.get(feed.feed_id, NOTHING)
        self._note_vanished(feed, read, stored, coverage)
        is_early = self._is_early(feed, read)
        if is_early.any():
            self.is_complete = False
            for row in np.flatnonzero(is_early & (not self.run.is_replay)).tolist():
                self._hold(
                    feed, read, row, "future", "it is dated in the future, or its period is not over", info
                )
            read = read.take(~is_early)
        if not len(read.value):
            return
        is_cumulative = feed.is_cumulative or self.run.settings.of(feed.series).cumulative
        news = compare(
            read, stored, is_price=feed.role == "price" and not is_cumulative, is_trusted=self.is_trusted
        )
        for row, (kind, reason) in self._objections(feed, read, info, news).items():
            news.is_news[row] = False
            self._hold(feed, read, row, kind, reason, info)
        if not news.is_news.any():
            return
        if self.is_trusted or news.rebase:
            self.feeds.put(
                replace(feed, unit=info.unit or feed.unit, tax_basis=info.tax_basis or feed.tax_basis)
            )
        self._append(feed, read.take(news.is_news), news.is_dated[news.is_news])
        if news.rebase:
            self.run.db.run(
                "observations.record_rebase", feed_id=feed.feed_id, run_id=self.run.id, factor=news.rebase
            )
            rest = stored.take(~np.isin(stored.period, read.period))
            rescaled = rest._replace(value=rest.value * news.rebase)
            self._append(feed, rescaled, np.zeros(len(rest.value), bool), is_rescaled=True)

    def add_absent(self, present: set[str]) -> None:
        for feed in list(self.feeds.by_id.values()):
            if feed.source == self.source and feed.label not in present:
                self._note_vanished(feed, NOTHING, self._stored.get(feed.feed_id, NOTHING), "whole")

    def save(self) -> None:
        db = self.run.db
        self.feeds.save()
        if self._rows:
            columns = {name: np.concatenate([part[name] for part in self._rows]) for name in self._rows[0]}
            given = pa.table({**columns, "position": np.arange(self.added)})
            db.run("observations.append", given=given, run_id=self.run.id, source=self.source)
        for query, records in (
            ("settle", self._settled),
            ("hold", self.held),
            ("record_vanished", self._vanished),
        ):
            if records:
                db.run(f"observations.{query}", given=pa.Table.from_pylist(records))

    def _is_early(self, feed: Feed, read: Values) -> NDArray[np.bool_]:
        today = self._now.astype("M8[D]")
        if self.run.is_replay:
            due = read.period if feed.frequency == "day" else last_days(read.period, feed.frequency)
            return (due > today) | (read.known_at >= today + DAY)
        # Bulletins give a month's price during that month. A day's leeway is for time zones east of UTC.
        due = read.period if MONTHS[feed.frequency] == 1 else last_days(read.period, feed.frequency)
        return (due > today + DAY) | (read.known_at > self._now + DAY)

    def _objections(
        self, feed: Feed, read: Values, info: SeriesInfo, news: News
    ) -> dict[int, tuple[str, str]]:
        if self.is_trusted:
            return {}
        objections = {row: ("scale", reason) for row, reason in news.doubts.items()}
        # A rebased index renames its unit, as from 2015=100 to 2021=100, and that needs no one's consent.
        is_new_base = news.rebase and "100" in (info.unit or "")
        change = _change("tax basis", feed.tax_basis, info.tax_basis)
        if change := change or (None if is_new_base else _change("unit", feed.unit, info.unit)):
            objections |= dict.fromkeys(np.flatnonzero(news.is_news).tolist(), ("unit", change))
        if retracted := self._retracted.get(feed.feed_id):
            for row in np.flatnonzero(news.is_news).tolist():
                if (read.period[row].item(), read.value[row]) in retracted:
                    objections[row] = ("retracted", "it was retracted, and the source still has it")
        return objections

    def _hold(self, feed: Feed, read: Values, row: int, kind: str, reason: str, info: SeriesInfo) -> None:
        self.held.append(
            {
                "feed_id": feed.feed_id,
                "period": read.period[row].item(),
                "value": read.value[row],
                "is_provisional": bool(read.is_provisional[row]),
                "kind": kind,
                "reason": reason,
                "unit": info.unit,
                "tax_basis": info.tax_basis,
            }
        )

    def _append(
        self, feed: Feed, new: Values, is_dated: NDArray[np.bool_], *, is_rescaled: bool = False
    ) -> None:
        count = len(new.value)
        is_first = self.feeds.is_first_load(feed) and not self.is_trusted
        seen = last_days(new.period, feed.frequency) + feed.lag_days * DAY if is_first else self._now
        released = np.maximum(new.known_at, new.period)
        self._rows.append(
            {
                "feed_id": np.full(count, feed.feed_id, np.int32),
                "period": new.period,
                "is_reading": np.full(count, feed.frequency == "day"),
                "value": new.value,
                "is_provisional": new.is_provisional,
                "available_at": np.minimum(np.where(is_dated, released, seen), self._now),
                "is_estimated": ~is_dated & is_first,
                "is_rescaled": np.full(count, is_rescaled),
            }
        )
        self.added += count

    def _note_vanished(self, feed: Feed, read: Values, stored: Values, coverage: str) -> None:
        """Whatever waited for these periods is decided anew by this read."""
        if waiting := self._waiting.get(feed.feed_id):
            periods = np.array(waiting, "M8[D]")
            settled = periods if coverage == "whole" else periods[np.isin(periods, read.period)]
            self._settled += [{"feed_id": feed.feed_id, "period": period} for period in settled.tolist()]
        if coverage == "part" or not len(stored.period):
            return
        gone = np.setdiff1d(stored.period, read.period)
        if coverage == "span":
            gone = gone[(gone > read.period[0]) & (gone < read.period[-1])]
        self._vanished += [{"feed_id": feed.feed_id, "period": period} for period in gone.tolist()]

    def count_feeds(self) -> None:
        for part in self._rows:
            if len(part["feed_id"]):
                self.feeds.count(self.feeds.by_id[int(part["feed_id"][0])], len(part["feed_id"]))


def store(run: Run, feeds: Feeds, source: Source, batch: Batch) -> Load:
    load = Load(run, feeds, source.name)
    for label, read in split(batch.rows, "series", "published"):
        info = batch.series[label]
        try:
            load.add(feeds.register(source, label, info, len(read.value)), read, info, batch.coverage)
        except RefusedError as error:
            load.errors.append(str(error))
            load.is_complete = False
    if batch.coverage == "whole" and not batch.failures:
        load.add_absent(set(batch.series))
    load.save()
    load.count_feeds()
    return load


def split(rows: pd.DataFrame, key: str, known_at: str) -> Iterator[tuple[Any, Values]]:
    codes, labels = pd.factorize(rows[key])
    values = Values(
        rows["period"].to_numpy("M8[D]"),
        rows["value"].to_numpy(float),
        rows[known_at].to_numpy("M8[us]"),
        rows["is_provisional"].to_numpy(bool),
    )
    # A row without a release time sorts last among its period's vintages.
    order = np.lexsort((values.known_at, values.period, codes))
    values, ends = values.take(order), np.cumsum(np.bincount(codes, minlength=len(labels)))
    for label, start, end in zip(labels.tolist(), [0, *ends], ends, strict=False):
        yield label, values.take(slice(start, end))


def last_days(periods: NDArray[Any], frequency: str) -> NDArray[Any]:
    """The last day of each period, or of the month that a day's quote falls in."""
    return (periods.astype("M8[M]") + MONTHS[frequency]).astype("M8[D]") - DAY


def _change(what: str, old: str | None, new: str | None) -> str | None:
    def plain(text: str) -> str:
        return "".join(unicodedata.normalize("NFKC", text).casefold().split())

    return f"its {what} changed from '{old}' to '{new}'" if old and new and plain(old) != plain(new) else None
