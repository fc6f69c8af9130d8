"""A backtest in a few lines."""

import numpy as np
import pandas as pd

from cfmodels.forecaster import LEVELS, QUANTILES

BANDS = {1: "1", 3: "2-3", 6: "4-6", 12: "7-12", 24: "13-24", 36: "25-36", 60: "37-60"}
COLUMNS = ["horizon", "n", "mape", "skill", "pinball_pct", "coverage_80"]
TOLERANCE = 1e-9


def summarise(frame: pd.DataFrame) -> pd.DataFrame:
    """Scores by band of horizons, and for `all`. Rows with no actual are left out.

    Errors are relative to the actual, so that series in different units can be pooled. `skill` is the share
    of the last price's error that the model removes.
    """
    frame = frame.dropna(subset="actual")
    if frame.empty:
        return pd.DataFrame(columns=COLUMNS)
    misses = 1 - frame[list(QUANTILES)].div(frame["actual"], axis=0)
    losses = pd.DataFrame(
        {
            "mape": 100 * misses["p50"].abs(),
            "yardstick": 100 * (1 - frame["last_price"] / frame["actual"]).abs(),
            "pinball_pct": 100 * np.maximum(misses * LEVELS, misses * (LEVELS - 1)).mean(axis=1),
            "coverage_80": (misses["p10"] >= -TOLERANCE) & (misses["p90"] <= TOLERANCE),
        }
    )
    bands = pd.cut(frame["horizon"], [0, *BANDS], labels=list(BANDS.values()))
    groups = {**dict(iter(losses.groupby(bands, observed=True))), "all": losses}
    table = pd.DataFrame([{"horizon": band, "n": len(rows), **rows.mean()} for band, rows in groups.items()])
    table["skill"] = 1 - table["mape"] / table["yardstick"].where(table["yardstick"] > 0)
    return table[COLUMNS]
