"""What other series say about this one: those that have led it, and those with a newer period."""

import numpy as np

from cfmodels.models.pooled.table import Table, running_mean, running_sum
from cfmodels.series import Floats

LEADERS = 64  # candidates, which keeps the work linear in the number of series
HALF_LIFE = 180  # periods
TARGET_HURDLE, INDICATOR_HURDLE = 1.0, 3.0  # standard errors that a correlation must clear
NOWCAST_PERIODS = 120
NOWCAST_PEERS = 5
NOWCAST_HURDLE = 3.0


def led_moves(table: Table, surprise: Floats, trend_gap: Floats) -> dict[str, Floats]:
    """Recent moves of the series whose moves this one has tended to follow, as known in each period."""
    leaders = table.sample(LEADERS, np.ones(len(table.names), bool))
    surprise, trend_gap = np.nan_to_num(surprise), np.nan_to_num(trend_gap)
    recent = running_mean(surprise[:, leaders], 2)
    recent /= np.sqrt(running_mean(np.where(recent == 0, np.nan, recent**2), 120) + 0.05)
    own, theirs = running_sum(surprise**2, HALF_LIFE) + 1, running_sum(recent**2, HALF_LIFE) + 12
    counts = running_sum(1.0 * (surprise != 0), HALF_LIFE) + 1
    hurdle = np.where(table.is_target[leaders], TARGET_HURDLE, INDICATOR_HURDLE)
    is_other = np.arange(len(table.names))[:, None] != np.array(leaders)
    products = np.zeros(is_other.shape)
    momentum, change, gap = np.zeros((3, *surprise.shape))
    for row in range(1, len(surprise)):
        products = 0.5 ** (1 / HALF_LIFE) * products + np.outer(surprise[row], recent[row - 1])
        correlation = is_other * products / np.sqrt(np.outer(own[row], theirs[row]))
        weights = np.maximum(correlation - hurdle / np.sqrt(counts[row])[:, None], 0) ** 2
        weights /= weights.sum(axis=1, keepdims=True) + 0.003
        slopes = 3 * weights * correlation
        momentum[row], change[row] = slopes @ recent[row], slopes @ surprise[row, leaders]
        gap[row] = weights @ trend_gap[row, leaders] - weights.sum(axis=1) * trend_gap[row]
    return {"leaders_momentum": momentum, "leaders_change": change, "leaders_gap": gap}


def nowcast(surprise: Floats, peers: Floats, row: int) -> tuple[float, float] | None:
    """A series' surprise in a row where only its peers are known, and the share of its variance explained."""
    history = slice(max(row - NOWCAST_PERIODS, 0), row)
    is_known = ~np.isnan(surprise[history])
    peers = peers[:, ~np.isnan(peers[row])]
    own, theirs = surprise[history][is_known], np.nan_to_num(peers[history][is_known])
    correlation = own @ theirs / (np.linalg.norm(own) * np.linalg.norm(theirs, axis=0) + 1e-9)
    best = np.argsort(-correlation)[:NOWCAST_PEERS]
    best = best[correlation[best] * np.sqrt(len(own)) > NOWCAST_HURDLE]
    if not len(best):
        return None
    theirs = theirs[:, best]
    slopes = np.linalg.solve(theirs.T @ theirs + 15 * np.eye(len(best)), theirs.T @ own)
    return float(peers[row, best] @ slopes), float(1 - np.sum((own - theirs @ slopes) ** 2) / (own @ own))
