"""Which prices move as one: sizes of one product, say, or a price with and without tax."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cfmodels.series import Floats, Series

WINDOW = 60  # periods
FEWEST_CHANGES = 8  # that two series must have in common
CLOSE = 0.8  # the correlation of changes from which a series has a leader
BATCH = 500  # series that are compared with all others at a time


class Leader(NamedTuple):
    name: str
    correlation: float  # of the two series' changes from period to period, where both are known


def find_leaders(prices: Iterable[Series]) -> dict[str, Leader]:
    """For each price that has one, the closest among those with a longer history, or else an earlier name.

    A leader that has a leader of its own comes before its followers in the result.
    """
    ranked = sorted(prices, key=lambda series: (-np.count_nonzero(~np.isnan(series.actuals)), series.name))
    leaders = {}
    for step in {series.step for series in ranked}:
        peers = [series for series in ranked if series.step == step]
        changes = log_changes(peers)
        for start in range(0, len(peers), BATCH):
            correlations = np.tril(
                pairwise_correlations(changes[start : start + BATCH], changes[: start + BATCH]), start - 1
            )
            for series, row in zip(peers[start:], correlations, strict=False):
                if row[closest := row.argmax()] >= CLOSE:
                    leaders[series.name] = Leader(peers[closest].name, min(float(row[closest]), 1.0))
    return leaders


def log_changes(peers: list[Series]) -> Floats:
    """(series, period) log changes on one calendar. NaN where either end was not observed."""
    newest = max(series.end for series in peers)
    levels = np.full((len(peers), WINDOW + 1), np.nan)
    for row, series in zip(levels, peers, strict=True):
        positions = WINDOW - (newest - series.months) // series.step
        row[positions[positions >= 0]] = series.actuals[positions >= 0]
    return np.diff(np.log(levels))


def pairwise_correlations(first: Floats, second: Floats, fewest: int = FEWEST_CHANGES) -> Floats:
    """Of each row of `first` with each of `second`, over the periods that both have. 0 if too few."""
    x, y = np.nan_to_num(first), np.nan_to_num(second).T
    has_x, has_y = np.isfinite(first).astype(float), np.isfinite(second).T.astype(float)
    count, sum_x, sum_y = has_x @ has_y, x @ has_y, has_x @ y
    variances = (count * (x**2 @ has_y) - sum_x**2).clip(0) * (count * (has_x @ y**2) - sum_y**2).clip(0)
    is_known = (count >= fewest) & (variances > 1e-20)
    return np.divide(
        count * (x @ y) - sum_x * sum_y, np.sqrt(variances), out=np.zeros(count.shape), where=is_known
    )
