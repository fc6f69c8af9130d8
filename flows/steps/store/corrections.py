"""A person's decisions about data: releasing held-back values, and withdrawing stored ones."""

import math
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from cfingest.parsing.periods import parse_period
from cfingest.parsing.units import Measure
from cfingest.revisions import Values
from cfreport.wording import unknown
from flows.alerts.data import ask_for_factor, check_waiting_data
from flows.project.errors import UsageError
from flows.project.folder import load_project
from flows.project.lifecycle import start_run
from flows.project.run import Run
from flows.steps.impute import impute
from flows.steps.store.conversions import UNSTATED, convert
from flows.steps.store.feeds import MONTHS, Feeds, measure_of
from flows.steps.store.record import Record
from flows.steps.store.rows import Clock, split
from flows.steps.store.screening import Rescaling
from flows.steps.store.writer import Writer
from warehouse.joins import record_join_factor
from warehouse.observations import (
    HeldValue,
    ReadValue,
    Scope,
    StoredLoad,
    VanishedRow,
    held_values,
    retract_held,
    retract_values,
    stored_loads,
    vanished_rows,
)
from warehouse.sources import Feed, forget_read


def accept(
    root: Path, series: str | None = None, period: str | None = None, factor: float | None = None
) -> list[ReadValue]:
    """Store held-back values as known from now, and return them.

    `factor` is what the series' stored values are multiplied by to be in the held values' measure.
    """
    first, last = _span(period)
    if factor is not None and not (series and 0 < factor < math.inf):
        raise UsageError(
            "--factor needs a series and a number above zero: costcast accept cement --factor 1.13"
        )
    with start_run(load_project(root), "accept") as run:
        feeds = _feeds(run, series)
        chosen = [
            row
            for row in held_values(run.db)
            if series in (None, row["series"]) and (first is None or first <= row["period"] <= last)
        ]
        meant = [row for row in chosen if _is_meant(run, feeds.by_id[row["feed_id"]], row, series, period)]
        if not meant and any(row["kind"] == "future" for row in chosen):
            raise UsageError(
                "A future-dated value cannot be accepted. Correct its date, or wait for its time."
            )
        own = [row for row in meant if row["kind"] != "join"]
        ready = [row for row in own if not _unit_change(feeds, row) or factor or row["factor"]]
        released: list[ReadValue] = [*ready]
        with run.db.transaction():
            for source, rows in groupby(sorted(ready, key=itemgetter("source")), itemgetter("source")):
                _release(run, feeds, source, list(rows), factor)
            if series and factor and not own:
                released += record_join_factor(run.db, series=series, factor=factor, run_id=run.id)
        _bring_up_to_date(run)
    unclear = [
        row for row in meant if row["kind"] == "join" or (_unit_change(feeds, row) and not row["factor"])
    ]
    if unclear and not factor:
        row = unclear[0]
        raise UsageError(
            f"{row['series']} was not accepted: {row['reason']}, and the factor is not known. "
            f"Run {ask_for_factor(row, row['series'])}."
            + (f" Other values accepted: {len(released):,}." if released else "")
        )
    return released


def retract(
    root: Path,
    reason: str,
    *,
    series: str | None = None,
    period: str | None = None,
    load: int | None = None,
    only_vanished: bool = False,
) -> int:
    """Withdraw every version of what is named, from now on. Returns how many values that was."""
    first, last = _span(period)
    scope: Scope = "value" if period or only_vanished else "series" if load is None else "load"
    with start_run(load_project(root), "retract") as run:
        _feeds(run, series)
        with run.db.transaction():
            count = 0
            if load is None and not only_vanished:
                count = retract_held(
                    run.db, series=series, first=first, last=last, scope=scope, reason=reason
                )
            count += retract_values(
                run.db,
                series=series,
                first=first,
                last=last,
                load_id=load,
                only_vanished=only_vanished,
                scope=scope,
                reason=reason,
                run_id=run.id,
                moment=run.moment,
            )
        if not count:
            raise UsageError("No stored value matches that, so nothing was withdrawn.")
        _bring_up_to_date(run)
    return count


def retractable(root: Path) -> tuple[list[VanishedRow], list[StoredLoad]]:
    """The rows that have vanished from their source, and the loads."""
    with load_project(root).warehouse() as db:
        return vanished_rows(db), stored_loads(db)


def _is_meant(run: Run, feed: Feed, row: HeldValue, series: str | None, period: str | None) -> bool:
    """A retracted value has to be named by its series, and a price of zero or less by its period too."""
    if row["kind"] == "future":
        return (
            row["scope"] is not None
            and not Clock(run.moment, is_replay=False).find_early(feed, _values([row]))[0]
        )
    if row["value"] <= 0 and feed.role == "price":
        return period is not None
    return series is not None or row["kind"] != "retracted"


def _unit_change(feeds: Feeds, row: HeldValue) -> str | None:
    return measure_of(feeds.by_id[row["feed_id"]]).change_to(Measure(row["unit"], row["tax_basis"]))


def _release(run: Run, feeds: Feeds, source: str, held: Sequence[HeldValue], factor: float | None) -> None:
    record, writer = Record(run.db, source), Writer(run, feeds, source)
    for feed_id, rows in groupby(sorted(held, key=itemgetter("feed_id", "period")), itemgetter("feed_id")):
        _release_feed(writer, record, feeds.by_id[feed_id], list(rows), factor)
    writer.save()
    forget_read(run.db, source=source)


def _release_feed(
    writer: Writer, record: Record, feed: Feed, held: Sequence[HeldValue], told: float | None
) -> None:
    """The series takes the measure of its newest row, and all its other rows are converted to that."""
    stored, rows = record.stored[feed.feed_id], _values(held)
    writer.settle(feed, rows.period)
    factors: dict[Measure, float] = {}  # from the feed's measure to each other one
    for row in held:
        if measure_of(feed).change_to(measure := Measure(row["unit"], row["tax_basis"])):
            factors[measure] = told or row["factor"] or 1.0
    newest = Measure(held[-1]["unit"], held[-1]["tax_basis"])
    target, factor = measure_of(feed), 1.0
    if not factors:
        # A history that was held whole moves to its new scale only if all of it is accepted.
        is_whole = sum(row["factor"] is not None for row in held) >= record.rescaling_rows.get(
            feed.feed_id, 0
        )
        factor = told or (is_whole and next((row["factor"] for row in held if row["factor"]), None)) or 1.0
        if factor != 1:
            writer.rescale(feed, stored, Rescaling(factor), rows.period)
        if told:
            writer.note_conversion(feed, UNSTATED, told)
        writer.append(feed, rows)
        return
    if newest in factors and (stored.period <= rows.period[-1]).all():
        target, factor = newest, factors[newest]
        writer.rescale(feed, stored, Rescaling(factor, target), rows.period)
    for measure in dict.fromkeys(Measure(row["unit"], row["tax_basis"]) for row in held):
        to_target = factor / factors.get(measure, 1.0)
        part = rows.take([(row["unit"], row["tax_basis"]) == measure for row in held])
        writer.append(feed, convert(part, to_target, measure, target))
        if measure in factors and measure != target:
            writer.note_conversion(feed, measure, to_target)


def _values(held: Sequence[HeldValue]) -> Values:
    ((_, rows),) = split(pd.DataFrame(held).assign(published=pd.NaT), "feed_id", "published")
    return rows


def _feeds(run: Run, series: str | None) -> Feeds:
    feeds = Feeds(run)
    known = {feed.series for feed in feeds.by_id.values()}
    if series is not None and series not in known:
        raise UsageError(unknown("series", series, known))
    return feeds


def _bring_up_to_date(run: Run) -> None:
    impute(run)
    with run.db.transaction():
        check_waiting_data(run)


def _span(period: str | None) -> tuple[Any, Any]:
    """The first and last day that a period covers."""
    if period is None:
        return None, None
    if (parsed := parse_period(period)) is None:
        raise UsageError(f"'{period}' is not a period such as 2025-03, 2025-Q1, 2025 or 2025-03-14.")
    first, frequency = parsed
    last: date = (pd.Timestamp(first) + pd.offsets.MonthEnd(MONTHS[frequency])).date()
    return first, first if frequency == "day" else last
