"""The hybrid's walk-forward errors on a panel, whole and with parts taken out.

python -m benchmarks.hybrid_accuracy PANEL.csv [--first 2012-01] [--last 2024-08]

Origins are five months apart and the horizon is 12. Scores are those of benchmarks/accuracy.py. A part is
taken out by giving the same network zeros in its place, as many of its training examples had.
"""

import argparse
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.accuracy import read_prices, score
from cfmodels.evaluation.backtest import backtest
from cfmodels.frames import to_panel, to_request
from cfmodels.models.hybrid import adaptation, model
from cfmodels.models.hybrid.inputs import Inputs, gather
from cfmodels.series import Origin, Panel, month_text, to_month

HORIZON = 12
SPACING = 5


def read_backtest(parser: argparse.ArgumentParser) -> tuple[argparse.Namespace, Panel, list[Origin]]:
    """Add the panel and the span of origins to a parser's arguments, and read them."""
    parser.add_argument("panel", type=Path, help="a CSV with a row a month and a column a series")
    parser.add_argument("--first", default="2012-01", help="no origin is earlier")
    parser.add_argument("--last", help="the newest origin; by default 12 months before the panel ends")
    args = parser.parse_args()
    table = read_prices(args.panel)
    months = range(to_month(args.last or table.index[-1 - HORIZON]), to_month(args.first) - 1, -SPACING)
    return args, to_panel(table), [Origin(1, month) for month in reversed(months)]


def no_modes(inputs: Inputs) -> Inputs:
    return inputs._replace(components=0 * inputs.components)


def no_arima(inputs: Inputs) -> Inputs:
    terms = inputs.horizon_terms
    return inputs._replace(horizon_terms=terms * (np.arange(terms.shape[-1]) > 0))


def given(change: Callable[[Inputs], Inputs]) -> AbstractContextManager[Any]:
    return patch.object(model, "gather", lambda *arguments: change(gather(*arguments)))


VARIANTS = {
    "hybrid": nullcontext(),
    "without the GRU's components": given(no_modes),
    "without ARIMA": given(no_arima),
    "without either": given(lambda inputs: no_arima(no_modes(inputs))),
    "not adapted to the project": patch.object(adaptation, "LEAST_MONTHS", np.inf),
}


def main() -> None:
    args, panel, origins = read_backtest(argparse.ArgumentParser(description=__doc__))
    prices, rows = read_prices(args.panel), {}
    for name, variant in VARIANTS.items():
        with variant:
            frame = backtest(to_request(panel, horizon=HORIZON), "hybrid", origins)
        scores = score(prices, frame.assign(origin=frame["origin"].map(month_text)))
        rows[name] = {**scores.loc["1-12"], "mae next month": scores.loc["1", "mae"]}
    print(f"{len(panel)} series, {len(origins)} origins, skipped: {frame.attrs['skipped'] or 'none'}")
    print(pd.DataFrame.from_dict(rows, orient="index").round(3).to_string())


if __name__ == "__main__":
    main()
