"""The store step: store what every source brought. One that failed stops no other."""

import json
from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from cfreport.wording import listing
from flows.project.errors import UsageError
from flows.project.folder import RAW, SETTINGS
from flows.project.run import Run
from flows.steps.fetch import Fetched, bring_up_to_date
from flows.steps.store.feeds import MAX_SERIES, Feeds
from flows.steps.store.labels import respell
from flows.steps.store.load import Load
from warehouse import blobs
from warehouse.observations import backdate_corrections
from warehouse.sources import drop_other_sources, record_downloads, record_fetch

SHOWN = 3


def store(run: Run, fetches: Sequence[Fetched]) -> None:
    fetches = [bring_up_to_date(run, fetched) for fetched in fetches]
    feeds = Feeds(run)
    if not any(fetched.errors for fetched in fetches):
        labels = (label for fetched in fetches if fetched.batch for label in fetched.batch.series)
        known = {*(feed.series for feed in feeds.by_id.values()), *map(feeds.series_of, labels)}
        infos = (info for fetched in fetches if fetched.batch for info in fetched.batch.series.values())
        materials = {*(feed.material for feed in feeds.by_id.values()), *(info.material for info in infos)}
        known |= {f"{name} | all suppliers" if name in known else name for name in materials if name}
        if complaint := run.settings.unknown_series(known):
            raise UsageError(f"{SETTINGS}: {complaint}")
    with run.db.transaction():
        if run.is_replay:
            backdate_corrections(run.db, moment=run.moment)
        for fetched in fetches:
            feeds.adopt(fetched.source, fetched.batch.series if fetched.batch else ())
        feeds.save()
        drop_other_sources(run.db, names=[fetched.source.name for fetched in fetches])
        for fetched in fetches:
            _store(run, feeds, fetched)


def _store(run: Run, feeds: Feeds, fetched: Fetched) -> None:
    run.notes += fetched.left_out
    if fetched.batch:
        fetched = replace(fetched, batch=respell(fetched.batch, feeds.of(fetched.source)))
    name, memory, errors = fetched.source.name, fetched.memory, list(fetched.errors)
    if complaint := _changed_layout(feeds, fetched):
        memory, errors = None, [complaint]
    elif fetched.batch and not feeds.has_room(fetched.source, fetched.batch.series):
        memory, errors = None, [f"a project holds at most {MAX_SERIES:,} series; keep fewer with `series`"]
    elif fetched.batch:
        load = Load(run, feeds, fetched.source, fetched.batch)
        load.store()
        errors += dict.fromkeys(load.errors)
        memory = memory if load.is_complete else {key: {} for key in memory or ()}
        held = f", {load.writer.held:,} held back (see `costcast status`)" if load.writer.held else ""
        run.notes.append(
            f"{name}: {load.writer.added:,} new values in {len(fetched.batch.series):,} series{held}"
        )
    elif not errors:
        run.notes.append(f"{name}: nothing new")
    if fetched.downloads:
        raw = run.project.state / RAW
        given = pa.Table.from_pylist(
            [
                {"sha256": blobs.keep(raw, content), "address": address}
                for content, address in fetched.downloads
            ]
        )
        record_downloads(run.db, given=given, run_id=run.id, source=name)
    error = "; ".join(errors[:SHOWN]) + (f"; and {len(errors) - SHOWN} more" if len(errors) > SHOWN else "")
    if error:
        run.problems.append(f"source '{name}' failed: {error}")
    record_fetch(
        run.db,
        source=name,
        kind=fetched.source.kind,
        moment=run.moment,
        error=error or None,
        # The run's number shows a slower read that it was overtaken, even where nothing else has changed.
        memory=None if memory is None else json.dumps(memory | {"run_id": run.id}),
    )


def _changed_layout(feeds: Feeds, fetched: Fetched) -> str | None:
    """A complaint if a site, read with the same settings as before, has none of the series that it had."""
    if not (fetched.batch and fetched.source.kind == "web" and fetched.has_same_settings):
        return None
    known = {feed.series for feed in feeds.of(fetched.source)}
    found = list(fetched.batch.series)
    if not known or not found or known.intersection(map(feeds.series_of, found)):
        return None
    return (
        f"its layout has changed: it has {listing(found)} and none of {listing(sorted(known))}; "
        "pick the right `table`, join renamed series with `aliases`, or keep the new ones with `series`"
    )
