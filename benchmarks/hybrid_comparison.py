"""The hybrid paper's comparison on three steel prices: next month, over the last fifth of each series.

python -m benchmarks.hybrid_comparison PANELS     # a folder with us.csv and singapore.csv

Every model sees one series only, is retrained every 12 months, and knows nothing after its origin.
"""

import argparse
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path

import pandas as pd

from benchmarks.hybrid_rivals import NETWORKS, Predict, train_arima, train_network
from benchmarks.paper_metrics import paper_metrics
from cfmodels.evaluation.backtest import TRAINING_MONTHS, backtest
from cfmodels.frames import to_panel, to_request
from cfmodels.series import Floats, Origin

PAPER_SPAN = slice("2008-01", "2023-06")
RIVALS: dict[str, Callable[[Floats], Predict]] = {
    "last price": lambda prices: lambda known: known[-1],
    "ARIMA": train_arima,
    **{
        f"{name} on {form}": partial(train_network, build, on_changes=form == "changes")
        for form in ("prices", "changes")
        for name, build in NETWORKS.items()
    },
}


def read_markets(folder: Path) -> dict[str, pd.Series]:
    shanghai = pd.read_csv(files("costcast") / "demo" / "shanghai_prices.csv", index_col="period")
    rebar = shanghai.query("series == 'rebar'")["value"]
    months = pd.period_range(rebar.index[0], rebar.index[-1], freq="M").astype(str)
    return {
        "US bar joists and rebar": pd.read_csv(folder / "us.csv", index_col=0)["WPU1074051"][PAPER_SPAN],
        "Singapore rebar": pd.read_csv(folder / "singapore.csv", index_col=0)["rebar"][PAPER_SPAN],
        "Shanghai rebar": rebar.reindex(months).interpolate(),  # two months of 2022, long before the test
    }


def walk_forward(train: Callable[[Floats], Predict], prices: Floats, first: int) -> list[float]:
    forecasts = []
    for trained_on in range(first, len(prices), TRAINING_MONTHS):
        predict = train(prices[:trained_on])
        forecasts += [predict(prices[:known]) for known in range(trained_on, len(prices))[:TRAINING_MONTHS]]
    return forecasts


def compare(market: pd.Series) -> pd.DataFrame:
    panel = to_panel(market.to_frame("steel"))
    prices, first = panel["steel"].values, len(market) * 4 // 5
    origins = [Origin(1, int(month)) for month in panel["steel"].months[first - 1 : -1]]
    forecasts = {"hybrid": backtest(to_request(panel, horizon=1), "hybrid", origins)["p50"]}
    forecasts |= {name: walk_forward(train, prices, first) for name, train in RIVALS.items()}
    # One count of predictors for all, so that adjusted R2 ranks the models by their errors alone.
    scores = {name: paper_metrics(prices[first:], found, predictors=1) for name, found in forecasts.items()}
    return pd.DataFrame.from_dict(scores, orient="index")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panels", type=Path)
    for name, market in read_markets(parser.parse_args().panels).items():
        print(f"\n{name}, {market.index[len(market) * 4 // 5]} to {market.index[-1]}")
        print(compare(market).round(3).to_string())


if __name__ == "__main__":
    main()
