"""Scoring backtests: by horizon over all series, and series by series in each one's own unit."""

from typing import Any

import numpy as np
import pandas as pd

from cfmodels.forecaster import LEVELS, QUANTILES
from cfmodels.series import Floats

BANDS = {1: "1", 3: "2-3", 6: "4-6", 12: "7-12", 24: "13-24", 36: "25-36", 60: "37-60"}
COLUMNS = ["horizon", "n", "mape", "skill", "pinball_pct", "coverage_80"]
SERIES_COLUMNS = ["series", "model", "n", "rmse", "mae", "mape", "r2", "skill"]
TOLERANCE = 1e-9


def skill(mape: Any, last_price_mape: Any) -> Floats:
    """The share of the last price's percentage error that a model removes, on the same actuals.

    NaN where the last price made no error. warehouse/publish.sql scores live forecasts in the same way.
    """
    return 1 - mape / np.where(last_price_mape > 100 * TOLERANCE, last_price_mape, np.nan)


def summarise(frame: pd.DataFrame) -> pd.DataFrame:
    """One model's scores by band of horizons, and for `all`. Rows with no actual are left out.

    Errors are relative to the actual, so that series in different units can be pooled.
    """
    frame = frame.dropna(subset="actual")
    if frame.empty:
        return pd.DataFrame(columns=COLUMNS)
    misses = 1 - frame[list(QUANTILES)].div(frame["actual"], axis=0)
    losses = _percentage_errors(frame).assign(
        pinball_pct=100 * np.maximum(misses * LEVELS, misses * (LEVELS - 1)).mean(axis=1),
        coverage_80=(misses["p10"] >= -TOLERANCE) & (misses["p90"] <= TOLERANCE),
    )
    bands = pd.cut(frame["horizon"], [0, *BANDS], labels=list(BANDS.values()))
    groups = {**dict(iter(losses.groupby(bands, observed=True))), "all": losses}
    table = pd.DataFrame([{"horizon": band, "n": len(rows), **rows.mean()} for band, rows in groups.items()])
    return table.assign(skill=skill(table["mape"], table["last_price_mape"]))[COLUMNS]


def by_horizon(frame: pd.DataFrame) -> pd.DataFrame:
    """`summarise` for each model side by side, on the forecasts that every one of them made."""
    made = frame.groupby(["series", "origin"])["model"].transform("nunique")
    shared = frame[made == frame["model"].nunique()].dropna(subset="actual")
    tables = [summarise(rows).assign(model=model) for model, rows in shared.groupby("model", sort=False)]
    columns = ["horizon", "model", *COLUMNS[1:]]
    return pd.concat(tables).sort_index(kind="stable")[columns] if tables else pd.DataFrame(columns=columns)


def by_series(frame: pd.DataFrame) -> pd.DataFrame:
    """The papers' measures over all horizons. A series' models are scored on the origins that they share."""
    made = frame.groupby(["series", "origin"])["model"].transform("nunique")
    frame = frame[made == frame.groupby("series")["model"].transform("nunique")].dropna(subset="actual")
    keys, errors = [frame["series"], frame["model"]], frame["p50"] - frame["actual"]
    losses = _percentage_errors(frame).assign(mae=errors.abs(), mse=errors**2).groupby(keys, sort=False)
    table, variance = losses.mean(), frame["actual"].groupby(keys, sort=False).var(ddof=0)
    table = table.assign(
        n=losses.size(),
        rmse=np.sqrt(table["mse"]),
        r2=1 - table["mse"] / variance.where(variance > 0),
        skill=skill(table["mape"], table["last_price_mape"]),
    )
    return table.reset_index().sort_values("series", kind="stable", ignore_index=True)[SERIES_COLUMNS]


def _percentage_errors(frame: pd.DataFrame) -> pd.DataFrame:
    errors = 100 * (frame[["p50", "last_price"]].div(frame["actual"], axis=0) - 1).abs()
    return errors.set_axis(["mape", "last_price_mape"], axis=1)
