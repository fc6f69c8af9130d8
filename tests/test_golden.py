"""The demo's numbers, pinned, so that a change of structure cannot move them unseen.

After a change that is meant to move them, write them again with `python -m tests.test_golden`.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.projects import make_demo

GOLDEN = Path(__file__).with_name("golden.csv")
ORIGINS = "2024-06,2024-11,2025-03"
FORECASTS = """
    select concat_ws(' ', model, series, horizon), forecast from model_forecasts where horizon in (1, 3, 12)
    union all
    select concat_ws(' ', level, series, horizon), value
    from (unpivot (from forecasts where horizon in (1, 3, 12)) on p10, p50, p90 into name level value value)
"""


def figures(demo, out):
    result = demo.command("backtest", "--origins", ORIGINS, "--horizon", 12, "--out", out)
    assert result.returncode == 0, result.stderr
    actuals = pd.read_csv(demo.root / "shanghai_prices.csv", usecols=["series", "period", "value"])
    made = pd.read_csv(out, usecols=["series", "period", "p10", "p50", "p90"])
    scored = made.assign(period=made["period"].str[:7]).merge(actuals)
    score = {
        "backtest count": len(scored),
        "backtest mape": 100 * (scored["p50"] / scored["value"] - 1).abs().mean(),
        "backtest width": 100 * np.log(scored["p90"] / scored["p10"]).mean(),
    }
    return pd.Series(dict(demo.sql(FORECASTS)) | score, name="value").rename_axis("figure").sort_index()


@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_every_models_forecast_and_the_backtest_score_are_as_pinned(demo, tmp_path):
    pinned = pd.read_csv(GOLDEN, index_col="figure")["value"]
    assert figures(demo, tmp_path / "backtest.csv").to_dict() == pytest.approx(pinned.to_dict(), rel=2e-3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        figures(make_demo(Path(folder)), Path(folder, "backtest.csv")).to_csv(GOLDEN, float_format="%.6g")
