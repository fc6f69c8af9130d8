"""How often the total cost of five materials stayed under the P50, P80 and P90 of the joint paths.

    python benchmarks/totals.py PANEL.csv [--project DIR]

A basket spends the same on each of five random series in each month, at the origin's prices. Baskets share
series and origins overlap, so the evidence is the count of independent windows, not the count of totals.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from accuracy import parser, prepare

from cfmodels.ensemble.running import usable
from cfmodels.evaluation.backtest import walk
from cfmodels.forecaster import Request
from cfmodels.paths import simulate
from cfmodels.registry import ENSEMBLE
from cfmodels.series import Origin, to_month
from flows.modelling.history import History
from flows.modelling.session import open_request
from flows.project.folder import load_project

MATERIALS, BASKETS, PATHS = 5, 200, 1000
SPANS = (12, 24, 36)


def totals(request: Request, prices: pd.DataFrame, origins: list[str]) -> pd.DataFrame:
    """For each span, origin and basket: the share of paths that cost less than it really did."""
    rng = np.random.default_rng(0)
    baskets = np.unique([rng.permutation(prices.shape[1]) < MATERIALS for _ in range(BASKETS)], axis=0)
    walked = walk(replace(request, horizon=max(SPANS)), ENSEMBLE, [Origin(1, to_month(m)) for m in origins])
    found = []
    for month, (_, then, forecasts) in zip(origins, walked, strict=True):
        paths = simulate(then.panel, usable(forecasts), PATHS)
        row, base = prices.index.get_loc(month), prices.loc[month].to_numpy()
        for span in (span for span in SPANS if row + span < len(prices)):
            simulated = baskets @ np.array(
                [paths[name][:, :span].sum(axis=1) for name in prices] / base[:, None]
            )
            actual = baskets @ (prices.to_numpy()[row + 1 : row + 1 + span].sum(axis=0) / base)
            rank = (simulated < actual[:, None]).mean(axis=1)
            bias = 100 * (np.median(simulated, axis=1) / actual - 1)
            found.append(pd.DataFrame({"months": span, "row": row, "rank": rank, "bias": bias}))
    return pd.concat(found)


def summarise(found: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "months": span,
            "origins": part["row"].nunique(),
            "independent_windows": (part["row"].max() - part["row"].min()) // span + 1,
            **{f"under_p{level}": (part["rank"] <= level / 100).mean() for level in (50, 80, 90)},
            "coverage_80": part["rank"].between(0.1, 0.9).mean(),
            "bias_pct": part["bias"].mean(),
        }
        for span, part in found.groupby("months")
    ]
    return pd.DataFrame(rows)


if __name__ == "__main__":
    root, prices, origins = prepare(parser(__doc__).parse_args())
    project = load_project(root)
    with project.warehouse() as db:
        history = History(db, project.settings)
    with open_request(project, history) as request:
        print(summarise(totals(request, prices, origins)).round(3).to_string(index=False))
