"""A person's decisions about data: releasing held-back values, and withdrawing stored ones."""

from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from cfingest.parsing.periods import parse_period
from cfingest.parsing.units import Measure
from cfreport.wording import unknown
from flows.alerts.data import check_standing_data
from flows.project.errors import UsageError
from flows.project.folder import load_project
from flows.project.lifecycle import start_run
from flows.project.run import Run
from flows.steps.impute import impute
from flows.steps.store.feeds import MONTHS, Feeds
from flows.steps.store.load import Load
from flows.steps.store.rows import split
from warehouse.observations import (
    HeldValue,
    StoredLoad,
    VanishedRow,
    held_values,
    retract_held,
    retract_stored,
    stored_loads,
    vanished_rows,
)


def accept(root: Path, series: str | None = None, period: str | None = None) -> list[HeldValue]:
    """Store held-back values as known from now, and return them."""
    first, last = _span(period)
    with start_run(load_project(root), "accept") as run:
        feeds = _feeds(run, series)
        chosen = [
            one
            for one in held_values(run.db)
            if series in (None, one["series"]) and (first is None or first <= one["period"] <= last)
        ]
        released = [one for one in chosen if _is_meant(one, series, period)]
        if not released and any(one["kind"] == "future" for one in chosen):
            raise UsageError(
                "A future-dated value cannot be accepted. Correct its date, or wait for its time."
            )
        with run.db.transaction():
            for source in dict.fromkeys(one["source"] for one in released):
                _release(
                    Load(run, feeds, source, is_trusted=True),
                    [one for one in released if one["source"] == source],
                )
        _settle(run)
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
    with start_run(load_project(root), "retract") as run:
        _feeds(run, series)
        chosen = {"series": series, "first": first, "last": last, "reason": reason}
        with run.db.transaction():
            count = retract_stored(
                run.db,
                **chosen,
                load_id=load,
                only_vanished=only_vanished,
                run_id=run.id,
                moment=run.moment,
            )
            if load is None and not only_vanished:
                count += retract_held(run.db, **chosen)
        if not count:
            raise UsageError("No stored value matches that, so nothing was withdrawn.")
        _settle(run)
    return count


def retractable(root: Path) -> tuple[list[VanishedRow], list[StoredLoad]]:
    """The rows that have vanished from their source, and the loads."""
    with load_project(root).warehouse() as db:
        return vanished_rows(db), stored_loads(db)


def _is_meant(held: HeldValue, series: str | None, period: str | None) -> bool:
    """A retracted value has to be named by its series, and a price of zero or less by its period too."""
    if held["kind"] == "scale" and held["value"] <= 0:
        return period is not None
    return held["kind"] != "future" and (series is not None or held["kind"] != "retracted")


def _release(load: Load, held: list[HeldValue]) -> None:
    latest = {one["feed_id"]: one for one in held}
    rows = pd.DataFrame(held).drop_duplicates(["feed_id", "period"], keep="last").assign(published=pd.NaT)
    for feed_id, read in split(rows, "feed_id", "published"):
        one = latest[feed_id]
        load.add(load.feeds.by_id[feed_id], read, "part", {None: Measure(one["unit"], one["tax_basis"])})
    load.save()


def _feeds(run: Run, series: str | None) -> Feeds:
    feeds = Feeds(run)
    known = {feed.series for feed in feeds.by_id.values()}
    if series is not None and series not in known:
        raise UsageError(unknown("series", series, known))
    return feeds


def _settle(run: Run) -> None:
    impute(run)
    with run.db.transaction():
        check_standing_data(run)


def _span(period: str | None) -> tuple[Any, Any]:
    """The first and last day that a period covers."""
    if period is None:
        return None, None
    if (parsed := parse_period(period)) is None:
        raise UsageError(f"'{period}' is not a period such as 2025-03, 2025-Q1, 2025 or 2025-03-14.")
    first, frequency = parsed
    last: date = (pd.Timestamp(first) + pd.offsets.MonthEnd(MONTHS[frequency])).date()
    return first, first if frequency == "day" else last
