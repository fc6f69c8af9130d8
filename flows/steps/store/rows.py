"""Tables of rows as one set of arrays for each series, and the periods' ends."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfingest.revisions import Values
from flows.steps.store.feeds import MONTHS

DAY = np.timedelta64(1, "D")
NOTHING = Values(np.array([], "M8[D]"), np.array([]), np.array([], "M8[us]"), np.array([], bool))


def split(rows: pd.DataFrame, key: str, known_at: str) -> Iterator[tuple[Any, Values]]:
    codes, labels = pd.factorize(rows[key])
    values = Values(
        rows["period"].to_numpy("M8[D]"),
        rows["value"].to_numpy(float),
        rows[known_at].to_numpy("M8[us]"),
        rows["is_provisional"].to_numpy(bool),
    )
    keys = (codes << 32) + values.period.view(np.int64)
    if not (keys[1:] > keys[:-1]).all():
        # A row without a release time sorts last among its period's vintages.
        has_vintages = not np.isnat(values.known_at).all()
        values = values.take(np.lexsort((values.known_at, keys)) if has_vintages else keys.argsort())
    ends = np.cumsum(np.bincount(codes, minlength=len(labels))).tolist()
    for label, start, end in zip(labels.tolist(), [0, *ends], ends, strict=False):
        yield label, values.take(slice(start, end))


def last_days(periods: NDArray[Any], frequency: str) -> NDArray[Any]:
    """The last day of each period, or of the month that a day's quote falls in."""
    return (periods.astype("M8[M]") + MONTHS[frequency]).astype("M8[D]") - DAY
