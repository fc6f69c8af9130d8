"""How often a series is observed, from the periods that its cells spell."""

from enum import IntEnum
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cfingest.batch import MONTHS_IN, Frequency

Days = NDArray[np.datetime64]


class Span(IntEnum):
    """What a period's spelling covers."""

    STATED_DAY = 0  # a ten-day period, a bulletin's date or a purchase's, which never stands for its month
    DAY = 1
    STATED_MONTH = 2  # a purchase's, which never stands for its quarter
    MONTH = 3
    QUARTER = 4
    YEAR = 5


def as_purchases(days: Days, spans: NDArray[np.int8]) -> NDArray[np.int8]:
    """Purchases keep their days, unless all fall on the first or the last of a month, as in monthly lists."""
    months = days.astype("datetime64[M]")
    is_monthly = (days == months).all() or ((days + 1).astype("datetime64[M]") != months).all()
    own = Span.STATED_MONTH if is_monthly else Span.STATED_DAY
    return np.select([spans == Span.DAY, spans == Span.MONTH], [own, Span.STATED_MONTH], spans).astype(
        np.int8
    )


def settle_periods(
    days: Days,
    spans: NDArray[np.int8],
    date: NDArray[np.int64],
    series: NDArray[np.int64],
    count: int,
    declared: Frequency | None,
) -> tuple[Days, list[Frequency], NDArray[np.bool_]]:
    """Each cell's period, each series' frequency, and the cells that are not sums or means of shorter ones.

    `date` is each cell's position in `days` and `spans`, and `series` its position among `count` series.
    """
    lengths = np.maximum(spans, int(Span.MONTH))  # months and dates mix where a spreadsheet reformatted some
    finest = np.full(count, spans.min())
    is_kept = np.ones(len(date), bool)
    if declared:
        length = max(Span[declared.upper()], Span.MONTH)
        is_kept = (lengths == length if length in lengths else lengths < length)[date]
    elif np.ptp(spans):
        finest[:] = Span.YEAR
        np.minimum.at(finest, series, spans[date])
        is_kept = lengths[date] == np.maximum(finest, int(Span.MONTH))[series]

    frequencies = (
        [declared] * count if declared else _recognise_each(days, spans, date, series, finest, is_kept)
    )
    used = list(dict.fromkeys(frequencies))
    starts = np.array([_first_days(days, frequency) for frequency in used]).astype("datetime64[us]")
    if len(used) == 1:
        return starts[0][date], frequencies, is_kept
    return starts[np.array(list(map(used.index, frequencies)))[series], date], frequencies, is_kept


def _recognise_each(
    days: Days,
    spans: NDArray[np.int8],
    date: NDArray[np.int64],
    series: NDArray[np.int64],
    finest: NDArray[np.int8],
    is_kept: NDArray[np.bool_],
) -> list[Frequency]:
    dated = np.unique(days[spans == Span.DAY])
    table = _recognise(dated, Span.DAY) if len(dated) else None
    # With series and day in one number, a single sort lists the days of every series.
    calendar, ranks = np.unique(days, return_inverse=True)
    keys = (series << 20) + ranks[date]
    keys = keys if is_kept.all() else keys[is_kept]
    keys.sort()
    bounds = np.searchsorted(keys, np.arange(len(finest) + 1) << 20).tolist()
    keys &= (1 << 20) - 1
    known: dict[tuple[bytes, int], Frequency] = {}  # most series of a table share their days
    frequencies = []
    for span, (start, stop) in zip(finest.tolist(), pairwise(bounds), strict=True):
        if (key := (keys[start:stop].tobytes(), span)) not in known:
            own = calendar[np.unique(keys[start:stop])]
            known[key] = _recognise(own, Span(span), table) if len(own) else "month"
        frequencies.append(known[key])
    return frequencies


def _recognise(days: Days, finest: Span, table: Frequency | None = None) -> Frequency:
    """`days` are sorted and distinct. A series with too few to tell takes the frequency of its `table`."""
    if finest == Span.STATED_DAY:
        return "day"
    if finest == Span.STATED_MONTH:
        return "month"
    if finest >= Span.QUARTER:
        return "quarter" if finest == Span.QUARTER else "year"
    if finest == Span.DAY and table and len(days) < (12 if table == "day" else 4):
        return table
    months = days.astype("datetime64[M]")
    steps = np.diff(months).astype(np.int64)
    if finest == Span.MONTH:
        if len(days) < 8:
            return "month"
    elif not steps.all() or not _keep_their_place(days, months):
        return "day"
    if len(steps) < (1 if str(days[0]).endswith(("-01-01", "-12-31")) and steps.sum() == 12 else 2):
        return "month"
    is_at_edge = (days == months).all() or ((days + 3).astype("datetime64[M]") != months).all()
    if not (steps % 3).any() and ((not is_at_edge and len(days) < 8) or np.median(steps) not in (3, 12)):
        return "month" if is_at_edge or finest == Span.MONTH else "day"  # a few quotes that happen to fall so
    return "month" if (steps % 3).any() else "quarter" if (steps % 12).any() else "year"


def _keep_their_place(days: Days, months: Days) -> bool:
    """Whether dates fall at the same point of each month, give or take a weekend and a holiday."""
    from_start = (days - months).astype(np.int64)
    to_end = (months + 1 - days).astype(np.int64) - 1
    if len(days) == 1:
        return from_start[0] == 0 or to_end[0] == 0
    return bool(min(np.ptp(from_start), np.ptp(to_end)) <= 4)


def _first_days(days: Days, frequency: Frequency) -> Days:
    if frequency == "day":
        return days
    months = days.astype("datetime64[M]").astype(np.int64)
    return (months - months % MONTHS_IN[frequency]).astype("datetime64[M]").astype("datetime64[D]")
