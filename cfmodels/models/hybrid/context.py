"""What kind of price a series is, and how far it has come: the hybrid's signals beyond the pooled model's.

As with those, a value at a place depends only on that month and earlier ones.
"""

import numpy as np
from numpy.typing import NDArray

from cfmodels.models.pooled.signals import OUTLIER, Signals
from cfmodels.models.pooled.table import Places, lagged, running_mean, running_sum
from cfmodels.series import Floats

SPANS = {3: "momentum", 6: "momentum", 12: "momentum", 24: "trend", 48: "trend"}  # months, and their reason
SEASON_YEARS, SEASON_FADING = 10, 0.85


def past_changes(signals: Signals, at: Places) -> Floats:
    """(place, span): the change over each of the `SPANS`, or over as much of it as is known."""
    (rows, columns), spans = (index[:, None] for index in at), np.array(list(SPANS))
    total = np.nancumsum(signals.changes, axis=0)
    changes = total[rows, columns] - total[(rows - spans).clip(0), columns]
    return np.arcsinh(changes / signals.size[rows, columns] / spans**0.7)


def series_features(signals: Signals, at: Places) -> Floats:
    """(place, feature): how rough, lopsided and sticky a price is, and how far its moves have carried on."""
    changes, size, table = signals.changes, signals.size, signals.table
    moves = (changes / size).clip(-OUTLIER, OUTLIER)
    drift = running_mean(moves * size, 60, 3)

    def relative(values: Floats) -> Floats:
        return np.log(values[at] / size[at] + 0.05)

    def spread_over(months: int) -> Floats:
        """Above a month's where moves carry on, and below where they are undone."""
        misses = np.abs(table.levels - lagged(table.levels, months) - months * drift) / months**0.6
        return (running_sum(misses, 60) + months * size) / (running_sum(1.0 * ~np.isnan(misses), 60) + months)

    market = signals.across(np.abs(moves))
    last_move = np.maximum.accumulate(np.arange(len(moves))[:, None] * (signals.has_moved == 1))
    known = (~np.isnan(table.levels)).cumsum(axis=0)
    surprise = moves - running_mean(moves, 90, 3)
    features = [
        *(relative(running_mean(np.abs(changes), half_life)) for half_life in (1, 6, 120)),
        relative(np.sqrt(running_mean(changes**2, 60))),
        *(relative(spread_over(months)) for months in (3, 12)),
        *(relative(running_mean((sign * changes).clip(0), 48)) for sign in (1, -1)),
        np.log1p(at[0] - last_move[at]),
        running_mean(signals.has_moved, 3)[at],
        np.log(running_mean(market, 1)[at] / (running_mean(market, 60)[at] + 1e-3) + 0.05),
        (signals.across(np.log(size))[at] - np.log(size[at])) / 2,
        *_slopes(signals, running_mean(surprise, 2), surprise, known, at),
        *_slopes(signals, running_mean(surprise, 8), surprise, known, at),
        *_slopes(signals, running_mean(moves, 36, 3), moves, known, at),
        np.log(known[at] / 60),
        (~np.isnan(table.levels) @ (1.0 * table.is_target))[at[0]] ** -0.5,
    ]
    return np.nan_to_num(np.column_stack(features)).clip(-5, 5)


def seasonal_activity(signals: Signals, at: Places, horizons: NDArray[np.int64]) -> Floats:
    """(place, horizon, feature): how much more than usual the price and the project move in those months."""
    sizes = np.abs(signals.changes / signals.size).clip(0, OUTLIER)
    years = np.arange(1, SEASON_YEARS + 1)[:, None]
    rows = at[0][:, None, None] + 1 + np.arange(12) - 12 * years  # (place, year, coming month)
    usual = []
    for values in (2 * sizes, 3 * signals.across(sizes), 4 * signals.across(signals.has_moved)):
        past = values[rows.clip(0), at[1][:, None, None]]
        weights = SEASON_FADING**years * (rows > 0) * ~np.isnan(past)
        usual.append((weights * np.nan_to_num(past)).sum(axis=1) / (weights.sum(axis=1) + 0.7))
    is_january = (signals.table.start + rows[:, 0]) % 12 == 0
    by_month = np.dstack([*usual, 2 * is_january])
    excess = (by_month - by_month.mean(axis=1, keepdims=True)).cumsum(axis=1)
    return (excess[:, (horizons - 1) % 12] / horizons[:, None] ** 0.6).clip(-5, 5)


def _slopes(
    signals: Signals, signal: Floats, outcome: Floats, known: NDArray[np.int64], at: Places
) -> list[Floats]:
    """How much of a signal the next month has borne out: for the series, and for the whole project."""
    products = running_sum(lagged(signal, 1) * outcome, 120)
    squares = running_sum(np.where(np.isnan(outcome), np.nan, signal**2), 120)
    a_month = squares / known.clip(1)  # some months of these are added, which draws a slope towards zero
    own = products[at] / (squares[at] + 25 * a_month[at] + 1e-3)
    pooled = signals.across(products)[at] / (signals.across(squares + 10 * a_month)[at] + 1e-3)
    return [2 * own.clip(-2, 2), 2 * pooled.clip(-2, 2)]
