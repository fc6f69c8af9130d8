"""Simulated prices for the drift benchmark, and the forecasts that the product makes for any table."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfmodels.evaluation.backtest import backtest
from cfmodels.frames import to_panel, to_request
from cfmodels.series import Floats, Origin, to_month

KINDS = ("walk", "level", "trending", "seasonal", "sticky", "yearly")
MOVING = KINDS[:4]  # the kinds that have a sigma
EACH = 8  # steady series of each kind in a project, and as many of each moving kind that start a new trend
HISTORY, WATCHED = 72, 48
MONTHS = pd.period_range("2010-01", periods=HISTORY + WATCHED, freq="M").astype(str)
TREND, WILDER = 1.5, 3


class Members(NamedTuple):
    models: tuple[str, ...]
    is_rough: bool


def steady(kind: str, sigma: float, random: np.random.Generator) -> Floats:
    """Log prices. Sigma is the error of the best possible forecast a month ahead."""
    months = np.arange(len(MONTHS))
    noise = random.normal(0, sigma, len(months))
    phase = random.integers(12)
    match kind:
        case "level":
            return np.convolve(noise, random.uniform(0, 0.9) ** months)[: len(months)]
        case "trending":
            noise += sigma * random.uniform(0.3, 1) * random.choice([-1, 1, 1])
        case "seasonal":
            return noise.cumsum() + sigma * random.uniform(2, 5) * np.sin((months + phase) * np.pi / 6)
        case "sticky":
            noise = (2 * noise + sigma) * (random.random(len(months)) < random.uniform(0.1, 0.4))
        case "yearly":
            noise = random.uniform(0.02, 0.05, len(months)) * (months % 12 == phase)
    return noise.cumsum()


def simulate(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A project's prices, and each series' kind, sigma and first month of a change (0 for none)."""
    random = np.random.default_rng(seed)
    prices, truth = {}, {}
    for number, kind in enumerate(KINDS * EACH + MOVING * EACH):
        name, sigma = f"{kind}_{number}", random.uniform(0.005, 0.02)
        start = HISTORY + random.integers(WATCHED - 12) if number >= len(KINDS) * EACH else 0
        elapsed = np.maximum(np.arange(len(MONTHS)) - start + 1, 0) * bool(start)
        logs = steady(kind, sigma, random) + TREND * sigma * random.choice([-1, 1]) * elapsed
        prices[name], truth[name] = (500 * np.exp(logs)).round(2), (kind, sigma, start)
    for number in range(EACH):
        name, sigma = f"wilder_{number}", random.uniform(0.005, 0.02)
        start = HISTORY + random.integers(WATCHED - 12)
        changes = random.normal(0, sigma * np.where(np.arange(len(MONTHS)) < start, 1, WILDER))
        prices[name], truth[name] = (500 * np.exp(changes.cumsum())).round(2), ("wilder", sigma, start)
    return pd.DataFrame(prices, MONTHS), pd.DataFrame.from_dict(
        truth, "index", columns=["kind", "sigma", "start"]
    )


def forecast(prices: pd.DataFrame, first: str, members: Members, saved: Path | None) -> pd.DataFrame:
    """The ensemble's forecast of each month from `first` on, made the month before."""
    if saved and saved.exists():
        return pd.read_parquet(saved)
    request = to_request(
        to_panel(prices, **{name: {"models": members.models} for name in prices}),
        horizon=1,
        roughly=tuple(prices) if members.is_rough else (),
    )
    origins = [Origin(1, month) for month in range(to_month(first) - 1, to_month(prices.index[-1]))]
    rows = backtest(request, "ensemble", origins)
    if saved:
        saved.parent.mkdir(parents=True, exist_ok=True)
        rows.to_parquet(saved)
    return rows
