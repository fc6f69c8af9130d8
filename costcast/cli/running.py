"""Commands that do the job: ingest, run and serve."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from costcast.cli.options import HERE, PARTLY_FAILED, AsOf, Folder
from costcast.cli.terminal import complain, say, show_table, with_progress

if TYPE_CHECKING:
    from flows.project.run import Run

SHOWN_ALERTS = 10

app = typer.Typer()


@app.command()
def ingest(folder: Folder = HERE, as_of: AsOf = None) -> None:
    """Fetch the sources, store what is new and fill gaps."""
    from flows import job

    done = job.ingest(folder, as_of=as_of.date() if as_of else None, step=with_progress)
    for note in done.notes:
        say(note)
    _end(done)


@app.command()
def run(
    folder: Folder = HERE,
    as_of: AsOf = None,
    retrain: Annotated[bool, typer.Option("--retrain", help="Train every model again first.")] = False,
) -> None:
    """Do the whole job once: ingest, forecast, check drift, publish and notify."""
    from flows import job

    day = as_of.date() if as_of else None
    show_run(job.run(folder, as_of=day, train="all" if retrain else "due", step=with_progress))


def show_run(done: "Run") -> None:
    from cfreport.summary import outlook_table

    for note in done.notes:
        say(note)
    columns, rows, more = outlook_table(done.project.snapshot)
    say()
    show_table(columns, rows, right=columns[2:-1])
    if more:
        say(more)
    raised = [
        alert for alert in done.status["alerts"] if alert["run_id"] == done.id and alert["kind"] != "source"
    ]
    for alert in raised[:SHOWN_ALERTS]:
        say(f"\n{alert['severity']} ({alert['kind']}): {alert['message']}")
    if (others := len(done.status["alerts"]) - len(raised[:SHOWN_ALERTS])) > 0:
        say(f"\nOpen alerts not shown here: {others:,}. See `costcast status`.")
    if done.status["alerts"] and done.project.root != Path.cwd():
        folder = min(str(done.project.root), os.path.relpath(done.project.root), key=len)
        say(f"From here, add -C {shlex.quote(folder)} to these commands.")
    say("\nPublished:")
    for path in sorted(done.project.published.glob("[!.]*")):
        say(f"  {path}")
    _end(done)


def _end(done: "Run") -> None:
    for problem in done.problems:
        complain(f"error: {problem}")
    if done.problems:
        raise typer.Exit(PARTLY_FAILED)


@app.command()
def serve(
    folder: Folder = HERE,
    port: Annotated[
        int, typer.Option(min=1, max=65535, help="The Prefect server's port, on loopback.")
    ] = 4200,
) -> None:
    """Run the refresh and retrain schedules on Prefect until stopped."""
    from flows.project.folder import load_project
    from flows.service.supervisor import supervise

    supervise(load_project(folder), port, say)
