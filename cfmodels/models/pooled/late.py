"""A price whose newest periods are missing takes them, within bounds, from prices that move with it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cfmodels.forecaster import MEDIAN, Forecast
from cfmodels.models.pooled.leaders import LEADERS
from cfmodels.models.pooled.signals import Signals

LATE_PERIODS = 3  # how many are estimated
HISTORY = 120  # periods
PEERS = 5
HURDLE = 3.0  # standard errors that a peer's correlation must clear
RIDGE_PENALTY = 15


def catch_up(signals: Signals, forecasts: dict[str, Forecast]) -> dict[str, Forecast]:
    """Shift each late series' forecast by its peers' news. An estimate starts no momentum of its own."""
    table = signals.table
    candidates = np.array(table.sample(LEADERS, table.is_target & ~table.is_quoted), int)
    found = dict(forecasts)
    for column in np.flatnonzero(table.ends < len(table.levels) - 1).tolist():
        name = table.names[column]
        if name not in forecasts:
            continue
        forecast, end = forecasts[name], table.ends[column]
        shifts, explained, peers = [], 0.0, set()
        for row in range(end + 1, min(end + 1 + LATE_PERIODS, len(table.levels))):
            if (estimate := _nowcast(signals, column, candidates, row)) is None:
                break
            shifts.append(estimate[0])
            explained = estimate[1]
            peers.update(estimate[2])
        if shifts:
            periods = np.arange(1, len(forecast.quantiles) + 1)
            estimated = np.minimum(periods, len(shifts))
            shift = np.cumsum(shifts)[estimated - 1]
            narrowing = np.sqrt(1 - np.clip(explained * estimated / periods, 0, 0.9))[:, None]
            offsets = (forecast.quantiles / forecast.quantiles[:, [MEDIAN]]) ** narrowing
            related = forecast.reasons.get("related prices", 0) + shift
            found[name] = replace(
                forecast,
                quantiles=(forecast.median * np.exp(shift))[:, None] * offsets,
                note=_note(len(table.levels) - 1 - end, sum(shifts), sorted(peers)),
                reasons={**forecast.reasons, "related prices": related},
            )
    return found


def _nowcast(
    signals: Signals, column: int, peers: NDArray[np.int64], row: int
) -> tuple[float, float, list[str]] | None:
    """The unexpected log change in a row that only peers have, the variance explained, and the peers."""
    table, history = signals.table, signals.surprise[max(row - HISTORY, 0) : row]
    history = history[~np.isnan(history[:, column])]
    peers = peers[~np.isnan(signals.surprise[row, peers])]
    own, theirs = history[:, column], np.nan_to_num(history[:, peers])
    correlation = own @ theirs / (np.linalg.norm(own) * np.linalg.norm(theirs, axis=0) + 1e-9)
    best = np.argsort(-correlation)[:PEERS]
    best = best[correlation[best] * np.sqrt(len(own)) > HURDLE]
    if not len(best):
        return None
    peers, theirs = peers[best], theirs[:, best]
    slopes = np.linalg.solve(theirs.T @ theirs + RIDGE_PENALTY * np.eye(len(best)), theirs.T @ own)
    change = signals.surprise[row, peers] @ slopes * signals.size[table.ends[column], column]
    largest = np.abs(table.levels[row, peers] - table.levels[row - 1, peers]).max()
    explained = 1 - np.sum((own - theirs @ slopes) ** 2) / (own @ own)
    return float(np.clip(change, -largest, largest)), float(explained), [table.names[peer] for peer in peers]


def _note(behind: int, shift: float, peers: list[str]) -> str:
    periods = "1 period" if behind == 1 else f"{behind} periods"
    return f"is {periods} behind: moved by {np.expm1(shift):+.1%} for newer prices of {', '.join(peers)}"
