"""The SVR paper's comparison: train once, then predict the last four years from their true drivers.

python -m benchmarks.svr_comparison [china_construction_annual.csv]
"""

import argparse
import warnings
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVR

from benchmarks.paper_metrics import paper_metrics
from cfmodels.evaluation.backtest import backtest
from cfmodels.frames import to_panel, to_request
from cfmodels.models.svr.search import EPSILON, FOLDS, LIMIT
from cfmodels.series import Floats, Origin, to_month

TEST_YEARS = 4
POWERS = 2.0 ** np.arange(-LIMIT, LIMIT + 0.5, 0.5)
# The nearest that the national table has to the paper's drivers. Its output comes last.
NATIONAL = [
    "房屋施工面积",
    "单位数",
    "按总产值计算劳动生产率",
    "建筑业增加值",
    "从业人员",
    "利润总额",
    "建筑业总产值",
]


def read_hubei() -> pd.DataFrame:
    with (files("costcast") / "demo" / "hubei_construction.csv").open(encoding="utf-8") as file:
        return pd.read_csv(file, index_col=0)


def read_national(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, index_col=0)[[f"建筑业企业{name}" for name in NATIONAL]].dropna()
    return table.rename(index=lambda year: int(year.removesuffix("年")))


def full_grid() -> GridSearchCV:
    grid = {"C": POWERS, "gamma": POWERS}
    return GridSearchCV(SVR(epsilon=EPSILON), grid, scoring="neg_mean_squared_error", cv=FOLDS)


def ours(table: pd.DataFrame, model: str, *, given_inputs: bool) -> Floats:
    *drivers, output = table.columns
    request = to_request(
        to_panel(table, 12, **{output: {"drivers": tuple(drivers)}}), horizon=12 * TEST_YEARS
    )
    origin = Origin(12, to_month(str(table.index[-TEST_YEARS - 1])))
    return backtest(replace(request, names=(output,)), model, [origin], given_inputs=given_inputs)[
        "p50"
    ].to_numpy()


def on_levels(table: pd.DataFrame, regressor: RegressorMixin) -> Floats:
    """As in the paper: every driver, min-max scaled, straight to the output's level."""
    past, future = table.to_numpy()[:-TEST_YEARS], table.to_numpy()[-TEST_YEARS:]
    model = TransformedTargetRegressor(make_pipeline(MinMaxScaler(), regressor), transformer=MinMaxScaler())
    return model.fit(past[:, :-1], past[:, -1]).predict(future[:, :-1])


def grey_model(values: Floats, steps: int) -> Floats:
    """GM(1,1): an exponential fitted to the running total."""
    total = np.cumsum(values)
    rate, base = np.polyfit((total[1:] + total[:-1]) / 2, values[1:], 1)
    fitted = (values[0] + base / rate) * np.exp(rate * np.arange(len(values) + steps))
    return np.diff(fitted)[-steps:]


def compare(table: pd.DataFrame) -> pd.DataFrame:
    output = table.iloc[:, -1].to_numpy()
    past, actual = output[:-TEST_YEARS], output[-TEST_YEARS:]
    networks = [
        MLPRegressor(hidden_layer_sizes=(10,), activation="tanh", solver="lbfgs", random_state=seed)
        for seed in range(10)
    ]
    forecasts = {
        "SVR, drivers given": ours(table, "svr", given_inputs=True),
        "plain SVR, full grid": on_levels(table, full_grid()),
        "plain SVR, the paper's C and gamma": on_levels(table, SVR(C=11.3137, gamma=2**-7, epsilon=EPSILON)),
        "BP network, mean of 10": np.mean([on_levels(table, network) for network in networks], axis=0),
        "SVR, drivers forecast": ours(table, "svr", given_inputs=False),
        "GM(1,1)": grey_model(past, TEST_YEARS),
        "GM(1,1), last 5 years": grey_model(past[-5:], TEST_YEARS),
        "last value": np.full(TEST_YEARS, past[-1]),
    }
    drivers = table.shape[1] - 1
    return pd.DataFrame({name: paper_metrics(actual, path, drivers) for name, path in forecasts.items()}).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("national", type=Path, nargs="?")
    path = parser.parse_args().national
    warnings.simplefilter("ignore")
    for name, table in ({"Hubei": read_hubei()} | ({"China": read_national(path)} if path else {})).items():
        scores = compare(table).dropna(axis=1)
        print(f"\n{name}, {table.index[-TEST_YEARS]} to {table.index[-1]}\n{scores.round(3).to_string()}")


if __name__ == "__main__":
    main()
