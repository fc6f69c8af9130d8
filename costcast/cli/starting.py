"""Commands for getting started: demo, init and preview."""

from pathlib import Path
from typing import Annotated

import typer

from costcast.api import Project
from costcast.cli.options import HERE, Csv, Folder, Sheet, TableNumber
from costcast.cli.running import show_run
from costcast.cli.terminal import complain, progress, say, show_csv, show_table

SHOWN_SERIES, SHOWN_SKIPS = 60, 20

app = typer.Typer()

Declared = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A table setting, such as decimal=,")
]


@app.command()
def demo(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("demo"), folder: Folder = HERE
) -> None:
    """Make a project from built-in real figures, and run it offline."""
    from costcast import demo as figures

    root = folder / directory
    say(figures.NOTICE)
    for day in figures.prepare(root):
        say(f"\nRunning as of {day}.")
        done = Project(root, progress=progress).run(day)
    show_run(done, root.resolve())
    say(f'\nTry: costcast sql -C {root} "select * from forecasts"')


@app.command()
def init(
    directory: Annotated[Path, typer.Argument(metavar="DIR")],
    pack: Annotated[str | None, typer.Option(help="Public sources: us, china, europe or world.")] = None,
    table_file: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Your own price table.")
    ] = None,
    sheet: Sheet = None,
    table: TableNumber = None,
    declared: Declared = None,
    folder: Folder = HERE,
) -> None:
    """Write a commented costcast.toml."""
    from costcast.new_project import create
    from costcast.preview import parse_declared

    root = folder / directory
    for line in create(
        root,
        pack,
        table_file and folder / table_file,
        parse_declared(declared or [], sheet=sheet, table=table),
    ):
        say(line)


@app.command()
def preview(
    place: Annotated[str, typer.Argument(metavar="FILE_OR_URL")],
    sheet: Sheet = None,
    table: TableNumber = None,
    declared: Declared = None,
    csv: Csv = False,
    folder: Folder = HERE,
) -> None:
    """Show how a table is read."""
    from costcast.preview import describe, parse_declared, read, source_block, source_name

    settings = parse_declared(declared or [], sheet=sheet, table=table)
    batch = read(place, folder, settings)
    if csv:
        rows = batch.rows
        days = rows["period"].to_numpy("M8[D]").astype(str)
        show_csv(["series", "period", "value"], zip(rows["series"], days, rows["value"], strict=True))
    else:
        columns, lines = describe(batch)
        show_table(columns, lines[:SHOWN_SERIES])
        say(f"\n{len(batch.rows):,} values in {len(lines):,} series. --csv prints them all.")
        for skipped in batch.skipped[:SHOWN_SKIPS]:
            say(f"skipped: {skipped}")
        if len(batch.skipped) > SHOWN_SKIPS:
            say(f"skipped: {len(batch.skipped) - SHOWN_SKIPS:,} more")
        say("\nTo read it so, put this in costcast.toml:\n")
        say(source_block(source_name(place, settings), place, settings, batch.recognised).strip())
    for note in batch.left_out:
        complain(note)
    for failure in batch.failures:
        complain(f"error: {failure}")
    if batch.failures:
        raise typer.Exit(1)
