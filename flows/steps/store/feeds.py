"""Feeds: which series each label of each source belongs to."""

from collections.abc import Collection

import pyarrow as pa

from cfingest.batch import MONTHS_IN, SeriesInfo
from cfingest.parsing.units import Measure, split_unit
from cfingest.sources.base import Source
from flows.project.run import Run
from warehouse.sources import Feed, feed_sizes, replace_feeds, stored_feeds

MONTHS = {**MONTHS_IN, "day": 1}  # of the series that a feed makes: quotes are averaged to months
LAG_DAYS = {"day": 1, "month": 15, "quarter": 30, "year": 60}
RETIRED = -1_000_000  # the priority of a source that the settings no longer have
MAX_SERIES = 10_000
UNSETTLED = 3  # with no more values than this, a feed's frequency was a guess and may change


def measure_of(feed: Feed) -> Measure:
    return Measure(feed.unit, feed.tax_basis)


class RefusedError(Exception):
    """One series of a source cannot be stored. Its others can."""


class Feeds:
    """Every feed of a project, brought up to date with the settings."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._sources = {source.name: source for source in run.settings.source}
        self._aliases = run.settings.aliases
        self._saved = stored_feeds(run.db)
        self._sizes: dict[int, int] = dict(feed_sizes(run.db))
        self.by_id: dict[int, Feed] = {}
        self._ids: dict[tuple[str, str], int] = {}
        self._by_series: dict[str, set[int]] = {}
        for feed in self._saved:
            self.put(feed)

    def series_of(self, label: str) -> str:
        return self._aliases.get(label, label)

    def find(self, source: Source, label: str) -> Feed | None:
        return self.by_id.get(self._ids.get((source.name, label), 0))

    def of(self, source: Source) -> list[Feed]:
        return [feed for feed in self.by_id.values() if feed.source == source.name]

    def is_total(self, feed: Feed) -> bool:
        """Whether it is a year-to-date total, which drops each January."""
        return bool(feed.is_cumulative or self._run.settings.of(feed.series, self._by_series).cumulative)

    def put(self, feed: Feed) -> Feed:
        series, role, lag_days, priority = self.series_of(feed.label), feed.role, feed.lag_days, RETIRED
        if source := self._sources.get(feed.source):
            role, priority = source.role, source.priority or 0
            lag_days = LAG_DAYS[feed.frequency] if source.lag_days is None else source.lag_days
        role = self._run.settings.of(series, self._by_series).role or role
        feed = feed._replace(series=series, role=role, lag_days=lag_days, priority=priority)
        self.by_id[feed.feed_id] = feed
        self._ids[feed.source, feed.label] = feed.feed_id
        self._by_series.setdefault(feed.series, set()).add(feed.feed_id)
        return feed

    def has_room(self, source: Source, labels: Collection[str]) -> bool:
        return len(self.by_id) + sum((source.name, label) not in self._ids for label in labels) <= MAX_SERIES

    def adopt(self, source: Source, labels: Collection[str]) -> None:
        """A source takes over the feeds of one that the settings no longer have, as when it is renamed.

        So its values are compared with theirs, and what was retracted from them stays out.
        """
        for feed in reversed(list(self.by_id.values())):
            is_free = feed.source not in self._sources and (source.name, feed.label) not in self._ids
            if is_free and feed.label in labels:
                del self._ids[feed.source, feed.label]
                self.put(feed._replace(source=source.name))

    def register(self, source: Source, label: str, info: SeriesInfo, row_count: int) -> Feed:
        """A known feed keeps its unit and tax basis: a change in those has to be accepted."""
        feed_id = self._ids.get((source.name, label), len(self.by_id) + 1)
        known = self.by_id.get(feed_id) if self._sizes.get(feed_id) else None
        frequency: str = known.frequency if known and row_count == 1 else info.frequency
        for other in self._writers(self.series_of(label)):
            self._check(source, label, frequency, other)
        unit = (known and known.unit) or info.unit
        if info.unit and unit in split_unit(info.unit):  # the same, and now with both currency and quantity
            unit = info.unit
        code = known and known.code
        if not (code and code.lstrip("0") == info.code):  # else a spreadsheet only dropped its zeros
            code = info.code or code
        return self.put(
            Feed(
                feed_id,
                source.name,
                label,
                frequency,
                info.title or (known and known.title) or None,
                unit,
                (known and known.tax_basis) or info.tax_basis,
                info.is_cumulative,
                code or None,
                info.specification or (known and known.specification) or None,
                info.category or (known and known.category) or None,
                info.material,
                info.supplier,
            )
        )

    def is_first_load(self, feed: Feed) -> bool:
        return not self._writers(feed.series)

    def count(self, feed: Feed, added: int) -> None:
        self._sizes[feed.feed_id] = self._sizes.get(feed.feed_id, 0) + added

    def save(self) -> None:
        feeds = list(self.by_id.values())
        if feeds != self._saved:
            given = pa.Table.from_pylist([f._asdict() for f in feeds])
            replace_feeds(self._run.db, given=given, moment=self._run.moment)
            self._saved = feeds

    def _writers(self, series: str) -> list[Feed]:
        return [
            self.by_id[feed_id] for feed_id in self._by_series.get(series, ()) if self._sizes.get(feed_id)
        ]

    def _check(self, source: Source, label: str, frequency: str, other: Feed) -> None:
        is_itself = (other.source, other.label) == (source.name, label)
        was_a_guess = is_itself and (self._sizes[other.feed_id] <= UNSETTLED or frequency == "day")
        is_finer = MONTHS[frequency] < MONTHS[other.frequency]
        if MONTHS[frequency] != MONTHS[other.frequency] and not (was_a_guess and is_finer):
            raise RefusedError(
                f"'{other.series}' is stored by {other.frequency} and now comes by {frequency}; "
                "give it another name, or withdraw the stored series with `costcast retract`"
            )
        rival = self._sources.get(other.source)
        if rival and rival is not source and (rival.priority or 0) == (source.priority or 0):
            raise RefusedError(
                f"source '{rival.name}' also writes '{other.series}'; "
                "give the two a different `priority` (the higher wins), or rename one's series"
            )
