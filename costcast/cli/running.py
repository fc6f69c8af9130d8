"""Commands that do the job: ingest, run and serve."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from costcast.api import Project, RunResult
from costcast.cli.options import HERE, AsOf, Folder
from costcast.cli.terminal import complain, progress, say, show_table
from costcast.cli.web import LOOPBACK, WEB_PORT
from flows.project.errors import PARTLY_FAILED

SHOWN_ALERTS = 10

app = typer.Typer()


@app.command()
def ingest(folder: Folder = HERE, as_of: AsOf = None) -> None:
    """Fetch the sources, store what is new and fill gaps."""
    done = Project(folder, progress=progress).ingest(as_of)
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
    show_run(Project(folder, progress=progress).run(as_of, retrain=retrain), folder.resolve())


def show_run(done: RunResult, root: Path) -> None:
    from cfreport.summary import summary_table
    from warehouse.snapshot import find_snapshot

    for note in done.notes:
        say(note)
    columns, rows, more = summary_table(find_snapshot(root))
    say()
    show_table(columns, rows, right=columns[2:-1])
    if more:
        say(more)
    raised = [alert for alert in done.alerts if alert["run_id"] == done.run_id and alert["kind"] != "source"]
    for alert in raised[:SHOWN_ALERTS]:
        say(f"\n{alert['severity']} ({alert['kind']}): {alert['message']}")
    if (others := len(done.alerts) - len(raised[:SHOWN_ALERTS])) > 0:
        say(f"\nOpen alerts not shown here: {others:,}. See `costcast status`.")
    if done.alerts and root != Path.cwd():
        folder = min(str(root), os.path.relpath(root), key=len)
        say(f"From here, add -C {shlex.quote(folder)} to these commands.")
    say("\nPublished:")
    for path in sorted((root / "published").glob("[!.]*")):
        say(f"  {path}")
    _end(done)


def _end(done: RunResult) -> None:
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
    web: Annotated[bool, typer.Option("--web", help="Also keep `costcast web` running.")] = False,
    web_port: Annotated[int | None, typer.Option(min=1, max=65535, help="Its port; implies --web.")] = None,
    web_host: Annotated[str | None, typer.Option(help="Its host; implies --web.")] = None,
) -> None:
    """Run the refresh and retrain schedules on Prefect until stopped."""
    from flows.project.folder import load_project
    from flows.service.supervisor import supervise

    project, beside = load_project(folder), {}
    if web or web_port or web_host:
        from costcast.web.access import Access
        from costcast.web.server import listen

        web_host, web_port = web_host or LOOPBACK, web_port or WEB_PORT
        Access.for_host(web_host)  # these two fail now, and not once Prefect has started
        listen(web_host, web_port).close()
        beside["The web page"] = [
            "costcast",
            "web",
            f"-C{project.root}",
            f"--host={web_host}",
            f"--port={web_port}",
        ]
    supervise(project, port, say, beside)
