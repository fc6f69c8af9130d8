"""What a snapshot knows about the series that bills follow."""

from collections.abc import Iterable
from itertools import groupby, pairwise

import numpy as np
import pyarrow as pa

from cfmodels.costing.clauses import Releases
from cfmodels.costing.prices import Ints, Prices
from cfmodels.series import month_of
from flows.pricing.catalog import Catalog
from warehouse.basket import (
    IndexValue,
    index_values,
    joint_paths,
    monthly_values,
    published_run,
    published_series,
    rescalings,
)
from warehouse.queries import Database

# The columns of `monthly_values` that are reasons for doubt. Each is a bit of `Prices.doubts`, in this order.
DOUBTS = {
    "is_imputed": "imputed values",
    "is_provisional": "provisional values",
    "is_stale": "stale series",
    "is_fallback": "fallback forecasts",
    "has_no_skill": "forecasts with no skill over the last price",
    "is_untested": "untested horizons",
    "is_carried": "values carried by an index",
}


class PriceBook:
    """An open snapshot. Each series is read once, however many bills follow it."""

    def __init__(self, db: Database) -> None:
        self.db, self.run, self.catalog = db, published_run(db), Catalog(published_series(db))
        self.today, self.now = np.datetime64(self.run["as_of"], "D"), month_of(self.run["as_of"])
        self._prices: dict[str, Prices] = {}
        self._versions: dict[str, dict[int, IndexValue]] = {}
        self._releases: dict[str, Releases] = {}

    def market(self, names: Iterable[str]) -> dict[str, Prices]:
        names = list(dict.fromkeys(names))
        if new := [name for name in names if name not in self._prices]:
            loaded = _load_prices(self.db, new)
            ties = {name: self.catalog.followed(name) for name in new}
            self._prices |= {name: loaded[name] for name in new if not ties[name]}
            indexes = self.market(index for pairs in ties.values() for index, _ in pairs)
            for name in filter(ties.get, new):
                self._prices[name] = loaded[name].carried_back(
                    [(indexes[index], share) for index, share in ties[name]],
                    1 << list(DOUBTS).index("is_carried"),
                )
        return {name: self._prices[name] for name in names}

    def versions(self, names: Iterable[str]) -> dict[str, dict[int, IndexValue]]:
        """By series and month, with every version carried to today's base."""
        names = list(dict.fromkeys(names))
        if new := [name for name in names if name not in self._versions]:
            self._versions |= {name: {} for name in new} | _load_versions(self.db, new)
        return {name: self._versions[name] for name in names}

    def releases(self, names: Iterable[str]) -> dict[str, Releases]:
        """These series' releases are among those returned."""
        for name, versions in self.versions({*names} - self._releases.keys()).items():
            rows = [row for row in versions.values() if row.versions and row.value]
            self._releases[name] = Releases(
                np.array([row.month for row in rows], np.int64),
                np.array([row.moments[0] for row in rows], "datetime64[D]"),
                np.array([row.first_value for row in rows], float) / [row.value for row in rows],
                self.today,
            )
        return self._releases


def _load_prices(db: Database, names: list[str]) -> dict[str, Prices]:
    wanted = pa.table({"series": names, "position": np.arange(len(names))})
    table, paths = monthly_values(db, wanted=wanted), joint_paths(db, wanted=wanted)
    months, actuals, periods = (table[column].to_numpy() for column in ("month", "actual", "period"))
    doubts = np.column_stack([table[column].to_numpy() for column in DOUBTS]) @ (1 << np.arange(len(DOUBTS)))
    futures = paths["futures"].combine_chunks()
    values, offsets = futures.values.to_numpy(), futures.offsets.to_numpy()
    market = {}
    for name, known, ahead in zip(names, _parts(table, len(names)), _parts(paths, len(names)), strict=True):
        count = ahead.stop - ahead.start
        block = values[offsets[ahead.start] : offsets[ahead.stop]] if count else np.empty(0)
        block = block.reshape(count, -1 if count else 0)
        market[name] = _bridged(Prices(months[known], actuals[known], block, periods[known], doubts[known]))
    return market


def _bridged(prices: Prices) -> Prices:
    """A gap that is too long for `history` to fill is priced on a straight line, and counts as imputed."""
    is_actual = prices.periods < 0
    known = prices.months[is_actual]
    if not len(known) or len(known) == known[-1] - known[0] + 1:
        return prices
    gap = np.setdiff1d(np.arange(known[0], known[-1]), prices.months)
    places = np.searchsorted(prices.months, gap)
    return Prices(
        np.insert(prices.months, places, gap),
        np.insert(prices.actuals, places, np.interp(gap, known, prices.actuals[is_actual])),
        prices.futures,
        np.insert(prices.periods, places, -1),
        np.insert(prices.doubts, places, 1 << list(DOUBTS).index("is_imputed")),
    )


def _parts(table: pa.Table, count: int) -> list[slice]:
    edges: Ints = np.searchsorted(table["position"].to_numpy(), np.arange(count + 1))
    return [slice(first, stop) for first, stop in pairwise(edges.tolist())]


def _load_versions(db: Database, names: list[str]) -> dict[str, dict[int, IndexValue]]:
    every_factor, found = rescalings(db), {}
    for name, rows in groupby(index_values(db, wanted=pa.table({"series": names})), lambda row: row.series):
        factors = [(factor, moment) for series, factor, moment in every_factor if series == name]
        found[name] = {row.month: row for row in rows}
        for row in found[name].values() if factors else ():
            for version, published in zip(row.versions, row.moments, strict=True):
                # A value may be out on the new base before the rebase is recorded, so take the nearest scale.
                later = [factor for factor, moment in reversed(factors) if moment >= published]
                scaled = version[0] * np.cumprod([1.0, *later])
                version[0] = float(scaled[np.abs(scaled - row.value).argmin()])
    return found
