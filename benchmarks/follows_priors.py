"""Measure how narrow US producer price indexes follow broad ones, and write the priors of `follows`.

python -m benchmarks.follows_priors CORPUS/us.csv

Each edition maximises the likelihood of ten values from four years of a narrow index, over many such draws
that all end by the edition's last month. A quote's passing error is not measured, as indexes have little.
Nor is how far quotes may move the pass-through, the lag and the trend: the likeliest spreads follow a price's
passing habits, and forecast worse in `benchmarks.follows --choosing` than the narrower ones in `Prior`. The
chance of a wrong index is fixed too, since people choose theirs with more care than a code's prefix does.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from benchmarks.follows import pairs
from cfmodels.following import priors
from cfmodels.following.index import VOLATILITY_MONTHS, lagged, volatility
from cfmodels.following.kalman import learn
from cfmodels.following.priors import Prior

EDITIONS = ("2004-12", "2012-12", "2018-12", "2023-12")
DRAWS, QUOTES, SPAN, REACH = 600, 10, 48, 240
BOUNDS = {
    "pass_through": (0.5, 1.5),
    "late": (-0.5, 1),
    "scatter": (0.002, 0.03),
    "scatter_power": (0, 1),
    "scatter_sd": (0.3, 1.5),
}


def draw(table: pd.DataFrame) -> list[np.ndarray]:
    """The arguments of `learn`, for many prices at once."""
    random, chosen, rows = np.random.default_rng(0), list(pairs(list(table)).items()), []
    levels = {name: np.log(table[name].to_numpy()) for name in table}
    while len(rows) < DRAWS:
        name, index = chosen[random.integers(len(chosen))]
        start = random.integers(len(table) - SPAN - VOLATILITY_MONTHS + 1)
        own, broad = (levels[each][start : start + VOLATILITY_MONTHS + SPAN] for each in (name, index))
        months = VOLATILITY_MONTHS + np.sort(random.choice(SPAN, QUOTES, replace=False))
        if np.isfinite([*own[months], *broad]).all() and np.std((own - broad)[months]) > 0.002:
            moves = np.diff(np.column_stack([broad, lagged(broad, 1)])[months], axis=0)
            before = volatility(broad[: months[0] + 1], 1)
            rows.append((own[months], moves, np.diff(months), before, np.zeros(QUOTES - 1)))
    return [np.array(column, float) for column in zip(*rows, strict=True)]


def measure(table: pd.DataFrame) -> dict[str, float]:
    drawn, (low, high) = draw(table), np.array(list(BOUNDS.values())).T

    def figures(point: np.ndarray) -> dict[str, float]:
        return dict(zip(BOUNDS, low + point * (high - low), strict=True))

    def loss(point: np.ndarray) -> float:
        return -sum(update.evidence.mean() for update in learn(Prior(**figures(point)), *drawn))

    start = (np.array([getattr(Prior(), name) for name in BOUNDS]) - low) / (high - low)
    best = minimize(loss, start, bounds=[(0, 1)] * len(start), options={"ftol": 1e-4})
    return {name: float(f"{value:.3g}") for name, value in figures(best.x).items()}


if __name__ == "__main__":
    corpus = pd.read_csv(sys.argv[1] if sys.argv[1:] else sys.exit(__doc__), index_col=0)
    editions = {end: measure(corpus[:end].iloc[-REACH:]) for end in EDITIONS}
    Path(priors.__file__).with_name("priors.json").write_text(json.dumps(editions, indent=2) + "\n")
    print(pd.DataFrame(editions))
