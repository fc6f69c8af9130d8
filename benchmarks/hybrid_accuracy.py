"""The hybrid's walk-forward errors on a panel, whole and with parts taken out.

python -m benchmarks.hybrid_accuracy PANEL.csv [--first 2012-01] [--last 2024-08]

Origins are five months apart and the horizon is 12. Errors are on log prices, averaged for each series,
divided by those of repeating the last price, and combined over series by the geometric mean.
"""

import argparse
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import gmean

from cfmodels.evaluation.backtest import backtest
from cfmodels.forecaster import Learned, Request, Training
from cfmodels.frames import to_panel, to_request
from cfmodels.models.hybrid import Hybrid, recombination
from cfmodels.models.hybrid.changes import extend
from cfmodels.models.hybrid.endings import Ending
from cfmodels.models.hybrid.gru import Gru
from cfmodels.models.hybrid.recombination import recombine
from cfmodels.series import Floats, Origin, Panel, fingerprint, to_month

HORIZON = 12
SPACING = 5
Recombination = Callable[[Ending, Gru, Mapping[str, float], int], Floats]


def read_backtest(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, Panel, list[Origin]]:
    """Add the panel and the span of origins to a parser's arguments, and read them."""
    parser.add_argument("panel", type=Path, help="a CSV with a row a month and a column a series")
    parser.add_argument("--first", default="2012-01", help="no origin is earlier")
    parser.add_argument("--last", help="the newest origin; by default 12 months before the panel ends")
    args = parser.parse_args()
    table = pd.read_csv(args.panel, index_col=0)
    months = range(to_month(args.last or table.index[-1 - HORIZON]), to_month(args.first) - 1, -SPACING)
    return args, to_panel(table), [Origin(1, month) for month in reversed(months)]


def without(*parts: str) -> Recombination:
    """The same training, with these parts' weights set to zero."""
    zeros = dict.fromkeys(parts, 0.0)
    return lambda ending, network, weights, steps: recombine(ending, network, {**weights, **zeros}, steps)


def extension_alone(ending: Ending, network: Gru, weights: Mapping[str, float], steps: int) -> Floats:
    """No decomposition: the autoregression that extends the signal is itself the forecast."""
    changes = ending.changes
    return np.cumsum(
        changes.drift + changes.scale[-1] * extend(changes.signal)[len(changes.signal) :][:steps]
    )


ANCHOR = "without both (drift)"
VARIANTS = {
    "hybrid": recombine,
    "without the GRU": without("gru"),
    "without ARIMA": without("arima"),
    ANCHOR: without("gru", "arima"),
    "drift and the extension alone": extension_alone,
}


def backtests(panel: Panel, origins: list[Origin]) -> Iterator[tuple[str, pd.DataFrame]]:
    trainings: dict[tuple[str, ...], Training] = {}
    train = Hybrid().train

    def train_once(request: Request, shared: Learned | None) -> Training:
        key = (fingerprint(request.panel), *request.names)
        if key not in trainings:
            trainings[key] = train(request, shared)
        return trainings[key]

    for name, variant in VARIANTS.items():
        with (
            patch.object(Hybrid, "train", staticmethod(train_once)),
            patch.object(recombination, "recombine", variant),
        ):
            frame = backtest(to_request(panel, horizon=HORIZON), "hybrid", origins)
        yield name, frame


def relative_errors(frame: pd.DataFrame) -> pd.Series:
    errors = np.log(frame[["p50", "last_price"]].div(frame["actual"], axis=0)).abs()
    means = errors.groupby(frame["series"]).mean()
    return means["p50"] / means["last_price"]


def main() -> None:
    _, panel, origins = read_backtest(argparse.ArgumentParser(description=__doc__))
    frames = dict(backtests(panel, origins))
    anchor = relative_errors(frames[ANCHOR])
    scores = {
        name: {
            "MAE": gmean(relative_errors(frame)),
            "next month": gmean(relative_errors(frame[frame["horizon"] == 1])),
            "series better than drift": (relative_errors(frame) < anchor).sum(),
            "coverage 80": frame["actual"].between(frame["p10"], frame["p90"]).mean(),
        }
        for name, frame in frames.items()
    }
    print(
        f"{len(panel)} series, {len(origins)} origins, skipped: {frames['hybrid'].attrs['skipped'] or 'none'}"
    )
    print(pd.DataFrame.from_dict(scores, orient="index").round(3).to_string())


if __name__ == "__main__":
    main()
