"""`costcast explain`."""

import shutil
import sys
import textwrap
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from costcast.cli.options import HERE, Folder
from costcast.cli.terminal import say, show_table

if TYPE_CHECKING:
    from cfreport.explain import Explanation

WIDEST = 100

app = typer.Typer()


@app.command()
def explain(
    series: Annotated[str, typer.Argument(metavar="SERIES")],
    folder: Folder = HERE,
    html: Annotated[bool, typer.Option("--html", help="Also write a page with the charts.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="The page's name, if not explain-SERIES.html."),
    ] = None,
) -> None:
    """Say what a forecast is, what changed, what carries it and how good its record is."""
    from cfreport import explain as explaining
    from flows.project.errors import UsageError
    from warehouse.queries import Database
    from warehouse.report import publication
    from warehouse.snapshot import find_snapshot, open_snapshot

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--out names a web page, so it must end in .html: {out}")
    if out and not out.parent.is_dir():
        raise UsageError(f"There is no folder {out.parent} to write {out.name} in.")
    with closing(open_snapshot(find_snapshot(folder))) as snapshot:
        db = Database(snapshot)
        explanation = explaining.explain(db, series)
        as_of = publication(db)["as_of"]
        _show(explanation, f"{as_of:%Y-%m-%d}")
        if html or out:
            beside = folder if folder.is_dir() else folder.parent
            path = out or beside / explaining.page_name(explanation.outlook.series)
            explaining.write_explanation(db, explanation, path)
            say(f"\nWrote {path}")


def _show(explanation: "Explanation", as_of: str) -> None:
    outlook, summary, panel, chapters = explanation
    name = outlook.title if outlook.title == outlook.series else f"{outlook.title} ({outlook.series})"
    say(f"{name}, as of {as_of}\n")
    _tell([*summary, *panel.trust, *panel.cautions, panel.source])
    if panel.alerts:
        _tell(panel.alerts, "Open alerts")
    for chapter in chapters[:1]:
        _tell(chapter.lines, chapter.title)
    for title, columns, rows, words in panel.tables.values():
        say(f"\n{title}")
        show_table(columns, rows, right=[column for at, column in enumerate(columns) if at not in words])
    for chapter in chapters[1:]:
        _tell(chapter.lines, chapter.title)


def _tell(lines: Iterable[str], title: str | None = None) -> None:
    if title:
        say(f"\n{title}")
    width = min(WIDEST, shutil.get_terminal_size().columns)
    for line in lines:
        say(textwrap.fill(line, width, break_on_hyphens=False) if sys.stdout.isatty() else line)
