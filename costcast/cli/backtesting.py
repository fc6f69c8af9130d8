"""The backtest command: models side by side on a project's own past."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from costcast.api import Project
from costcast.cli.options import HERE, Folder
from costcast.cli.terminal import complain, progress, say, show_table

if TYPE_CHECKING:
    from pandas import DataFrame

SHOWN_SERIES = 50  # unless they were asked for

app = typer.Typer()


@app.command()
def backtest(
    folder: Folder = HERE,
    model: Annotated[
        list[str] | None,
        typer.Option(help="ensemble (the default, which is published) or a member. Repeat it to compare."),
    ] = None,
    series: Annotated[
        list[str] | None, typer.Option(help="Score only this series, or a pattern such as 'steel*'.")
    ] = None,
    origins: Annotated[
        list[str] | None, typer.Option(help="Last known periods, such as 2020-01,2020-06.")
    ] = None,
    horizon: Annotated[int | None, typer.Option(help="Months ahead.")] = None,
    given_inputs: Annotated[
        bool, typer.Option("--given-inputs", help="Give the PINN and the SVR their true future inputs.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write every forecast, with its actual, to this CSV.")
    ] = None,
) -> None:
    """Forecast from past origins, with only what was known then, and score the result."""
    from cfreport.csv_text import as_text
    from cfreport.wording import listing
    from flows.project.errors import NothingToForecastError
    from flows.project.outputs import check_output

    if out:
        check_output(folder, out)
        out.parent.mkdir(parents=True, exist_ok=True)
    frame = Project(folder, progress=progress).backtest(
        model or (), origins or (), series=series or (), horizon=horizon, given_inputs=given_inputs
    )
    for name, skipped in frame.attrs["skipped"].items():
        for reason in dict.fromkeys(skipped.values()):
            complain(f"{name} skipped {listing([s for s in skipped if skipped[s] == reason])}: {reason}")
    if frame.empty:
        raise NothingToForecastError(
            f"{', '.join(frame.attrs['skipped'])} gave no forecast from these origins."
        )
    for name, rows in frame.groupby("model", sort=False):
        say(f"{name}: {rows['series'].nunique():,} series from {rows['origin'].nunique():,} origins")
    _show_scores(frame, shows_all=bool(series))
    if out:
        frame.drop(columns=["p05", "p95"]).assign(series=frame["series"].map(as_text)).to_csv(
            out, index=False
        )
        say(f"Wrote {out}")


def _show_scores(frame: "DataFrame", *, shows_all: bool) -> None:
    from cfmodels.evaluation.scores import by_horizon, by_series

    if frame["actual"].isna().all():
        return say("Nothing can be scored: no actual is known after these origins.")
    horizons, series = by_horizon(frame), by_series(frame)
    if horizons.empty:
        say("These models share no forecast, so they are not compared by horizon.")
    else:
        _show(horizons if frame["model"].nunique() > 1 else horizons.drop(columns="model"))
    names = series["series"].unique()
    shown = names if shows_all else names[:SHOWN_SERIES]
    say()
    _show(series[series["series"].isin(shown)])
    if len(names) > len(shown):
        say(f"And {len(names) - len(shown):,} more series: choose them with --series.")
    return None


def _show(scores: "DataFrame") -> None:
    """A score that is not defined, such as the R² of one actual, is left blank."""
    rounded = scores.round(dict.fromkeys(scores.columns.difference(["rmse", "mae"]), 3))
    show_table(list(scores), rounded.astype(object).where(scores.notna(), None).itertuples(index=False))
