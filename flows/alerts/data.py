"""Checks on the data: failing sources, stale series, and values that were held back, withdrawn or changed."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby
from operator import itemgetter

from cfreport.wording import command, figure, listing, period_text
from flows.alerts.outbox import Condition, reconcile, resolve
from flows.project.run import Run
from warehouse.alerts import (
    large_revisions,
    likely_renames,
    open_alerts,
    recent_rebases,
    reword_alert,
    stale_series,
)
from warehouse.derived import read_catalog, splice_links
from warehouse.observations import HeldValue, held_values, vanished_rows
from warehouse.sources import source_freshness

REMINDER = timedelta(days=7)


def check_sources(run: Run) -> None:
    failing = {one["source"]: one for one in source_freshness(run.db) if one["error"]}
    alerts = [one for one in open_alerts(run.db) if one["kind"] == "source"]
    due = [one["alert_id"] for one in alerts if run.moment.date() - one["raised_at"].date() >= REMINDER]
    resolve(run, due)
    conditions = []
    for name, source in failing.items():
        verb = "is still failing" if any(one["subject"] == name for one in alerts) else "failed"
        worked = source["succeeded_at"]
        message = (
            f"Source '{name}' {verb}: {str(source['error']).rstrip('.')}. "
            f"It {f'last worked on {worked:%Y-%m-%d}' if worked else 'has not worked yet'}; stored values "
            "stand, and it is tried again at each run. Test it with `costcast status --check`."
        )
        conditions.append(Condition("source", name, "critical", message, is_about_series=False))
    reconcile(run, ["source"], conditions)


def check_standing_data(run: Run) -> None:
    conditions = [*_stale(run), *_held(run), *_vanished(run), *_unlinked(run)]
    # These list what waits for a person, so an open one is kept up to date.
    messages = {(condition.kind, condition.subject): condition.message for condition in conditions}
    for alert in open_alerts(run.db):
        if (message := messages.get((alert["kind"], alert["subject"]), alert["message"])) != alert["message"]:
            reword_alert(run.db, alert_id=alert["alert_id"], message=message)
    reconcile(run, ["stale", "discontinued", "held", "vanished", "splice"], conditions)


def check_changed_data(run: Run, since: int, touched: set[str]) -> None:
    """These alerts are about events, and stay open until their series next changes."""
    reconcile(run, ["revision", "rebase"], [], touched)
    reconcile(run, ["revision", "rebase"], [*_revisions(run, since), *_rebases(run, since)], touched)
    reconcile(run, ["rename"], _renames(run))


def _stale(run: Run) -> Iterator[Condition]:
    watched = {source.name for source in run.settings.source if not source.archived}
    for one in stale_series(run.db, moment=run.moment):
        if one["source"] not in watched:
            continue
        name, last = one["series"], period_text(one["last_period"], one["step"])
        if one["is_discontinued"]:
            message = (
                f"{name} is stale and seems discontinued: its last value is for {last}, and anything "
                "forecast starts there. Give it a `successor` or `aliases`, or withdraw it with "
                f"{command('retract', name, '--reason', 'ended')}."
            )
        else:
            message = (
                f"{name} is stale: its last value is for {last}, the next is overdue, and anything forecast "
                f"starts there. Check that source '{one['source']}' still carries it."
            )
        yield Condition("discontinued" if one["is_discontinued"] else "stale", name, "warning", message)


def _held(run: Run) -> Iterator[Condition]:
    waiting = [one for one in held_values(run.db) if one["kind"] != "retracted"]
    for name, group in groupby(waiting, itemgetter("series")):
        first, *rest = group
        more = f" So is {listing([_held_value(one) for one in rest])}." if rest else ""
        remedy = f"Correct it in source '{first['source']}' or, if it is right, " + (
            "wait until its time has come."
            if first["kind"] == "future"
            else f"run {command('accept', name)}."
        )
        message = f"{name}: {_held_value(first)} is held back, because {first['reason']}.{more} {remedy}"
        yield Condition("held", name, "warning", message)


def _held_value(held: HeldValue) -> str:
    return f"{figure(held['value'])} for {period_text(held['period'], held['frequency'])}"


def _vanished(run: Run) -> Iterator[Condition]:
    gone = vanished_rows(run.db)
    renamed = dict(likely_renames(run.db)) if gone else {}
    for name, group in groupby((one for one in gone if one["series"] not in renamed), itemgetter("series")):
        rows = list(group)
        periods = listing([period_text(one["period"], one["frequency"]) for one in rows])
        retract = command("retract", name, "--vanished", "--reason", "removed from the source")
        message = (
            f"{name}: source '{rows[0]['source']}' no longer has {periods}. The stored values stand. "
            f"If they were mistakes, withdraw them with {retract}."
        )
        yield Condition("vanished", name, "info", message)


def _unlinked(run: Run) -> Iterator[Condition]:
    pairs = {(name, own.successor) for name, own in run.settings.series.items() if own.successor}
    stored = {entry["series"] for entry in read_catalog(run.db)} if pairs else set()
    for name, successor in sorted(
        pair for pair in pairs - set(splice_links(run.db)) if stored.issuperset(pair)
    ):
        message = (
            f"{name} and its successor {successor} have no period in common, so they "
            "are not spliced. If they are one thing under two names, use `aliases` instead."
        )
        yield Condition("splice", name, "warning", message)


def _revisions(run: Run, since: int) -> Iterator[Condition]:
    for one in large_revisions(run.db, since=since, share=run.settings.alerts.revision_pct / 100):
        more = f", the largest of {one['count']:,} large revisions" if one["count"] > 1 else ""
        undo = command("retract", "--load", str(one["load_id"]), "--reason", "wrong revision")
        message = (
            f"{one['series']}: {period_text(one['period'], one['frequency'])} was revised from "
            f"{figure(one['old'])} to {figure(one['value'])}{more}. Check estimates that used it. "
            f"If it is wrong, correct the source, or undo its whole load with {undo}."
        )
        yield Condition("revision", one["series"], "warning", message)


def _rebases(run: Run, since: int) -> Iterator[Condition]:
    for name, factor in recent_rebases(run.db, since=since):
        message = (
            f"{name} was rebased: its whole history is now {factor:.6g} times what it was. Old forecasts "
            "and the track record follow, and ratios are unchanged. Update any level that you keep elsewhere."
        )
        yield Condition("rebase", name, "info", message)


def _renames(run: Run) -> Iterator[Condition]:
    for name, new_name in likely_renames(run.db):
        if not run.settings.of(name).successor:
            message = (
                f"{name} stopped where '{new_name}' took over, so it may have been renamed. "
                f'If so, join them with aliases = ["{new_name}"] under [series."{name}"].'
            )
            yield Condition("rename", name, "info", message)
