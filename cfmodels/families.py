"""Prices that move as one: the sizes of one rebar, the grades of one concrete, a price with and without tax.

A family is forecast once, as its leader, which is the member with the longest history. Prices are compared
only within blocks of likely relatives, so the work grows in step with their number.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.following.forecasts import own_random
from cfmodels.forecaster import Forecast
from cfmodels.paths import SAME, laid_on
from cfmodels.peers import log_changes, pairwise_correlations
from cfmodels.series import Floats, Series

Ints = NDArray[np.intp]


class Bar(NamedTuple):
    """What two prices must show, over the periods that both have."""

    correlation: float  # of their changes, also without the largest
    changes: int
    moves: int  # changes that are not zero


STRANGERS = Bar(0.97, 8, 5)
RELATIVES = Bar(0.85, 3, 2)  # the catalogue lists them as one material, under one code or in one category
LARGEST_SCALE = 1.5  # of one member's moves to another's
SAME_SCALE = 0.03  # so that rounding cannot part a price with tax from the same without
BLOCK = 256
SHUFFLES, HASH_BITS, HASH_CHANGES = 6, 16, 12
TRIED = 3  # possible leaders for each price in a block


class Member(NamedTuple):
    family: str
    leader: str
    scale: float  # the size of its moves, to the leader's
    correlation: float


def find_families(prices: Sequence[Series]) -> dict[str, Member]:
    """Every member of a family, leaders included. Members have the same frequency and last period."""
    calendars = defaultdict(list)
    for series in sorted(prices, key=lambda s: (-np.count_nonzero(~np.isnan(s.actuals)), s.name)):
        calendars[series.step, series.end].append(series)
    found = [family for peers in calendars.values() if len(peers) > 1 for family in _families(peers)]
    labels = [_label([series for series, _, _ in family]) for family in found]
    uses = Counter([*labels, *(series.name for series in prices)])
    return {
        series.name: Member(label if uses[label] == 1 else family[0][0].name, family[0][0].name, *figures)
        for family, label in zip(found, labels, strict=True)
        for series, *figures in family
    }


def shared(forecast: Forecast, member: Member, leader: Series, own: Series) -> Forecast:
    """The leader's forecast, from the member's last price."""
    quantiles = own.values[-1] * (forecast.quantiles / leader.values[-1]) ** member.scale
    reasons = {reason: member.scale * change for reason, change in forecast.reasons.items()}
    return replace(forecast, quantiles=quantiles, reasons=reasons, details=())


def futures(member: Member, own: Series, published: Forecast, leaders: Floats) -> Floats:
    """(path, period) prices: the leader's, and a walk of its own as far as the two have differed."""
    levels = np.log(leaders.T)
    if member.correlation >= SAME:
        return laid_on(published.quantiles, levels)
    walk = own_random(own.name, own.end).standard_normal(levels.shape).cumsum(axis=0)
    apart = np.sqrt(1 / member.correlation**2 - 1) * levels.std(axis=1) / np.sqrt(np.arange(len(levels)) + 1)
    return laid_on(published.quantiles, levels + apart[:, None] * walk)


def _families(peers: list[Series]) -> Iterator[list[tuple[Series, float, float]]]:
    """`peers` are sorted by their claim to lead. Each family starts with its leader."""
    changes, kinds = log_changes(peers), _kinds(peers)
    leaders = np.arange(len(peers))

    def compare(
        own: int | np.intp, leader: int | np.intp, bar: Bar | None = None
    ) -> tuple[float, float] | None:
        bar = bar or (RELATIVES if (kinds[own] == kinds[leader]).any() else STRANGERS)
        return _likeness(changes[own], changes[leader], bar)

    for order in _orders(peers, changes):
        free = order[leaders[order] == order]
        for block in (np.sort(free[start : start + BLOCK]) for start in range(0, len(free), BLOCK)):
            is_related = (kinds[block, None] == kinds[block]).any(axis=-1)
            found = np.tril(pairwise_correlations(changes[block], changes[block], RELATIVES.changes), -1)
            found[found < np.where(is_related, RELATIVES.correlation, STRANGERS.correlation)] = 0
            for row in np.flatnonzero(found.any(axis=1)):
                closest = np.argsort(-found[row].round(3), kind="stable")[:TRIED]
                for column in closest[found[row, closest] > 0]:
                    if compare(block[row], block[column]):
                        leaders[block[row]], found[:, row] = block[column], 0
                        break
        leaders = leaders[leaders]
        if len(free) <= BLOCK:
            break
    members = defaultdict(list)
    for own in np.flatnonzero(leaders != np.arange(len(peers))):
        if figures := compare(own, leaders[own], RELATIVES):  # its first leader may have joined another
            members[leaders[own]].append((peers[own], *figures))
    return ([(peers[leader], 1.0, 1.0), *others] for leader, others in members.items())


def _orders(peers: list[Series], changes: Floats) -> Iterator[Ints]:
    """Orders that put relatives side by side: the catalogue's, then by hashes of recent changes."""
    yield np.array(sorted(range(len(peers)), key=lambda k: (peers[k].kinds, peers[k].name)))
    recent = np.nan_to_num(changes[:, -HASH_CHANGES:])
    recent -= recent.mean(axis=1, keepdims=True)
    for seed in range(SHUFFLES):
        yield np.lexsort(
            np.random.default_rng(seed).standard_normal((HASH_BITS, HASH_CHANGES)) @ recent.T > 0
        )


def _kinds(peers: list[Series]) -> Ints:
    """(series, kind) numbers, equal where the catalogue says the same of two series."""
    numbers: dict[str | int, int] = {}
    return np.array(
        [[numbers.setdefault(kind or k, len(numbers)) for kind in own.kinds] for k, own in enumerate(peers)]
    )


def _likeness(own: Floats, leader: Floats, bar: Bar) -> tuple[float, float] | None:
    """The scale and the correlation, if the two move as one. One jump that both made proves nothing."""
    is_known = np.isfinite(own + leader)
    own, leader = own[is_known], leader[is_known]
    if len(own) < bar.changes or np.count_nonzero(own * leader) < bar.moves:
        return None
    products = np.array([own * leader, own**2, leader**2])
    whole = products.sum(axis=1)
    correlations = [
        both / np.sqrt(a * b) for both, a, b in (whole, whole - products[:, products[0].argmax()])
    ]
    scale = float(np.sqrt(whole[1] / whole[2]))
    scale = 1.0 if abs(scale - 1) < SAME_SCALE else scale
    is_alike = min(correlations) >= bar.correlation and 1 / LARGEST_SCALE <= scale <= LARGEST_SCALE
    return (scale, min(float(correlations[0]), 1.0)) if is_alike else None


def _label(family: list[Series]) -> str:
    """The material or the category that most members have, or else the leader's name."""
    for field in ("material", "category"):
        ((label, count),) = Counter(getattr(series.kinds, field) for series in family).most_common(1)
        if label and 2 * count > len(family):
            return label
    return family[0].name
