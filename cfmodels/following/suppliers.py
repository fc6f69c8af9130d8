"""One price for a material from its suppliers' prices, so that buying from another is no price move."""

from collections.abc import Sequence

import numpy as np

from cfmodels.following.index import Ints, known_levels, on_calendar
from cfmodels.models.ranges import USUAL_CHANGE
from cfmodels.series import Floats, Month, Series

USUAL_OFFSET = 0.1  # in logs
ROUNDS = 8
DIGITS = 9  # so that prices that never change give a material that never does


def offsets(suppliers: Sequence[Series], indexes: Sequence[tuple[Series, float]] = ()) -> Floats:
    """Each supplier's price as a multiple of the material's. They average 1, whoever sold the most.

    They make the steps from each purchase to the next as small as can be, net of the indexes' moves. A step
    counts for less the longer it took, so suppliers need no month in common. But where all suppliers so far
    have left before the next one comes, nothing shows an offset: that step is a move of the price, and the
    offsets average 1 on each side of it.
    """
    months, who, levels = _purchases(suppliers)
    for index, share in indexes:
        levels = levels - share * on_calendar(index, known_levels(index), months, suppliers[0].step)
    weights, steps, count = 1 / (np.diff(months) + 1), np.diff(levels), len(suppliers)
    spells = _spells(suppliers)
    weights *= np.diff(spells[who]) == 0
    normal, target = np.zeros((count, count)), np.zeros(count)
    for first, sign in ((who[1:], 1), (who[:-1], -1)):
        np.add.at(target, first, sign * weights * steps)
        np.add.at(normal, (first, who[1:]), sign * weights)
        np.add.at(normal, (first, who[:-1]), -sign * weights)
    variance, spare = USUAL_CHANGE**2, len(months) - count
    for _ in range(ROUNDS if spare else 1):
        found = np.linalg.solve(normal + (variance / USUAL_OFFSET**2 + 1e-12) * np.eye(count), target)
        variance = weights @ (steps - np.diff(found[who])) ** 2 / max(spare, 1)
    return np.exp(found) / (np.bincount(spells, np.exp(found)) / np.bincount(spells))[spells]


def _spells(suppliers: Sequence[Series]) -> Ints:
    """A number for each supplier, shared by those whose times from first to last purchase overlap."""
    firsts, lasts = np.array([series.months[~np.isnan(series.actuals)][[0, -1]] for series in suppliers]).T
    order, spells = np.argsort(firsts), np.zeros(len(suppliers), np.int64)
    spells[order[1:]] = np.cumsum(firsts[order[1:]] > np.maximum.accumulate(lasts[order])[:-1])
    return spells


def material_price(suppliers: Sequence[Series], factors: Floats) -> tuple[Month, Floats]:
    """The first period, and for each with a purchase the mean of the prices less their offsets."""
    months, who, levels = _purchases(suppliers)
    positions = (months - months[0]) // suppliers[0].step
    counts, sums = np.bincount(positions), np.bincount(positions, np.exp(levels) / factors[who])
    means = np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)
    values = np.array([float(f"{mean:.{DIGITS}g}") for mean in means])
    return int(months[0]), values


def _purchases(suppliers: Sequence[Series]) -> tuple[Ints, Ints, Floats]:
    """The month, the supplier's position and the log price of each, oldest first."""
    months = np.concatenate([series.months for series in suppliers])
    who = np.repeat(np.arange(len(suppliers)), [len(series.values) for series in suppliers])
    values = np.concatenate([series.actuals for series in suppliers])
    order = np.argsort(months, kind="stable")
    order = order[~np.isnan(values[order])]
    return months[order], who[order], np.log(values[order])
