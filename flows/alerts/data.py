"""Alerts on the state of the data: failing sources, stale series, and values that wait for a person."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby
from operator import itemgetter

from cfreport.wording import command, figure, listing, period_text
from flows.alerts.grouping import Problem, group, keep_current
from flows.alerts.outbox import Condition, reconcile, resolve
from flows.project.run import Run
from warehouse.alerts import StaleSeries, likely_renames, open_alerts, stale_series
from warehouse.derived import read_catalog, splice_links
from warehouse.observations import HeldValue, held_values, vanished_rows
from warehouse.sources import source_freshness

REMINDER = timedelta(days=7)
WHY_HELD = {
    "future": "are dated ahead",
    "unit": "have another unit or tax basis",
    "join": "are on other terms than the series that they join",
}
BY_END = itemgetter("last_period")
UPDATE = "Bring it up to date or, if it is meant to end there, set `archived = true`."


def check_sources(run: Run) -> None:
    failing = {row["source"]: row for row in source_freshness(run.db) if row["error"]}
    alerts = [alert for alert in open_alerts(run.db) if alert["kind"] == "source"]
    due = [alert["alert_id"] for alert in alerts if run.moment.date() - alert["raised_at"].date() >= REMINDER]
    resolve(run, due)
    conditions = []
    for name, source in failing.items():
        verb = "is still failing" if any(alert["subject"] == name for alert in alerts) else "failed"
        worked = source["succeeded_at"]
        message = (
            f"Source '{name}' {verb}: {str(source['error']).rstrip('.')}. "
            f"It {f'last worked on {worked:%Y-%m-%d}' if worked else 'has not worked yet'}; stored values "
            "stand, and it is tried again at each run. Test it with `costcast status --check`."
        )
        conditions.append(Condition("source", name, "critical", message, is_about_series=False))
    reconcile(run, ["source"], conditions)


def check_standing_data(run: Run) -> None:
    keep_current(run, ["stale", "discontinued", "splice"], [*_stale(run), *_unlinked(run)])
    check_waiting_data(run)


def check_waiting_data(run: Run) -> None:
    keep_current(run, ["held", "vanished"], group([*_held(run), *_vanished(run)]))


def _stale(run: Run) -> list[Condition]:
    watched = {source.name for source in run.settings.source if not source.archived}
    stale = [row for row in stale_series(run.db, moment=run.moment) if row["source"] in watched]
    if not stale:
        return []
    # Where newer values have come and are held back, that alert names the cause.
    waiting = [row for row in held_values(run.db) if row["kind"] in ("scale", "unit", "join")]
    held = {row["series"]: row["period"] for row in waiting}
    stale = [row for row in stale if held.get(row["series"], date.min) <= row["last_period"]]
    ends = {entry["source"]: entry["last_period"] for entry in sorted(read_catalog(run.db), key=BY_END)}
    newest = {row["source"]: row for row in sorted(stale, key=BY_END)}
    stopped = {source for source, row in newest.items() if row["last_period"] >= ends[source]}
    # A material is bought when it is needed, so only a ledger that has stopped altogether is news.
    forgotten = stopped - {
        row["source"] for row in waiting if row["period"] > ends.get(row["source"], date.max)
    }
    stale = [row for row in stale if not row["is_purchase"] or row["source"] in forgotten]
    counts = Counter(row["source"] for row in stale)
    whole, single = [], []
    for row in stale:
        if row["source"] in stopped and counts[row["source"]] > 1:
            whole.append(_stopped(row["series"], newest[row["source"]]))
        else:
            single.append(_overdue(row, has_source_stopped=row["source"] in stopped))
    return group(whole, many=1) + group(single)


def _stopped(name: str, newest: StaleSeries) -> Problem:
    cause = (
        f"are stale: the source has nothing after {period_text(newest['last_period'], newest['step'])}, and "
        f"forecasts start there. {UPDATE}"
    )
    return Problem("stale", "warning", name, newest["source"], "", cause)


def _overdue(row: StaleSeries, *, has_source_stopped: bool) -> Problem:
    name, source = row["series"], row["source"]
    last = period_text(row["last_period"], row["step"])
    since = f"last value is for {last}, and anything forecast starts there"
    if has_source_stopped:  # with one series, a forgotten file and a series that has ended look alike
        message = f"{name} is stale: its {since}. Source '{source}' has nothing newer. {UPDATE}"
        if row["is_discontinued"]:
            message += " If another series has taken over, name it as the `successor`."
        return Problem(
            "discontinued" if row["is_discontinued"] else "stale", "warning", name, source, message, ""
        )
    if row["is_discontinued"]:
        remedy = "a `successor` or `aliases`, or withdraw it with"
        message = (
            f"{name} is stale and seems discontinued: its {since}. "
            f"Give it {remedy} {command('retract', name, '--reason', 'ended')}."
        )
        cause = f"are stale and seem discontinued: their {since}. Give each {remedy} `costcast retract`."
        return Problem("discontinued", "warning", name, source, message, cause)
    message = f"{name} is stale: its {since}. Check that source '{source}' still carries it."
    cause = f"are stale: their {since}. Check that the source still carries them."
    return Problem("stale", "warning", name, source, message, cause)


def _held(run: Run) -> Iterator[Problem]:
    waiting = [row for row in held_values(run.db) if row["kind"] != "retracted"]
    for name, rows in groupby(waiting, itemgetter("series")):
        first, *rest = rows
        more = f" So is {listing([_held_value(row) for row in rest])}." if rest else ""
        message = (
            f"{name}: {_held_value(first)} is held back, because {first['reason']}.{more} "
            f"Correct it in source '{first['source']}' or, if it is right, {_remedy(first, [name])}."
        )
        what = WHY_HELD.get(first["kind"], "are far off")
        when = (
            ""
            if first["factor"] or len(rest) > 5
            else f" for {period_text(first['period'], first['frequency'])}"
        )
        cause = (
            f"have values{when} that {what}, and are held back; `costcast status` lists them. "
            f"Correct the source or, if they are right, {_remedy(first, [])}."
        )
        yield Problem("held", "warning", name, first["source"], message, cause)


def _held_value(row: HeldValue) -> str:
    return f"{figure(row['value'])} for {period_text(row['period'], row['frequency'])}"


def _remedy(row: HeldValue, name: Sequence[str]) -> str:
    accept = command("accept", *name)
    if row["kind"] == "scale" and row["value"] <= 0:  # such a price is accepted only by its period
        return f"run {command('accept', *name or ['SERIES'], period_text(row['period'], row['frequency']))}"
    if row["kind"] == "future":
        return f"run {accept} once its time has come" if row["scope"] else "wait until its time has come"
    if row["kind"] in ("unit", "join") and not row["factor"]:
        return f"run {ask_for_factor(row, *name)}"
    if name and row["factor"] not in (None, 1):
        return f"run {accept}, which converts between the two by a factor of {row['factor']:,.6g}"
    return f"run {accept}"


def ask_for_factor(row: HeldValue, name: str = "SERIES") -> str:
    if row["kind"] == "join":
        meaning = "the series' prices times F are on the terms of the held ones"
    else:
        meaning = "the old prices times F are on the new terms"
    return f"{command('accept', name, '--factor', 'F')}, where {meaning}"


def _vanished(run: Run) -> Iterator[Problem]:
    gone = vanished_rows(run.db)
    renamed = dict(likely_renames(run.db)) if gone else {}
    for name, own in groupby((row for row in gone if row["series"] not in renamed), itemgetter("series")):
        rows = list(own)
        periods = listing([period_text(row["period"], row["frequency"]) for row in rows])
        remedy = "The stored values stand. If they were mistakes, withdraw them with"
        options = ("--vanished", "--reason", "removed from the source")
        source, retract = rows[0]["source"], command("retract", name, *options)
        message = f"{name}: source '{source}' no longer has {periods}. {remedy} {retract}."
        cause = f"have lost rows, which `costcast retract` lists. {remedy} {command('retract', *options)}."
        yield Problem("vanished", "info", name, source, message, cause)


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
