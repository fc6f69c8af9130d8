"""`costcast status`, whose exit status serves a monitor."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from costcast.api import Project
from costcast.cli.options import HERE, Folder
from costcast.cli.terminal import say, show_table
from flows.project.errors import PARTLY_FAILED, UsageError

if TYPE_CHECKING:
    from flows.project.status import Status

SHOWN = 20

app = typer.Typer()


@app.command()
def status(
    folder: Folder = HERE,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for a monitor.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Try every source now, and store nothing.")] = False,
    test_alert: Annotated[
        bool, typer.Option("--test-alert", help="Send a test to every destination.")
    ] = False,
) -> None:
    """Show runs, sources, open alerts and held-back values.

    Exits 1 if the last run failed, was interrupted or is overdue, and 3 if a source or a delivery failed.
    """
    if not (check or test_alert):
        found = Project(folder).status()
        print(json.dumps(found, indent=2)) if as_json else _show(found)
        raise typer.Exit(found["exit_status"])
    if as_json:
        raise UsageError("--json does not go with --check or --test-alert.")
    from flows.alerts.delivery import send_test
    from flows.project.folder import load_project
    from flows.steps.fetch import try_sources

    project, has_passed = load_project(folder), True
    for trial in [try_sources] * check + [send_test] * test_alert:
        for line, is_fine in trial(project):
            say(f"{'ok    ' if is_fine else 'FAILED'} {line}")
            has_passed &= is_fine
    raise typer.Exit(0 if has_passed else PARTLY_FAILED)


def _show(found: "Status") -> None:
    say(found["verdict"])
    for flow, time in (("refresh", found["next_refresh"]), ("retrain", found["next_retrain"])):
        say(f"Next {flow} under `costcast serve`: {_minute(time)} {found['timezone']}")
    for title, rows, columns in (
        ("Runs (UTC)", found["runs"], ["run_id", "command", "started_at", "status", "message"]),
        (
            "Sources",
            found["sources"],
            ["source", "checked_at", "succeeded_at", "changed_at", "last_period", "error"],
        ),
        ("Open alerts", found["alerts"], ["severity", "kind", "raised_at", "message"]),
        ("Held-back values", found["held"], ["series", "period", "value", "reason"]),
    ):
        say(f"\n{title}: {'none' if not rows else len(rows) if len(rows) > SHOWN else ''}")
        if cells := [[_shown(column, row[column]) for column in columns] for row in rows[:SHOWN]]:
            show_table([column.removesuffix("_at").replace("_", " ") for column in columns], cells)


def _shown(column: str, value: Any) -> Any:
    return _minute(value) if value and column.endswith("_at") else value


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")
