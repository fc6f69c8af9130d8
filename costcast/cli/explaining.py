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
    from cfreport.sections import Page
    from cfreport.series import PublishedSeries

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
    """Say what a forecast is and why, what changed, and how good its record is."""
    from cfingest.names import matching
    from cfreport import explain as explaining
    from flows.project.errors import UsageError
    from warehouse.export import series_titles
    from warehouse.queries import Database
    from warehouse.report import publication
    from warehouse.snapshot import find_snapshot, open_snapshot

    if out and out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--out names a web page, so it must end in .html: {out}")
    if out and not out.parent.is_dir():
        raise UsageError(f"There is no folder {out.parent} to write {out.name} in.")
    if out:
        from flows.project.outputs import check_output

        check_output(folder, out)
    with closing(open_snapshot(find_snapshot(folder))) as snapshot:
        db = Database(snapshot)
        names = matching(series, dict(series_titles(db))) or [series]
        if out and len(names) > 1:
            raise UsageError(
                f"'{series}' matches {len(names):,} series, and --out names one page. Use --html."
            )
        for name in names:
            found, page = explaining.explain(db, name)
            if name != names[0]:
                say("\n")
            _show(found, page, f"{publication(db)['as_of']:%Y-%m-%d}")
            if html or out:
                from cfreport.page import render

                beside = folder if folder.is_dir() else folder.parent
                path = out or beside / explaining.page_name(found.name)
                path.write_text(render(db, "sections.html", page=page), encoding="utf-8")
                say(f"\nWrote {path}")


def _show(series: "PublishedSeries", page: "Page", as_of: str) -> None:
    from cfreport.price_chart import PriceChart, forecast_table
    from cfreport.sections import Table

    say(f"{page.title}{f' ({page.subtitle})' if page.subtitle else ''}, as of {as_of}\n")
    _tell(page.lead)
    if page.warnings:
        _tell(page.warnings, "Bear in mind")
    for section in page.sections:
        _tell(section.lines, section.title)
        for figure in section.figures:
            if isinstance(figure, PriceChart):
                _tell([figure.caption])
                figure = forecast_table(series)
            if isinstance(figure, Table) and figure.rows:
                say(f"\n{figure.title}" if figure.title else "")
                right = [name for at, name in enumerate(figure.columns) if at not in figure.text_columns]
                show_table(figure.columns, figure.rows, right=right)


def _tell(lines: Iterable[str], title: str | None = None) -> None:
    if title:
        say(f"\n{title}")
    width = min(WIDEST, shutil.get_terminal_size().columns)
    for line in lines:
        say(textwrap.fill(line, width, break_on_hyphens=False) if sys.stdout.isatty() else line)
