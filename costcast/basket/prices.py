"""What a snapshot knows about a bill's series."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from cfingest.parsing.cells import fold
from cfingest.parsing.numbers import is_missing
from cfmodels.costing.escalation import Ints, Track
from cfmodels.series import first_day
from cfreport.wording import listing, unknown
from flows.project.errors import UsageError
from warehouse.basket import PricedSeries, joint_paths, monthly_values, published_series
from warehouse.queries import Database

# The columns of `basket.months` that are reasons for doubt. Each is a bit of `Track.doubts`, in this order.
DOUBTS = {
    "is_imputed": "imputed values",
    "is_provisional": "provisional values",
    "is_stale": "stale series",
    "is_fallback": "fallback forecasts",
    "has_no_skill": "forecasts with no skill over the last price",
    "is_untested": "untested horizons",
}


class Catalog:
    """The published series, found by name or title, whatever the case and blanks."""

    def __init__(self, db: Database) -> None:
        self.series: dict[str, PricedSeries] = {one["series"]: one for one in published_series(db)}
        self._spellings: dict[str, set[str]] = defaultdict(set)

    def find(self, text: str) -> str:
        """The series' name, or "" for a cell such as `n/a`."""
        if text in self.series:
            return text
        if not self._spellings:
            for name, one in self.series.items():
                for spelling in (name, one["title"]):
                    self._spellings[_key(spelling)].add(name)
        matches = sorted(self._spellings.get(_key(text), ()))
        if len(matches) > 1:
            raise UsageError(f"'{text}' could be {' or '.join(matches)}. Write one of these names.")
        if not matches and not is_missing(text):
            if kinds := [name for name in self.series if _key(name.partition(" | ")[0]) == _key(text)]:
                raise UsageError(
                    f"'{text}' has a series for each supplier or specification: {listing(kinds, 6)}. "
                    "Name one, or join them with `key_columns` in costcast.toml."
                )
            raise UsageError(unknown("series", text, self.series))
        return matches[0] if matches else ""


def _key(name: str) -> str:
    return fold(name.replace("_", " "))


def load_tracks(db: Database, names: Sequence[str], last: int) -> dict[str, Track]:
    """Paths are read up to the month `last`."""
    if not names:
        return {}
    wanted = pa.table({"series": names, "position": np.arange(len(names))})
    table, paths = monthly_values(db, wanted=wanted), joint_paths(db, wanted=wanted, last=first_day(last))
    months, actuals, periods = (table[column].to_numpy() for column in ("month", "actual", "period"))
    doubts = np.column_stack([table[column].to_numpy() for column in DOUBTS]) @ (1 << np.arange(len(DOUBTS)))
    futures = paths["futures"].combine_chunks()
    values, offsets = futures.values.to_numpy(), futures.offsets.to_numpy()
    tracks = {}
    for name, known, ahead in zip(names, _parts(table, len(names)), _parts(paths, len(names)), strict=True):
        count = ahead.stop - ahead.start
        block = values[offsets[ahead.start] : offsets[ahead.stop]] if count else np.empty(0)
        block = block.reshape(count, -1 if count else 0)
        tracks[name] = Track(months[known], actuals[known], block, periods[known], doubts[known])
    return tracks


def _parts(table: pa.Table, count: int) -> list[slice]:
    edges: Ints = np.searchsorted(table["position"].to_numpy(), np.arange(count + 1))
    return [slice(first, stop) for first, stop in pairwise(edges.tolist())]
