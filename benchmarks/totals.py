"""How often the total cost of five materials stayed under the P50, P80 and P90 of the joint futures.

    python -m benchmarks.totals PANEL.csv... [--cache FOLDER]
    python -m benchmarks.totals CORPUS.csv... --projects 40 --without PANEL.csv...

A basket spends the same on each of five random series in each month, at the origin's prices. Baskets share
series and origins overlap, so the evidence is the count of independent windows, not the count of totals.
With --projects, each file gives that many small projects with one random origin each: the futures' settings
are chosen on those.
"""

import argparse
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.accuracy import read_prices
from cfmodels.ensemble.running import usable
from cfmodels.evaluation.backtest import walk
from cfmodels.forecaster import Forecast
from cfmodels.frames import to_panel, to_request
from cfmodels.paths import simulate
from cfmodels.registry import DEFAULT_MEMBERS, ENSEMBLE, member
from cfmodels.series import Origin, Panel, month_text, to_month

MATERIALS, BASKETS, PATHS = 5, 200, 1000
SPANS = (12, 24, 36)
FIRST_ORIGIN, SPACING, LEAST_HISTORY = "2012-01", 5, 37
PROJECT_SERIES, NEIGHBOURS, HISTORIES = 12, 40, (30, 120, 240, 240)


class Case(NamedTuple):
    month: int
    panel: Panel
    forecasts: dict[str, Forecast]
    actuals: pd.DataFrame  # the months after the origin


def walked(prices: pd.DataFrame, months: list[str], models: tuple[str, ...] | None = None) -> Iterator[Case]:
    request = to_request(
        to_panel(prices, **{name: {"models": models} for name in prices}), horizon=max(SPANS)
    )
    for origin, then, forecasts in walk(request, ENSEMBLE, [Origin(1, to_month(month)) for month in months]):
        after = prices[prices.index > month_text(origin.month)]
        yield Case(origin.month, then.panel, usable(forecasts), after.iloc[: max(SPANS)])


def panel_cases(prices: pd.DataFrame) -> Iterator[Case]:
    first = max(FIRST_ORIGIN, prices.index[LEAST_HISTORY])
    months = [month for month in prices.index[-1 - SPANS[0] :: -SPACING] if month >= first]
    return walked(prices.interpolate(limit_area="inside"), months)


def project_cases(corpus: pd.DataFrame, count: int) -> Iterator[Case]:
    rng, quick = np.random.default_rng(0), tuple(name for name in DEFAULT_MEMBERS if member(name).is_quick)
    corpus = corpus.loc["1986-01":]
    while count:
        known = rng.integers(min(HISTORIES), len(corpus) - max(SPANS) + 1)
        window = corpus.iloc[max(known - rng.choice(HISTORIES), 0) : known + max(SPANS)]
        whole = window.columns[(window > 0).all() & (window.iloc[: -max(SPANS)].nunique() > 3)]
        if len(whole) >= PROJECT_SERIES:
            nearby = whole[rng.integers(max(len(whole) - NEIGHBOURS, 0) + 1) :][:NEIGHBOURS]
            chosen = rng.choice(nearby, PROJECT_SERIES, replace=False)
            yield from walked(window[chosen], [corpus.index[known - 1]], quick)
            count -= 1


def totals(case: Case) -> Iterator[dict[str, float]]:
    """For each span, the shares of baskets whose real cost was under each percentile of the futures."""
    rng, names = np.random.default_rng(0), list(case.forecasts)
    baskets = np.unique([rng.permutation(len(names)) < MATERIALS for _ in range(BASKETS)], axis=0)
    paths = simulate(case.panel, case.forecasts, PATHS)
    base = np.array([case.panel[name].values[-1] for name in names])
    for span in (span for span in SPANS if span <= len(case.actuals)):
        simulated = baskets @ (
            np.array([paths[name][:, :span].sum(axis=1) for name in names]) / base[:, None]
        )
        actual = baskets @ (case.actuals[names].to_numpy()[:span].sum(axis=0) / base)
        rank = (simulated < actual[:, None]).mean(axis=1)
        yield {
            "months": span,
            "origin": case.month,
            **{f"under_p{level}": (rank <= level / 100).mean() for level in (50, 80, 90)},
            "coverage_80": ((rank >= 0.1) & (rank <= 0.9)).mean(),
            "bias_pct": 100 * (np.median(simulated, axis=1) / actual - 1).mean(),
        }


def summarise(found: pd.DataFrame) -> pd.DataFrame:
    """`all origins` counts each origin once, and `all panels` each panel."""
    groups = found.groupby(["months", "panel"], sort=False)
    table = groups.mean().drop(columns="origin").assign(origins=groups.size())
    table["windows"] = (groups["origin"].max() - groups["origin"].min()) // table.index.get_level_values(
        0
    ) + 1
    overall = {
        "all origins": found.drop(columns=["panel", "origin"]).groupby("months").mean(),
        "all panels": table.drop(columns=["origins", "windows"]).groupby("months").mean(),
    }
    rows = [table.reset_index(), *(part.reset_index().assign(panel=name) for name, part in overall.items())]
    return pd.concat(rows).sort_values("months", kind="stable")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panels", type=Path, nargs="+")
    parser.add_argument("--projects", type=int, help="cut this many projects from each file")
    parser.add_argument("--without", type=Path, nargs="+", default=[], help="leave out these panels' series")
    parser.add_argument("--cache", type=Path, help="keeps the forecasts; empty it when a model changes")
    options = parser.parse_args()
    left_out = [name for path in options.without for name in pd.read_csv(path, index_col=0, nrows=0)]
    rows = []
    for path in options.panels:
        saved = options.cache and options.cache / f"{path.stem}-{options.projects or 'panel'}.pickle"
        if saved and saved.exists():
            cases = pickle.loads(saved.read_bytes())
        else:
            prices = read_prices(path).drop(columns=left_out, errors="ignore")
            cases = list(project_cases(prices, options.projects) if options.projects else panel_cases(prices))
            if saved:
                saved.parent.mkdir(parents=True, exist_ok=True)
                saved.write_bytes(pickle.dumps(cases))
        rows += [{"panel": path.stem, **row} for case in cases for row in totals(case)]
    print(summarise(pd.DataFrame(rows)).round(3).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()
