"""Alerts on what a load changed: revisions, rebases and renames."""

import json
from collections.abc import Iterator, Mapping

from cfreport.wording import command, figure, listing, period_text
from flows.alerts.grouping import Problem, close, group, keep_current
from flows.alerts.outbox import reconcile
from flows.project.run import Run
from warehouse.alerts import large_revisions, likely_renames, recent_rebases
from warehouse.derived import read_catalog


def check_changed_data(run: Run, since: int, touched: set[str]) -> None:
    """Alerts on revisions and rebases stay open until their series next changes."""
    sources = {entry["series"]: entry["source"] for entry in read_catalog(run.db)}
    close(run, ["revision", "rebase"], touched)
    reconcile(run, [], group([*_revisions(run, since, sources), *_rebases(run, since, sources)]))
    keep_current(run, ["rename"], group(_renames(run, sources)))


def _revisions(run: Run, since: int, sources: Mapping[str, str]) -> Iterator[Problem]:
    percent = run.settings.alerts.revision_pct
    for row in large_revisions(run.db, since=since, share=percent / 100):
        more = f", the largest of {row['count']:,} large revisions" if row["count"] > 1 else ""
        undo = command("retract", "--load", str(row["load_id"]), "--reason", "wrong revision")
        remedy = f"If that is wrong, correct the source, or undo the whole load with {undo}."
        message = (
            f"{row['series']}: {period_text(row['period'], row['frequency'])} was revised from "
            f"{figure(row['old'])} to {figure(row['value'])}{more}. Check estimates that used it. {remedy}"
        )
        cause = (
            f"were revised by more than {percent:g}%; the view observations has both versions. "
            f"Check estimates that used them. {remedy}"
        )
        yield Problem("revision", "warning", row["series"], sources[row["series"]], message, cause)


def _rebases(run: Run, since: int, sources: Mapping[str, str]) -> Iterator[Problem]:
    effect = (
        "Old forecasts and the track record follow, and ratios are unchanged. "
        "Update any level that you keep elsewhere."
    )
    for name, factor in recent_rebases(run.db, since=since):
        if name in sources and abs(factor - 1) > 1e-6:
            message = f"{name} was rebased: its whole history is now {factor:.6g} times what it was. {effect}"
            cause = f"were rebased, by the factors in the view adjustments. {effect}"
            yield Problem("rebase", "info", name, sources[name], message, cause)


def _renames(run: Run, sources: Mapping[str, str]) -> Iterator[Problem]:
    renames = [(old, new) for old, new in likely_renames(run.db) if not run.settings.of(old).successor]
    remedies = {old: f"aliases = [{_toml(new)}] under [series.{_toml(old)}]" for old, new in renames}
    joins = listing(list(remedies.values()), shown=20)
    cause = f"stopped where others took over, so they may have been renamed. If so, join them with {joins}."
    for name, new_name in renames:
        message = (
            f"{name} stopped where '{new_name}' took over, so it may have been renamed. "
            f"If so, join them with {remedies[name]}."
        )
        yield Problem("rename", "info", name, sources[name], message, cause)


def _toml(name: str) -> str:
    """A name may hold a quotation mark, as `Pipe 2"` does."""
    return json.dumps(name, ensure_ascii=False)
