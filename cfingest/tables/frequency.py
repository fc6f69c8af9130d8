"""How often a series is observed, from the periods that its cells spell."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from cfingest.batch import Frequency

Days = NDArray[np.datetime64]
MONTHS_IN: dict[Frequency, int] = {"day": 0, "month": 1, "quarter": 3, "year": 12}


class Span(IntEnum):
    """What a period's spelling covers."""

    STATED_DAY = 0  # a ten-day period or a bulletin's date, which never stands for its month
    DAY = 1
    MONTH = 2
    QUARTER = 3
    YEAR = 4


def recognise(days: Days, finest: Span, table: Frequency | None = None) -> Frequency:
    """`days` are sorted and distinct. A series with too few to tell takes the frequency of its `table`."""
    if finest == Span.STATED_DAY:
        return "day"
    if finest >= Span.QUARTER:
        return "quarter" if finest == Span.QUARTER else "year"
    if finest == Span.DAY and table and len(days) < 4:
        return table
    months = days.astype("datetime64[M]")
    steps = np.diff(months.astype(np.int64))
    if finest == Span.MONTH:
        if len(days) < 8:
            return "month"
    elif not steps.all() or not _keep_their_place(days, months):
        return "day"
    if len(steps) >= 1 and not (steps % 12).any():
        return "year"
    return "quarter" if len(steps) >= 2 and not (steps % 3).any() else "month"


def _keep_their_place(days: Days, months: Days) -> bool:
    """Whether dates fall at the same point of each month, give or take a weekend and a holiday."""
    from_start = (days - months).astype(np.int64)
    to_end = (months + 1 - days).astype(np.int64) - 1
    if len(days) == 1:
        return from_start[0] == 0 or to_end[0] == 0
    return min(np.ptp(from_start), np.ptp(to_end)) <= 4


def first_days(days: Days, frequency: Frequency) -> Days:
    if frequency == "day":
        return days
    months = days.astype("datetime64[M]").astype(np.int64)
    return (months - months % MONTHS_IN[frequency]).astype("datetime64[M]").astype("datetime64[D]")
