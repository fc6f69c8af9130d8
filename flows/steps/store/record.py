"""What the warehouse has from one source, for a new read to be compared with."""

from collections import defaultdict
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfingest.parsing.units import Measure
from cfingest.revisions import Values, is_same
from flows.steps.store.rows import NOTHING, split
from warehouse.observations import (
    earlier_versions,
    held_of_source,
    stored_versions,
    unit_conversions,
    vanished_of_source,
)
from warehouse.queries import Database


class Record:
    """Each mapping is by feed, and has an empty entry for a feed that it does not know."""

    def __init__(self, db: Database, source: str) -> None:
        self._db, self._source = db, source
        versions = stored_versions(db, source=source)
        feed_ids, periods = versions["feed_id"], versions["period"]
        self._table = versions[(feed_ids != feed_ids.shift(-1)) | (periods != periods.shift(-1))]
        self.stored = defaultdict(lambda: NOTHING, split(self._table, "feed_id", "available_at"))

        held = held_of_source(db, source=source)
        self.held = defaultdict(lambda: NOTHING, split(held, "feed_id", "known_at"))
        self.is_empty = self._table.empty and held.empty
        texts = held[["scope", "unit", "tax_basis"]].astype("str").fillna("").to_numpy()
        groups: dict[Any, Any] = held.groupby("feed_id").indices
        self.scopes = {feed_id: texts[rows, 0] for feed_id, rows in groups.items()}  # "" if a row has none
        self.held_measures = defaultdict(
            set, {feed_id: set(map(Measure._make, texts[rows, 1:])) for feed_id, rows in groups.items()}
        )
        self.rescaling_rows = held[held["factor"].notna()]["feed_id"].value_counts().to_dict()

        self.vanished = defaultdict(
            lambda: NOTHING.period,
            {feed_id: np.array(days, "M8[D]") for feed_id, days in vanished_of_source(db, source=source)},
        )
        self.conversions: dict[int, dict[Measure, float]] = defaultdict(dict)  # from each former measure
        for feed_id, unit, tax_basis, factor in unit_conversions(db, source=source):
            self.conversions[feed_id][Measure(unit, tax_basis)] = factor

    def has_had(self, feed_id: int, rows: Values) -> bool:
        """Whether changed values go back to what stood before. The oldest have had most time to be right."""
        oldest = zip(rows.period[:5].tolist(), rows.value[:5].tolist(), strict=True)
        return bool(np.mean([(feed_id, period, value) in self._earlier for period, value in oldest]) > 0.5)

    def find_owner(self, rows: Values) -> int | None:
        """The feed under which most of these values are stored."""
        if len(np.unique(rows.value)) < 3:
            return None
        values, periods, feed_ids = self._by_value
        middle = len(rows.value) // 2
        equal = slice(*(np.searchsorted(values, rows.value[middle], side) for side in ("left", "right")))
        for feed_id in feed_ids[equal][periods[equal] == rows.period[middle]][:20].tolist():
            if is_same(rows.value, self.stored[feed_id].at(rows.period)).mean() > 0.5:
                return int(feed_id)
        return None

    @cached_property
    def _earlier(self) -> set[tuple[int, date, float]]:
        return set(earlier_versions(self._db, source=self._source))

    @cached_property
    def _by_value(self) -> tuple[NDArray[Any], ...]:
        table = self._table.sort_values("value")
        return table["value"].to_numpy(), table["period"].to_numpy("M8[D]"), table["feed_id"].to_numpy()
