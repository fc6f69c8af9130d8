"""Backtest a panel through the command line, and score it against repeating the last price.

    python benchmarks/accuracy.py PANEL.csv [--project DIR] [--model NAME ...] [--months 30]

The panel is a wide table of monthly prices. Errors are taken on log prices, averaged over origins and
horizons for each series, and combined over series by the geometric mean. A second run on the same project
finds the members' forecasts in its cache. With --months, `costcast.forecast` gets only that many months up
to each origin.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from cfmodels.forecaster import LEVELS, QUANTILES
from cfmodels.models.ranges import NORMAL_SCORES
from costcast import forecast

DECILES = slice(1, -1)
BANDS = {"1": (1, 1), "1-12": (1, 12), "13-24": (13, 24), "25-36": (25, 36)}
YARDSTICK_MONTHS = 240


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("panel", type=Path)
    options.add_argument(
        "--project", type=Path, help="kept between runs (default: out/ and the panel's name)"
    )
    options.add_argument("--first", default="2012-01", help="no origin is earlier")
    options.add_argument("--every", type=int, default=5, help="months between origins")
    options.add_argument("--series", nargs="+", help="use only these columns")
    return options


def costcast(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "costcast", *map(str, arguments)], check=True, stdout=sys.stderr)


def read_prices(path: Path) -> pd.DataFrame:
    """With a row for every month, also one that the file leaves out."""
    prices = pd.read_csv(path, index_col=0).sort_index()
    return prices.reindex(
        pd.period_range(prices.index[0], prices.index[-1], freq="M").astype(str).rename("month")
    )


def read(options: argparse.Namespace) -> tuple[pd.DataFrame, list[str]]:
    """The prices, and origins counted back from the last with 12 actuals after it."""
    prices = read_prices(options.panel)
    origins = sorted(month for month in prices.index[-13 :: -options.every] if month >= options.first)
    return prices[options.series or prices.columns], origins


def prepare(options: argparse.Namespace) -> tuple[Path, pd.DataFrame, list[str]]:
    """An ingested project, its prices, and the origins."""
    project = options.project or Path("out") / options.panel.stem
    prices, origins = read(options)
    if not (project / "costcast.toml").exists():
        project.mkdir(parents=True, exist_ok=True)
        prices.to_csv(project / "prices.csv")
        costcast("init", project, "--from", project / "prices.csv")
    costcast("ingest", "-C", project)
    return project, prices, origins


def losses(errors: np.ndarray) -> dict[str, np.ndarray]:
    """From actual minus forecast, with a column for each decile."""
    levels = LEVELS[DECILES]
    return {
        "mae": np.abs(errors[:, len(levels) // 2]),
        "pinball": np.maximum(levels * errors, (levels - 1) * errors).mean(axis=1),
    }


def score(prices: pd.DataFrame, forecasts: pd.DataFrame) -> pd.DataFrame:
    """The yardstick is the last price with a random walk's normal range, like statsforecast's Naive."""
    logs = np.log(prices)
    rows = prices.index.get_indexer(forecasts["origin"].str[:7])
    has_actual = rows + forecasts["horizon"] < len(prices)
    forecasts, rows = forecasts[has_actual], rows[has_actual]
    columns, ahead = prices.columns.get_indexer(forecasts["series"]), forecasts["horizon"].to_numpy()
    actual = logs.to_numpy()[rows + ahead, columns]
    variance = (
        (logs.diff() ** 2).rolling(YARDSTICK_MONTHS - 1, min_periods=1).mean().to_numpy()[rows, columns]
    )
    walk = logs.to_numpy()[rows, columns, None] + np.sqrt(variance * ahead)[:, None] * NORMAL_SCORES[DECILES]
    errors = actual[:, None] - np.log(forecasts[list(QUANTILES[DECILES])].to_numpy())
    ours, yardstick = pd.DataFrame(losses(errors)), pd.DataFrame(losses(actual[:, None] - walk))
    table = {}
    for band, (first, last) in BANDS.items():
        inside = (first <= ahead) & (ahead <= last) & ~np.isnan(actual)
        if ahead.max() < last:
            continue
        ratios = (
            ours[inside].groupby(columns[inside]).mean() / yardstick[inside].groupby(columns[inside]).mean()
        )
        covered = (errors[inside, 0] >= 0) & (errors[inside, -1] <= 0)
        table[band] = {"n": inside.sum(), **np.exp(np.log(ratios).mean()), "coverage_80": covered.mean()}
    return pd.DataFrame(table).T.astype({"n": int}).rename_axis("months ahead")


def from_whole_history(options: argparse.Namespace, model: str) -> pd.DataFrame:
    project, _, origins = prepare(options)
    out = project / f"backtest_{model}.csv"
    chosen = ("--model", model, "--origins", ",".join(origins), "--horizon", 36)
    costcast("backtest", "-C", project, *chosen, "--out", out)
    return pd.read_csv(out, dtype={"series": str})


def from_last_months(options: argparse.Namespace, model: str) -> pd.DataFrame:
    prices, origins = read(options)
    return pd.concat(
        [
            forecast(prices.loc[:origin].tail(options.months), 36, models=model).assign(origin=origin)
            for origin in origins
        ],
        ignore_index=True,
    )


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--model", nargs="+", default=["ensemble"])
    arguments.add_argument("--months", type=int, help="of history at each origin (default: all)")
    options = arguments.parse_args()
    prices, origins = read(options)
    for model in options.model:
        forecasts = (from_last_months if options.months else from_whole_history)(options, model)
        missing = len(origins) * prices.shape[1] - len(forecasts) // 36
        print(f"{options.panel.stem}, {model}: {len(origins)} origins, {missing} forecasts skipped")
        print(score(prices, forecasts).round(3).to_string())
