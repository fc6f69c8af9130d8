"""Simulated projects: a few related series from one file of the corpus, seen from a few origins."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfmodels.models.pooled.table import CONTEXT
from cfmodels.series import Month, to_month
from pretraining.alterations import altered

SHARES = {"us": 0.45, "uk": 0.25, "world": 0.3}  # of the projects
SIZES = (1, 2, 4, 6, 8, 12, 16, 24, 35)  # series
AHEAD = 36  # months kept after the last origin, as outcomes
ORIGIN_LAGS = (15, 10, 5, 0)  # months before the last origin
SHOWN = 8  # series of a project that give examples; the others are their peers


class Project(NamedTuple):
    prices: pd.DataFrame  # runs `AHEAD` months past the last origin
    origins: list[Month]
    shown: list[str]


def read_corpus(folder: Path, names: tuple[str, ...] = tuple(SHARES)) -> dict[str, pd.DataFrame]:
    """Wide tables of monthly prices, in which related series stand side by side."""
    corpus = {}
    for name in names:
        table = pd.read_csv(folder / f"{name}.csv", index_col=0).sort_index()
        corpus[name] = pd.DataFrame(np.where(table > 0, table, np.nan), table.index, table.columns)
    return corpus


def simulate(corpus: Mapping[str, pd.DataFrame], seed: int) -> Project:
    """No price after the first origin bears on which series are drawn, or on how they are altered."""
    rng = np.random.default_rng(seed)
    source = str(rng.choice(list(SHARES), p=list(SHARES.values())))
    table = corpus[source]
    is_known = ~np.isnan(table.to_numpy())
    last = rng.choice(np.flatnonzero(is_known.sum(axis=1) >= max(SIZES))[ORIGIN_LAGS[0] + 6 :])
    length = rng.integers(20, 54) if rng.random() < 0.5 else rng.integers(54, CONTEXT)
    first = max(last + 1 - length, 0)
    is_alive = is_known[last - ORIGIN_LAGS[0] - 5 : last - ORIGIN_LAGS[0] + 1].all(axis=0)
    names = related(rng, table.columns[is_alive].tolist(), rng.choice(SIZES))
    months = pd.period_range(table.index[first], periods=last + 1 - first + AHEAD, freq="M").astype(str)
    levels = altered(rng, np.log(table[names].reindex(months).to_numpy()))
    origins = [to_month(table.index[last]) - lag for lag in ORIGIN_LAGS]
    return Project(pd.DataFrame(np.exp(levels), months, names), origins, names[:SHOWN])


def related(rng: np.random.Generator, names: list[str], count: int) -> list[str]:
    """Drawn from one stretch of the list, which may be narrow or wide."""
    reach = min(count * rng.choice([1, 3, 8]), len(names))
    first = rng.integers(len(names) - reach + 1)
    return rng.permutation(names[first : first + reach])[:count].tolist()
