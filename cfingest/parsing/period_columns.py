"""A column of periods or release times, whose cells settle each other's day order, language and year."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise

from cfingest.parsing.cells import CellError, quote
from cfingest.parsing.eras import Era
from cfingest.parsing.periods import (
    Period,
    needs_era,
    parse_period,
    parse_serial,
    spell_unix_time,
    split_fiscal,
    year_first_month,
)
from cfingest.parsing.spellings import TIME_OF_DAY
from cfingest.parsing.year_parts import by_language

_UTC_EVENING = re.compile(r"[t ](1\d|2[0-3]):[03]0(?::00(?:\.0+)?)? ?(?:z|utc|\+00:?00)$", re.I)


def parse_periods(
    cells: Sequence[str],
    day_first: bool | None = None,
    era: Era | None = None,
    utc_offset: float | None = None,
    fiscal_year_start: int | None = None,
) -> list[Period | None]:
    """A column of periods, with None for other cells. Raises `CellError` where it could be read two ways."""
    cells = _spell_fiscal([spell_unix_time(cell) for cell in cells], fiscal_year_start)
    months = sorted({period[0] for period in map(year_first_month, cells) if period})
    if len(months) > 2 and all((later - earlier).days <= 31 for earlier, later in pairwise(months)):
        cells = [f"{period[0]:%Y-%m}" if (period := year_first_month(cell)) else cell for cell in cells]
    if day_first is None:
        day_first = _prove_day_first(cells, era)
    language = _prove_language(cells)
    periods = [parse_period(cell, day_first, era, language) or parse_serial(cell) for cell in cells]
    for index, (cell, period) in enumerate(zip(cells, periods, strict=True)):
        if period is None and era is None and needs_era(cell):
            raise CellError(index, f"{quote(cell)} counts its years from another era", "era")
    return _to_local_days(cells, periods, utc_offset)


def parse_moments(cells: Sequence[str], day_first: bool | None = None) -> list[datetime | None]:
    """A column of release times, in UTC without a zone. Blank cells are None; others raise `CellError`."""
    moments: list[datetime | None] = []
    days = parse_periods([TIME_OF_DAY.sub("", cell.lower()) for cell in cells], day_first)
    for index, (cell, period) in enumerate(zip(cells, days, strict=True)):
        try:
            if cell and not (period and period[1] == "day"):
                raise ValueError(cell)
            moments.append(_to_utc(period[0], cell) if period else None)
        except ValueError:
            raise CellError(index, f"{quote(cell)} is not a release date such as 2026-05-20") from None
    return moments


def _spell_fiscal(cells: list[str], start: int | None) -> list[str]:
    """Fiscal years, which begin in the month `start`, and their months and quarters, by the calendar."""
    found = {cell: split for cell in cells if (split := split_fiscal(cell))}
    # `2010-11` is November, unless every period is written so, or a month follows it.
    if len(found) < max(2, len(set(cells))):
        found = {cell: split for cell, split in found.items() if split[1] or not parse_period(cell)}
    months: dict[int, list[int]] = defaultdict(list)
    for year, part in found.values():
        months[year] += [part.first_month] if part and part.length == "month" else []
    orders = list(months.values())  # a whole year in its order shows where it begins
    start = start or next((m for m in range(2, 13) if [*range(m, 13), *range(1, m)] in orders), None)
    spelled = {}
    for cell, (year, part) in found.items():
        if not part:
            spelled[cell] = str(year)
        elif not start:
            problem = f"{quote(cell)} is part of a fiscal year"
            raise CellError(cells.index(cell), problem, "fiscal_year_start")
        elif part.length == "month":
            spelled[cell] = f"{year + (part.first_month < start)}-{part.first_month:02}"
        elif start % 3 == 1:  # `Q1` is counted from the start, and `Apr-Jun` names its months
            is_counted = not re.search(r"[^\W\d] ?[-–] ?[^\W\d]", cell)
            month = (part.first_month - 1 + (start - 1) * is_counted) % 12 + 1
            spelled[cell] = f"{year + (month < start)}-Q{month // 3 + 1}"
    return [spelled.get(cell, cell) for cell in cells]


def _prove_language(cells: Sequence[str]) -> str | None:
    """The one that explains the most names of months."""
    names = {name for cell in cells for name in re.findall(r"[^\W\d_]{3,}|\b[IVX]{1,2}\b", cell)}
    votes = Counter(language for name in sorted(names) for language in by_language(name.lower()))
    return max(votes, key=lambda language: (votes[language], language == "en"), default=None)


def _to_local_days(
    cells: Sequence[str], periods: list[Period | None], utc_offset: float | None
) -> list[Period | None]:
    """Midnight on the 1st in Asia is saved as the evening before in UTC, which lies in another month."""
    if utc_offset is not None:
        shift = timedelta(hours=utc_offset)
        return [
            ((_to_utc(period[0], cell) + shift).date(), "day")
            if period and re.search(r":\d\d(\.\d+)? ?(z|utc|\+00:?00)$", cell, re.I)
            else period
            for cell, period in zip(cells, periods, strict=True)
        ]
    if cells and all(
        period and _UTC_EVENING.search(cell) and (period[0] + timedelta(days=1)).day == 1
        for cell, period in zip(cells, periods, strict=True)
    ):
        problem = "could be the end of its month or, where the publisher is, the start of the next"
        raise CellError(0, f"{quote(cells[0])} {problem}", "utc_offset")
    return periods


def _prove_day_first(cells: Sequence[str], era: Era | None) -> bool | None:
    unclear, proofs = [], set()
    for index, cell in enumerate(cells):
        if not re.match(r"\W*\d\d?[-/.] ?\d\d?[-/.]", cell):
            continue
        as_day, as_month = parse_period(cell, True, era), parse_period(cell, False, era)
        if bool(as_day) != bool(as_month):
            proofs.add(bool(as_day))
        elif as_day and as_month:
            unclear.append((index, as_day[0], parse_period(cell, None, era) is None))
    if len(proofs) == 1:
        return proofs.pop()
    doubtful = [index for index, _, is_doubtful in unclear if is_doubtful]
    if not doubtful:
        return None
    # Over several years, a number that is always 1 is the day: nobody records only early January.
    if not proofs and len({day.year for _, day, _ in unclear}) > 1:
        days, months = {day.day for _, day, _ in unclear}, {day.month for _, day, _ in unclear}
        if {1} in (days, months) and len(days | months) > 2:
            return days == {1}
    problem = f"{quote(cells[doubtful[0]])} could be day-first or month-first"
    if proofs:
        raise CellError(doubtful[0], f"{problem}; the column has dates in both orders, so correct them")
    raise CellError(doubtful[0], problem, "day_first")


def _to_utc(day: date, cell: str) -> datetime:
    """A day at the time that its cell gives, without a zone."""
    from dateutil.parser import parse

    clock = TIME_OF_DAY.search(cell.lower())
    moment = parse(f"{day} {clock[1].upper() if clock else ''}")
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
