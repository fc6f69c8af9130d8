"""What daily markets add to a panel's forecasts, and what 50 random walks cost.

    python -m benchmarks.markets PANEL.csv DAILY.csv [--first 2012-01] [--model pooled] [--own]

Origins are every fifth month. Each sees the quotes up to the 14th of the month after it, as a project does
whose prices come out on the 15th. Losses are on log prices, as ratios to the same model's without markets.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cfmodels.evaluation.backtest import backtest
from cfmodels.forecaster import LEVELS, QUANTILES
from cfmodels.frames import cut, to_panel, to_request
from cfmodels.markets.quotes import first_days, monthly_means
from cfmodels.series import Origin, Panel, Quotes, to_month

HORIZON, SPACING, KNOWN_DAYS = 12, 5, 14


def as_indicators(daily: pd.DataFrame) -> Panel:
    columns = {name: column.dropna() for name, column in daily.items()}
    found = (
        monthly_means(str(name), Quotes(column.index.to_numpy("M8[D]"), column.to_numpy()), is_target=False)
        for name, column in columns.items()
    )
    return {series.name: series for series in found if series}


def losses(panel: Panel, model: str, origins: list[Origin], cache: dict[str, bytes]) -> pd.Series:
    panel = dict(sorted(panel.items()))

    def past(origin: Origin) -> Panel:
        day = first_days(origin.month + 1) + KNOWN_DAYS
        return {
            name: replace(series, quotes=quotes.before(day)) if (quotes := panel[name].quotes) else series
            for name, series in cut(panel, origin).items()
        }

    request = replace(to_request(panel, horizon=HORIZON, cache=cache), past=past)
    frame = backtest(request, model, origins).dropna()
    errors = np.log(frame[["actual"]].to_numpy() / frame[list(QUANTILES)].to_numpy())[:, 1:-1]
    frame["pinball"] = np.maximum(LEVELS[1:-1] * errors, (LEVELS[1:-1] - 1) * errors).mean(axis=1)
    frame["mae_next_month"] = np.where(frame["horizon"] == 1, np.abs(errors[:, 4]), np.nan)
    means = np.exp(np.log(frame.groupby("series")[["pinball", "mae_next_month"]].mean()).mean())
    means["coverage_80"] = frame["actual"].between(frame["p10"], frame["p90"]).mean()
    next_month = frame[frame["horizon"] == 1]
    means["coverage_next_month"] = next_month["actual"].between(next_month["p10"], next_month["p90"]).mean()
    return means


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panel", type=Path)
    parser.add_argument("daily", type=Path)
    parser.add_argument("--first", default="2012-01")
    parser.add_argument("--model", default="ensemble")
    parser.add_argument(
        "--own", action="store_true", help="forecast the markets themselves, on the panel's origins"
    )
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.panel, index_col=0)
    daily = pd.read_csv(arguments.daily, index_col=0, parse_dates=True)
    steps = np.random.default_rng(0).normal(0, 0.01, (len(daily), 50))
    noise = pd.DataFrame(np.exp(steps.cumsum(axis=0)), daily.index).add_prefix("walk")
    months = [month for month in table.index[-1 - HORIZON :: -SPACING] if month >= arguments.first]
    origins, cache = [Origin(1, to_month(month)) for month in months], dict[str, bytes]()
    prices, markets = to_panel(table), as_indicators(daily)
    cases = {
        "none": prices,
        "markets": {**prices, **markets},
        "random walks": {**prices, **as_indicators(noise)},
    }
    if arguments.own:
        quoted = {name: replace(series, is_target=True) for name, series in markets.items()}
        cases = {"none": {name: replace(s, quotes=None) for name, s in quoted.items()}, "own quotes": quoted}
    found = pd.DataFrame(
        {case: losses(panel, arguments.model, origins, cache) for case, panel in cases.items()}
    ).T
    found[["pinball", "mae_next_month"]] /= found.loc["none", ["pinball", "mae_next_month"]]
    print(found.round(3).to_string())


if __name__ == "__main__":
    main()
