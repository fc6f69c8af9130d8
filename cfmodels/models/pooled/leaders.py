"""What the series that have led this one say about its next moves."""

import numpy as np

from cfmodels.models.pooled.table import Table, running_mean, running_sum
from cfmodels.series import Floats

LEADERS = 64  # candidates, which keeps the work linear in the number of series
HALF_LIFE = 180  # periods
TARGET_HURDLE, INDICATOR_HURDLE = 1.0, 3.0  # standard errors that a correlation must clear


def led_moves(table: Table, surprise: Floats) -> dict[str, Floats]:
    """Recent moves of the series whose moves this one has tended to follow, as known in each period."""
    leaders = [*table.sample(LEADERS, table.is_target), *table.sample(LEADERS, ~table.is_target)]
    surprise = np.nan_to_num(surprise)
    recent = running_mean(surprise[:, leaders], 2)
    recent /= np.sqrt(running_mean(np.where(recent == 0, np.nan, recent**2), 120) + 0.05)
    own, theirs = running_sum(surprise**2, HALF_LIFE) + 1, running_sum(recent**2, HALF_LIFE) + 12
    counts = running_sum(1.0 * (surprise != 0), HALF_LIFE) + 1
    hurdle = np.where(table.is_target[leaders], TARGET_HURDLE, INDICATOR_HURDLE)
    is_other = np.arange(len(table.names))[:, None] != np.array(leaders)
    products = np.zeros(is_other.shape)
    momentum, change = np.zeros((2, *surprise.shape))
    for row in range(1, len(surprise)):
        products = 0.5 ** (1 / HALF_LIFE) * products + np.outer(surprise[row], recent[row - 1])
        correlation = is_other * products / np.sqrt(np.outer(own[row], theirs[row]))
        weights = np.maximum(correlation - hurdle / np.sqrt(counts[row])[:, None], 0) ** 2
        slopes = 3 * correlation * weights / (weights.sum(axis=1, keepdims=True) + 0.003)
        momentum[row], change[row] = slopes @ recent[row], slopes @ surprise[row, leaders]
    return {"leaders_momentum": momentum, "leaders_change": change}
