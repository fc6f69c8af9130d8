"""`costcast status`, whose exit status serves a monitor."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from costcast.cli.options import FAILED, HERE, PARTLY_FAILED, Folder
from costcast.cli.terminal import say, show_table

if TYPE_CHECKING:
    from flows.project.folder import Project

GRACE = timedelta(hours=6)
SHOWN = 20

app = typer.Typer()


@app.command()
def status(
    folder: Folder = HERE,
    check: Annotated[bool, typer.Option("--check", help="Read every source now, and store nothing.")] = False,
    test_alert: Annotated[
        bool, typer.Option("--test-alert", help="Send a test to every destination.")
    ] = False,
) -> None:
    """Show runs, sources, open alerts and held-back values.

    Exits 1 if the last run failed, was interrupted or is overdue, and 3 if a source or a delivery failed.
    """
    from flows.project.folder import load_project

    project = load_project(folder)
    if not (check or test_alert):
        raise typer.Exit(_show(project))
    from flows.alerts.delivery import send_test
    from flows.steps.fetch import try_sources

    has_passed = True
    for trial in [try_sources] * check + [send_test] * test_alert:
        for line, is_fine in trial(project):
            say(f"{'ok    ' if is_fine else 'FAILED'} {line}")
            has_passed &= is_fine
    raise typer.Exit(0 if has_passed else PARTLY_FAILED)


def _show(project: "Project") -> int:
    from flows.project.status import read_status

    state, schedule, now = read_status(project), project.settings.schedule, datetime.now(UTC)
    code, verdict = _verdict(project, state["runs"], now)
    if not code and any(one["error"] for one in state["sources"]):
        code, verdict = PARTLY_FAILED, "A source is failing."
    say(verdict)
    for flow in ("refresh", "retrain"):
        say(f"Next {flow} under `costcast serve`: {schedule.next_run(flow, now):%Y-%m-%d %H:%M %Z}")
    sections = {
        "Runs (UTC)": ("runs", ["run_id", "command", "started_at", "status", "message"]),
        "Sources": (
            "sources",
            ["source", "checked_at", "succeeded_at", "changed_at", "last_period", "error"],
        ),
        "Open alerts": ("alerts", ["severity", "kind", "raised_at", "message"]),
        "Held-back values": ("held", ["series", "period", "value", "reason"]),
    }
    for title, (key, columns) in sections.items():
        say(f"\n{title}: {'none' if not state[key] else len(state[key]) if len(state[key]) > SHOWN else ''}")
        if rows := [[_shown(column, one[column]) for column in columns] for one in state[key][:SHOWN]]:
            show_table([column.removesuffix("_at").replace("_", " ") for column in columns], rows)
    return code


def _shown(column: str, value: Any) -> Any:
    return value[:16] if value and column.endswith("_at") else value


def _verdict(project: "Project", runs: list[dict[str, Any]], now: datetime) -> tuple[int, str]:
    jobs = [one for one in runs if one["command"] in ("run", "retrain")]
    ended = next((one for one in jobs if one["status"] != "running"), None)
    if ended is None:
        return (0, "The first run is under way.") if jobs else (FAILED, "Nothing has been published yet.")
    if ended["status"] in ("failed", "interrupted"):
        return FAILED, f"Run {ended['run_id']} {'failed' if ended['message'] else 'was interrupted'}."
    started = datetime.fromisoformat(jobs[0]["started_at"]).replace(tzinfo=UTC)
    if (due := project.settings.schedule.next_run("refresh", started)) + GRACE < now:
        return FAILED, f"The run that was due on {due:%Y-%m-%d %H:%M %Z} has not happened. Is the service up?"
    if ended["status"] == "partial":
        return PARTLY_FAILED, f"Run {ended['run_id']} published, but something failed."
    return 0, "The last run went well." if jobs[0] is ended else "A run is under way."
