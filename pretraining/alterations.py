"""Ways to make the corpus more like users' prices.

It holds two rich countries' indexes and the world's commodities. Users also have other rates of inflation,
other currencies, list prices that stand still, and noisy quotes. Each function takes log prices, as (month,
series), and no month of its result depends on a later one.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from cfmodels.models.pooled.table import lagged, running_mean
from cfmodels.series import Bools, Floats


def altered(rng: Generator, levels: Floats) -> Floats:
    alterations = list(SHARES)
    return alterations[rng.choice(len(SHARES), p=list(SHARES.values()))](rng, levels)


def as_published(rng: Generator, levels: Floats) -> Floats:
    return levels


def other_inflation(rng: Generator, levels: Floats) -> Floats:
    return _plus(rng, levels, rng.normal(0, 0.002) + _wandering(rng, 0.98, 0.0002, len(levels)))


def high_inflation(rng: Generator, levels: Floats) -> Floats:
    return _plus(rng, levels, rng.uniform(0.002, 0.012) * np.exp(_wandering(rng, 0.97, 0.12, len(levels))))


def floating_currency(rng: Generator, levels: Floats) -> Floats:
    return _plus(rng, levels, _wandering(rng, 0.3, rng.uniform(0.005, 0.02), len(levels)))


def falling(rng: Generator, levels: Floats) -> Floats:
    """Upside down: the corpus has few markets that fell for years."""
    return -levels


def reviewed_now_and_then(rng: Generator, levels: Floats) -> Floats:
    months, count = levels.shape
    is_review = (np.arange(months)[:, None] + rng.integers(12, size=count)) % rng.choice([3, 6, 12]) == 0
    by_chance = rng.random(levels.shape) < rng.uniform(0.08, 1.2, count)
    return _held(levels, _has_moved(levels) & np.where(rng.random(count) < 0.2, is_review, by_chance))


def noisy(rng: Generator, levels: Floats) -> Floats:
    size = running_mean(np.abs(levels - lagged(levels, 1)), 120) * rng.uniform(0, 0.8, levels.shape[1])
    return _held(levels + size * rng.normal(size=levels.shape), _has_moved(levels))


def blended(rng: Generator, levels: Floats) -> Floats:
    """Each price takes a share of a neighbour's moves, as a product does of its materials'."""
    changes = levels - lagged(levels, 1)
    shares = rng.uniform(0, 0.5, levels.shape[1])
    return levels + shares * np.nancumsum(np.roll(changes, 1, axis=1) - changes, axis=0)


SHARES: dict[Callable[[Generator, Floats], Floats], float] = {  # of the projects
    as_published: 0.45,
    other_inflation: 0.065,
    high_inflation: 0.045,
    floating_currency: 0.1,
    falling: 0.035,
    reviewed_now_and_then: 0.065,
    noisy: 0.1,
    blended: 0.14,
}


def _wandering(rng: Generator, persistence: float, size: float, months: int) -> Floats:
    return lfilter([1], [1, -persistence], rng.normal(0, size, months))


def _plus(rng: Generator, levels: Floats, changes: Floats) -> Floats:
    """Changes that all prices share. Each takes them up only when it moves."""
    shared = changes.cumsum()[:, None] * rng.uniform(0.5, 1.2, levels.shape[1])
    return _held(levels + shared, _has_moved(levels))


def _has_moved(levels: Floats) -> Bools:
    return np.asarray(levels != lagged(levels, 1))


def _held(levels: Floats, is_repriced: Bools) -> Floats:
    """Each price stays where it is until it is repriced."""
    is_repriced = is_repriced | np.isnan(lagged(levels, 1))
    repriced_at = np.maximum.accumulate(np.arange(len(levels))[:, None] * is_repriced)
    return np.where(np.isnan(levels), np.nan, np.take_along_axis(levels, repriced_at, axis=0))
