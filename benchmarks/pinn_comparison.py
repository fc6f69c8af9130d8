"""The PINN paper's comparison, walking forward over the last 30% of each market's months.

python -m benchmarks.pinn_comparison PANELS     # a folder with us.csv, us_indicators.csv and singapore.csv
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.paper_metrics import paper_metrics
from cfmodels.evaluation.backtest import TRAINING_MONTHS, backtest, walk
from cfmodels.forecaster import Request
from cfmodels.frames import to_panel, to_request
from cfmodels.models.pinn import Pinn
from cfmodels.models.related import Link, Related
from cfmodels.series import Origin, Panel, month_text

TEST_SHARE = 0.3
Rival = Callable[[Request], float]
"""Next month's price, from a request that holds that month's true inputs."""


def markets(panels: Path) -> Iterator[tuple[str, Request]]:
    def request(table: pd.DataFrame, price: str, inputs: list[str], indicators: Panel) -> Request:
        links = {"inputs": tuple(inputs), "indicators": tuple(indicators)}
        panel = to_panel(table[[price, *inputs]], **{price: links})
        panel |= {name: replace(series, is_target=False) for name, series in indicators.items()}
        return replace(to_request(dict(sorted(panel.items()))), names=(price,), horizon=1)

    us, macro, singapore = (
        pd.read_csv(panels / f"{name}.csv", index_col=0) for name in ("us", "us_indicators", "singapore")
    )
    shanghai, mix = _monthly(_demo("shanghai_prices")), ["cement", "sand", "gravel"]
    yield "US", request(us, "WPU1333", ["WPU1322", "WPU1321", "WPU057303"], to_panel(macro))
    yield "Shanghai", request(shanghai, "concrete_c30", mix, {})
    yield "Shanghai with indicators", request(shanghai, "concrete_c30", mix, _china_indicators())
    yield "Singapore", request(singapore, "ready_mix", ["cement", "sand", "granite"], {})


def _demo(name: str) -> pd.DataFrame:
    with (files("costcast") / "demo" / f"{name}.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file).pivot(index="period", columns="series", values="value")


def _monthly(table: pd.DataFrame) -> pd.DataFrame:
    return table.reindex(pd.period_range(table.index[0], table.index[-1], freq="M").astype(str))


def _china_indicators() -> Panel:
    table = _demo("china_indicators")
    gdp = table[["gdp"]].dropna()
    gdp.index = pd.PeriodIndex(gdp.index, freq="Q").strftime("%Y-%m").map(lambda end: str(pd.Period(end) - 2))
    monthly = _monthly(table.drop(columns="gdp").dropna(how="all"))
    monthly["real_estate_investment"] = monthly.pop("real_estate_investment_ytd").diff()
    return {**to_panel(monthly), **to_panel(gdp, step=3)}


def pinn_with(weights: tuple[float, float, float]) -> Callable[[Request], Rival]:
    def train(request: Request) -> Rival:
        model = Pinn(loss_weights=[weights])
        training = model.train(request, None)
        return lambda then: model.forecast(then, training)[then.names[0]].median[0]

    return train


def macro_ann(request: Request) -> Rival:
    """The paper's rival: 64-64 ReLU, from the indicators' levels to the price's."""
    price = request.series[0]
    links = [Link(name, is_logged=False) for name in price.indicators]
    network = MLPRegressor(hidden_layer_sizes=(64, 64), max_iter=500, random_state=0)
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), network)
    related = Related.of(request, price.name)
    is_known = np.isfinite(related.target.values)
    model = TransformedTargetRegressor(pipeline, transformer=StandardScaler())
    model.fit(related.history(links)[is_known], related.target.values[is_known])

    def predict(then: Request) -> float:
        levels = pd.DataFrame(Related.of(then, price.name).align(links).centre).ffill()
        return model.predict(levels.to_numpy()[-1:])[0]

    return predict


def last_origins(request: Request) -> list[Origin]:
    months = request.series[0].months
    return [Origin(1, int(month)) for month in months[round(len(months) * (1 - TEST_SHARE)) - 1 : -1]]


def compare(request: Request) -> pd.DataFrame:
    """Every rival is retrained when the PINN is, on the same data."""
    price, origins = request.series[0], last_origins(request)
    trainers = {
        "PINN without constraints": pinn_with((1, 0, 0)),
        "MLR term alone": pinn_with((0, 1, 0)),
        "VECM term alone": pinn_with((0, 0, 1)),
    } | ({"macro-only ANN": macro_ann} if price.indicators else {})
    rows, rivals = [], {}
    for index, (_, then, forecasts) in enumerate(walk(request, "pinn", origins, given_inputs=True)):
        if index % TRAINING_MONTHS == 0:
            rivals = {name: train(then) for name, train in trainers.items()}
        row = {"PINN": forecasts[price.name].median[0], "last month's price": then.series[0].values[-1]}
        rows.append(row | {name: rival(then) for name, rival in rivals.items()})
    actual = price.values[-len(origins) :]
    table = pd.DataFrame(
        {
            name: paper_metrics(actual, column, len(price.related))
            for name, column in pd.DataFrame(rows).items()
        }
    ).T
    return table.assign(ratio=table["MAPE"] / table["MAPE"]["last month's price"])


def unaided(request: Request) -> pd.DataFrame:
    """The PINN as it runs live, on forecasts of its inputs: MAE over the last price's, and coverage."""
    scores = {}
    for model in ("pinn", "drift"):
        frame = backtest(replace(request, horizon=12), model, last_origins(request)).dropna()
        for span, rows in {"1 month": frame[frame["horizon"] == 1], "1 to 12 months": frame}.items():
            error, naive = rows[["p50", "last_price"]].sub(rows["actual"], axis=0).abs().mean()
            coverage = rows["actual"].between(rows["p10"], rows["p90"]).mean()
            scores[model, span] = {"ratio": error / naive, "coverage_80": coverage}
    return pd.DataFrame(scores).T


def partings(request: Request) -> pd.DataFrame:
    """The months in which the price left the band around what its inputs implied."""
    newest, origins = [], last_origins(request)
    for index, origin in enumerate(origins):
        if index % TRAINING_MONTHS == 0:
            training = Pinn().train(replace(request, panel=request.past(origin)), None)
        after = replace(request, panel=request.past(Origin(1, origin.month + 1)), wants_details=True)
        details = Pinn().forecast(after, training)[request.names[0]].details
        newest.append([row for row in details if row.kind == "parting"][-1])
    table = pd.DataFrame(newest, [month_text(row.period) for row in newest])[["value", "y", "low", "high"]]
    return table[~table["value"].between(table["low"], table["high"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panels", type=Path)
    tables = {"given": compare, "unaided": unaided, "partings": partings}
    parser.add_argument("--table", choices=tables, default="given")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for market, request in markets(arguments.panels):
        table = tables[arguments.table](request)
        print(f"\n{market}, {len(last_origins(request))} months\n{table.round(3).to_string()}")


if __name__ == "__main__":
    main()
