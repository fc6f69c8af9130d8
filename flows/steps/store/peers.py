"""What a material's other suppliers charge, which shows a slip where a supplier's own few prices cannot."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, cached_property

import numpy as np

from cfingest.outliers import find_slips
from cfingest.revisions import Bools, Floats, Values, is_same
from flows.steps.store.feeds import RETIRED, Feeds, measure_of
from flows.steps.store.record import Record
from warehouse.sources import Feed


class Peers:
    """All suppliers' prices of one material in one measure, as they would stand after a load."""

    def __init__(self, rows: Mapping[int, Values], stored: Mapping[int, Values]) -> None:
        self._rows, self._stored = rows, stored

    def slips(self, feed: Feed) -> dict[np.datetime64, float]:
        """The periods in which a supplier is far off the material's level, each with that level."""
        return self._slips.get(feed.feed_id, {})

    def favour(self, feed: Feed, new: Floats, old: Floats) -> bool:
        """Whether a supplier's `new` prices are much nearer to the others' than the `old` are."""
        others = np.concatenate([rows.value for own, rows in self._rows.items() if own != feed.feed_id])
        if not (others > 0).any() or min(new.min(), old.min()) <= 0:
            return False
        now, before = np.abs(np.log(np.array([new, old]) / np.median(others[others > 0]))).sum(axis=1)
        return bool(now < before / 2)

    @cached_property
    def _slips(self) -> dict[int, dict[np.datetime64, float]]:
        owners = np.repeat(list(self._rows), [len(rows.value) for rows in self._rows.values()])
        periods = np.concatenate([rows.period for rows in self._rows.values()])
        values = np.concatenate([rows.value for rows in self._rows.values()])
        is_settled: Bools = np.concatenate(
            [is_same(rows.value, self._stored[own].at(rows.period)) for own, rows in self._rows.items()]
        )
        order = np.argsort(periods, kind="stable")
        found: dict[int, dict[np.datetime64, float]] = defaultdict(dict)
        for position, level in find_slips(values[order], is_settled[order], is_price=True).items():
            found[int(owners[order[position]])][periods[order[position]]] = level
        return found


def find_peers(
    feeds: Feeds, read: Mapping[int, Values], record_of: Callable[[str], Record]
) -> dict[int, Peers]:
    """For each feed that was `read` and has any. Purchases that name no supplier bear the material's name."""
    prices = [feed for feed in feeds.by_id.values() if feed.role == "price" and feed.priority != RETIRED]
    wanted = {(feed.material, feed.source) for feed in prices if feed.material and feed.feed_id in read}
    materials, record_of = {material for material, _ in wanted}, cache(record_of)
    groups: dict[str, list[list[Feed]]] = defaultdict(list)
    for feed in prices:
        if feed.material in materials or (feed.label, feed.source) in wanted:
            own = groups[feed.material or feed.label]
            if alike := next((g for g in own if not measure_of(g[0]).change_to(measure_of(feed))), None):
                alike.append(feed)
            else:
                own.append([feed])
    found: dict[int, Peers] = {}
    for group in (group for own in groups.values() for group in own if len(group) > 1):
        stored = {feed.feed_id: record_of(feed.source).stored[feed.feed_id] for feed in group}
        rows = {own: old.overlay(read.get(own, old)) for own, old in stored.items()}
        if len(rows := {own: values for own, values in rows.items() if len(values.value)}) > 1:
            found |= dict.fromkeys(rows, Peers(rows, stored))
    return found
