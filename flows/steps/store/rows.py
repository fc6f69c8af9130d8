"""Tables of rows as one set of arrays for each series, and the periods' ends."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfingest.revisions import Bools, Values
from flows.steps.store.feeds import MONTHS
from warehouse.sources import Feed

DAY = np.timedelta64(1, "D")
NOTHING = Values(*(np.array([], kind) for kind in ("M8[D]", float, "M8[us]", bool, float, bool)))


def split(rows: pd.DataFrame, key: str, known_at: str) -> Iterator[tuple[Any, Values]]:
    codes, labels = pd.factorize(rows[key])
    values = Values(
        rows["period"].to_numpy("M8[D]"),
        rows["value"].to_numpy(float),
        rows[known_at].to_numpy("M8[us]"),
        rows["is_provisional"].to_numpy(bool),
        rows["quantity"].astype(float).fillna(0).to_numpy() if "quantity" in rows else np.zeros(len(rows)),
        rows["is_rescaled"].to_numpy(bool) if "is_rescaled" in rows else np.zeros(len(rows), bool),
    )
    keys = (codes << 32) + values.period.view(np.int64)
    if not (keys[1:] > keys[:-1]).all():
        # A row without a release time sorts last among its period's vintages.
        has_vintages = not np.isnat(values.known_at).all()
        values = values.take(np.lexsort((values.known_at, keys)) if has_vintages else keys.argsort())
    ends = np.cumsum(np.bincount(codes, minlength=len(labels))).tolist()
    for label, start, end in zip(labels.tolist(), [0, *ends], ends, strict=False):
        yield label, values.take(slice(start, end))


class Clock:
    """Tells which rows are early at a moment."""

    def __init__(self, moment: datetime, *, is_replay: bool) -> None:
        self._is_replay = is_replay
        # Live, a day's leeway is for time zones east of UTC.
        self.first_early = np.datetime64(moment, "D") + DAY * (1 if is_replay else 2)
        self._surely_over = self.first_early - 367 * DAY

    def find_early(self, feed: Feed, rows: Values) -> Bools:
        """The rows that are not out yet, or whose period is not over."""
        is_early: Bools = rows.known_at >= self.first_early
        if rows.period[-1] <= self._surely_over:
            return is_early
        due = _last_days(rows.period, feed.frequency)
        if feed.frequency == "day":
            # As in a live run, the day's own quote is stored, unless its source is known to be slower.
            due = rows.period + DAY * (feed.lag_days if self._is_replay and feed.lag_days > 1 else 0)
            due = np.where(np.isnat(rows.known_at), due, rows.period)
        elif feed.frequency == "month" and not self._is_replay:
            due = rows.period  # bulletins give a month's price during that month
        return is_early | (due >= self.first_early)


def _last_days(periods: NDArray[Any], frequency: str) -> NDArray[Any]:
    return (periods.astype("M8[M]") + MONTHS[frequency]).astype("M8[D]") - DAY
