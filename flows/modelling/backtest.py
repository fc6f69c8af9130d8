"""Backtests on what a project has ingested, through the same models and gap filling as a live run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from cfingest.parsing.periods import parse_period
from cfmodels.evaluation import backtest as walking
from cfmodels.forecaster import Request
from cfmodels.registry import ENSEMBLE, available
from cfmodels.series import Origin, month_of
from cfreport.wording import unknown
from flows.modelling.history import History
from flows.modelling.session import open_request
from flows.project.errors import UsageError
from flows.project.folder import load_project
from flows.project.names import find_series
from flows.steps.store.feeds import MONTHS


def backtest(
    root: Path,
    models: str | Sequence[str] = (),
    origins: Sequence[str] = (),
    *,
    series: Sequence[str] = (),
    horizon: int | None = None,
    given_inputs: bool = False,
) -> pd.DataFrame:
    """A row for each model (by default, the ensemble), series, origin and horizon.

    `attrs["skipped"]` says, by model and series, why a series missed an origin.
    """
    project = load_project(root)
    models = list(dict.fromkeys([models] if isinstance(models, str) else models or [ENSEMBLE]))
    for model in set(models) - {ENSEMBLE, *available()}:
        raise UsageError(unknown("model", model, (ENSEMBLE, *available())))
    with project.warehouse() as db:
        history = History(db, project.settings)
    if not history.targets:
        raise UsageError("There is no price to backtest. Run `costcast ingest` first.")
    with open_request(project, history) as request:
        names = tuple(find_series(series, history.targets, UsageError)) or history.targets
        request = replace(request, horizon=horizon or request.horizon, names=names)
        chosen = [_origin(text, request) for text in origins] or walking.default_origins(request)
        frames = {m: walking.backtest(request, m, chosen, given_inputs=given_inputs) for m in models}
    frame = pd.concat([rows.assign(model=model) for model, rows in frames.items()], ignore_index=True)
    frame.attrs = {"skipped": {model: rows.attrs["skipped"] for model, rows in frames.items()}}
    return frame.assign(**{name: frame[name].to_numpy().astype("M8[M]") for name in ("origin", "period")})


def _origin(text: str, request: Request) -> Origin:
    if (parsed := parse_period(text)) is None:
        raise UsageError(f"origin '{text}' is not a period such as 2020-01, 2020-Q1 or 2016.")
    month, spelled = month_of(parsed[0]), MONTHS[parsed[1]]
    # 2016-01 can only mean the year 2016 in a project that has nothing finer.
    steps = sorted(
        {series.step for series in request.series if series.step >= spelled and month % series.step == 0}
    )
    if not steps:
        raise UsageError(f"origin '{text}' is not a period of any price series. Write a month as 2020-01.")
    fitting = [series for series in request.series if series.step == steps[0]]
    if not min(series.start for series in fitting) <= month <= max(series.end for series in fitting):
        raise UsageError(f"origin '{text}' lies outside the history that has been ingested.")
    return Origin(steps[0], month)
