"""A small market whose true cost shares are known, for the models that run on related series."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd

from cfmodels.frames import to_panel, to_request


def market(months=96, seed=0):
    """Concrete moves by 0.4 of cement's change and 0.2 of sand's."""
    cement, sand, noise = np.exp(
        np.cumsum(np.random.default_rng(seed).normal(0.002, 0.02, (3, months)), axis=1)
    )
    return pd.DataFrame(
        {"cement": 400 * cement, "sand": 90 * sand, "concrete": 500 * cement**0.4 * sand**0.2 * noise**0.1},
        pd.period_range("2015-01", periods=months, freq="M").astype(str),
    )


def daily_walks(*names, first="2010-01-01", last="2024-07-14", seed=0):
    """Random walks, quoted on working days."""
    days = pd.bdate_range(first, last)
    steps = np.random.default_rng(seed).normal(0, 0.015, (len(days), len(names)))
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), days, list(names))


def monthly(daily):
    return daily.groupby(daily.index.strftime("%Y-%m")).mean()


def demo_table(name):
    with (files("costcast") / "demo" / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, index_col=0)


def job_for(table, name="concrete", step=1, horizon=12, **links):
    request = to_request(to_panel(table, step, **{name: links}), horizon=horizon, wants_details=True)
    return replace(request, names=(name,))


def run(model, request):
    """The forecast of the request's one series, or the reason why it has none."""
    training = model.train(request, None)
    (learned,) = training.by_series.values()
    return learned if hasattr(learned, "reason") else model.forecast(request, training)[request.names[0]]


def details(forecast, kind):
    return [row for row in forecast.details if row.kind == kind]


def by_term(forecast, kind):
    return {row.term: row for row in details(forecast, kind)}
