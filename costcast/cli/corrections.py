"""Commands that decide about data: accept and retract."""

from typing import Annotated

import typer

from costcast.cli.options import HERE, Folder
from costcast.cli.terminal import say, show_table

SHOWN = 50
PUBLISH = "`costcast run`, or the next scheduled run, publishes this."

app = typer.Typer()

SeriesName = Annotated[str | None, typer.Argument(metavar="[SERIES]")]
Period = Annotated[str | None, typer.Argument(metavar="[PERIOD]")]


@app.command()
def accept(
    series: SeriesName = None,
    period: Period = None,
    factor: Annotated[
        float | None,
        typer.Option(
            help="What the stored values are multiplied by to be in the held values' unit or tax basis."
        ),
    ] = None,
    folder: Folder = HERE,
) -> None:
    """Release held-back values: all, a series', or one."""
    from cfreport.wording import period_text
    from flows.steps.store import corrections

    released = corrections.accept(folder, series, period, factor)
    for row in released[:SHOWN]:
        say(f"{row['series']} {period_text(row['period'], row['frequency'])}: {row['value']:g}")
    say(f"Values accepted: {len(released):,}. {PUBLISH}" if released else "No such value is held back.")


@app.command()
def retract(
    series: SeriesName = None,
    period: Period = None,
    load: Annotated[int | None, typer.Option(help="Withdraw what this load added.")] = None,
    vanished: Annotated[
        bool, typer.Option("--vanished", help="Only rows that their source no longer has.")
    ] = False,
    reason: Annotated[str, typer.Option(help="Why. It is kept on record.")] = "",
    folder: Folder = HERE,
) -> None:
    """Withdraw a value, a series or a load. With nothing named, list the loads and the vanished rows."""
    from cfreport.wording import period_text
    from flows.project.errors import UsageError
    from flows.steps.store import corrections

    if series is None and load is None and not vanished:
        gone, loads = corrections.retractable(folder)
        show_table(
            ["load", "source", "loaded", "values"],
            [
                [row["load_id"], row["source"], f"{row['loaded_at']:%Y-%m-%d %H:%M}", row["row_count"]]
                for row in loads[-SHOWN:]
            ],
        )
        if gone:
            say(f"\n{len(gone):,} rows have vanished from their source. --vanished withdraws them.")
            rows = [
                [row["series"], period_text(row["period"], row["frequency"]), row["source"]] for row in gone
            ]
            show_table(["series", "period", "source"], rows[:SHOWN])
        return
    if not reason.strip():
        raise UsageError('Say why, for the record: --reason "typing mistake"')
    count = corrections.retract(
        folder, reason, series=series, period=period, load=load, only_vanished=vanished
    )
    say(f"Values withdrawn: {count:,}. {PUBLISH}")
