"""Periods as tables and titles spell them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from itertools import pairwise

from cfingest.batch import Frequency
from cfingest.parsing.cells import FIGURES, LONGEST_VALUE, CellError, quote, strip_marks
from cfingest.parsing.eras import Era, likely_era, to_common_era
from cfingest.parsing.languages import YearPart, full_month_names, name_key, year_parts

Period = tuple[date, Frequency]

_ORDINALS = {
    word: number
    for words in ("1 2 3 4", "一 二 三 四", "i ii iii iv", "first second third fourth")
    for number, word in enumerate(words.split(), 1)
}
ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_TEN_DAYS = {"上": 1, "中": 11, "下": 21}
_EXCEL_EPOCH = date(1899, 12, 30)
_TITLE_LANGUAGES = {"en", "de", "fr", "es", "it", "nl", "pt"}  # elsewhere a short name may be any word

# In the spellings below, capitals stand for these parts, and `_` for an optional separator.
_PARTS = {
    "Y": r"(?P<year>(?:1[89]|2[01])\d\d)",
    "Z": r"(?P<year>(?:1[89]|2[01])\d\d|\d\d)",
    "M": r"(?P<month>\d\d?)",
    "N": r"(?P<name>[^\x00-`{-\x7f]{2,}\.?)",  # one word of any script
    "W": r"(?P<name>\D{2,})",  # any words
    "X": r"(?P<name>.+?)",  # any name of a month or a quarter, which may hold a digit
    "D": r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?",
    "Q": r"(?P<quarter>[1-4一二三四]|first|second|third|fourth)",
    "A": r"(?: ?[年년])",
    "_": r"[-/._,: ]{0,3}",
    "S": r"[-/._ ] ?",
}


def _compile(*spellings: str, around: str = "{}") -> list[re.Pattern[str]]:
    expanded = (re.sub("[YZMNWXDQAS_]", lambda part: _PARTS[part[0]], spelling) for spelling in spellings)
    return [re.compile(around.format(spelling)) for spelling in expanded]


# The most specific first. Titles are searched for these; a cell may also use the terser ones below.
_SPELLINGS = (
    r"YA ?M ?月份? ?(?P<third>[上中下])旬",
    r"YA ?M ?[月월] ?D ?[日号일]",
    r"YSMSD\.?",
    r"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?Y",
    r"D(?: de |_)N(?: de |_)Y",
    r"N_D[, ]+Y",
    r"YA?_第?Q ?季度?",
    r"Y_(?:q|qtr|quarter|t)_0?Q",
    r"Y[- ]Qq",
    r"(?:q|qtr|quarter|t) ?Q_Y",
    r"Q(?:st|nd|rd|th)?\.? ?(?:q|qtr|quarter|quartal)_Y",
    r"YA?_M ?[月월]份?",
    r"N(?: de |_)Y",
    r"YA?_N",
    r"Y_mM",
    r"YSM",
    r"M[-/.]Y",
    r"Y(?P<month>\d\d)(?P<day>\d\d)",
    r"Y(?P<month>\d\d)(?:mm)?",
)
_IN_CELL = _compile(
    r"Y[. ]+Q/4",
    *_SPELLINGS,
    r"YA? ?1[-—–~至]M ?月",  # a year-to-date figure belongs to its last month
    r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]Z",
    r"D_W_Y",
    r"DSWSZ",
    r"YSNSD",
    r"Y D N",
    r"W[-/' ]{0,2}Z",
    r"[qt]Q[-/' ]{1,2}Z",
    r"Q[qt][-/' ]?Z",
    r"Y0Qss",
    r"Y(?:A度?|_m13|yy|jj00|\.)?",
    r"YA ?M",
    r"Y(?:mmM|kw0Q)",
    r"(?:inde?x|mo)MY",
    r"YA?(?!\d)_X",
    r"X(?: de |_)(?<!\d)Y",
)
_IN_TITLE = _compile(
    r"Y ?年.{0,8}?M ?月?[-—–~至、]\d\d? ?月",  # an issue for two months is dated by the first
    *_SPELLINGS,
    r"Y ?年.{0,8}?\(M ?月份?\)",
    r"Y(?! ?=| ?年?.{0,6}[期基])",
    around=r"(?<!\d)(?:(?<![a-z])|(?=\d)){}(?!\d)(?:(?![a-z])|(?<=\d))",
)
_TIME = re.compile(
    r"(?:t|,? | at )(\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|gmt|[+-]\d\d(?::?\d\d)?)?)$"
)
_UTC_EVENING = re.compile(r"[t ](1\d|2[0-3]):[03]0(?::00(?:\.0+)?)? ?(?:z|utc|\+00:?00)$", re.I)
_ASIDES = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*, | ?(?:г\.?|года?|r\.)$")  # weekday; "year"
_FISCAL_YEAR = re.compile(r"(?:fy ?)?((?:19|20)\d\d) ?[-–/] ?((?:19|20)?\d\d)(?: (\D+|q\d))?")
_ISO_DAY = re.compile(r"(?:19|20)\d\d-\d\d-\d\d")
_WEEK = re.compile(r"(\d{4})-?w(\d\d)")
_NUMBERED_PART = _compile(
    r"(?:m|thang)M",
    r"M(?:月份?|월)",
    r"(?:q|qtr|quarter|quy)0?Q",
    r"第?Q(?:st|nd|rd|th)?(?:q|qtr|quarter|季度?|trim)",
    r"(?P<quarter>i{1,3}|iv)(?:trim|trimestre|q|quartal)",
)


def _meanings(text: str) -> dict[str, YearPart]:
    """By language, the month or quarter that a text names."""
    key = name_key(text)
    if key in year_parts():
        return year_parts()[key]
    if key in ROMAN_MONTHS:  # up to IV they are quarters, unless a later one stands beside them
        number = ROMAN_MONTHS.index(key) + 1
        return {"roman": YearPart(number, "month")} | (
            {"en": YearPart(3 * number - 2, "quarter")} if number < 5 else {}
        )
    for spelling in _NUMBERED_PART:
        if match := spelling.fullmatch(key):
            if quarter := match.groupdict().get("quarter"):
                return {"en": YearPart(3 * _ORDINALS[quarter] - 2, "quarter")}
            return {"en": YearPart(int(match["month"]), "month")} if 0 < int(match["month"]) < 13 else {}
    names = [name for name in re.split(r"[\s/()\-–]+", text) if name not in ("", "to")]
    if len(names) != 2 or not all(map(_meanings, names)):
        return {}
    first, second = (next(iter(_meanings(name).values())) for name in names)
    if first == second:  # in two languages
        return {"en": first}
    is_quarter = first.first_month % 3 == 1 and second == (first.first_month + 2, "month")  # Jan-Mar
    return {"en": YearPart(first.first_month, "quarter")} if is_quarter else {}


@lru_cache(maxsize=1 << 14)
def parse_year_part(text: str, language: str | None = None) -> YearPart | None:
    """A month or a quarter without its year, such as `Jan`, `Şubat` or `Q1`."""
    if len(text) > 40 or FIGURES.fullmatch(text):
        return None
    meanings = _meanings(text.lower()) or _meanings(strip_marks(text)[0].lower())
    return meanings.get(language or "en") or next(iter(meanings.values()), None)


def _to_period(match: re.Match[str], day_first: bool | None, language: str | None = None) -> Period | None:
    parts = match.groupdict()
    year = int(parts["year"])
    if year < 100:
        year += 2000 if year < 50 else 1900
    month = parts.get("month")
    day = _TEN_DAYS[parts["third"]] if "third" in parts else parts.get("day")
    if "name" in parts:
        part = parse_year_part(parts["name"].removesuffix(" de "), language)
        if part is None or (part.length == "quarter" and (day or len(parts["year"]) < 4)):
            return None
        if day is None:
            return date(year, part.first_month, 1), part.length
        month = part.first_month
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
        if day_first is None:
            if day != month and max(day, month) <= 12 and "." not in match[0]:
                return None
            day_first = month <= 12
        if not day_first:
            day, month = month, day
    try:
        if parts.get("quarter"):
            return date(year, 3 * _ORDINALS[parts["quarter"]] - 2, 1), "quarter"
        if month is None:
            return date(year, 1, 1), "year"
        if day is None:
            return date(year, int(month), 1), "month"
        return date(year, int(month), int(day)), "day"
    except ValueError:
        return None


@lru_cache(maxsize=1 << 16)
def parse_period(
    text: str, day_first: bool | None = None, era: Era | None = None, language: str | None = None
) -> Period | None:
    """The first day and the length of the period that a cell spells; None also if it could be two.

    >>> parse_period("Mar-24")
    (datetime.date(2024, 3, 1), 'month')
    """
    if len(text) > LONGEST_VALUE:
        return None
    if not era and _ISO_DAY.fullmatch(text):  # a file of daily quotes has thousands
        with suppress(ValueError):
            return date.fromisoformat(text), "day"
    text = to_common_era(_ASIDES.sub("", _TIME.sub("", strip_marks(text)[0].lower())), era)
    if not re.search(r"\d\d", text):
        return None
    if len(ends := re.split(r" (?:[-–~]|to|thru|through) ", text)) == 2:  # from one day to another
        first, last = (parse_period(end, day_first, None, language) for end in ends)
        if first and last and first[1] == last[1] == "day":
            return first
    if re.fullmatch(r"\d{4}\.\d", text):  # a spreadsheet shows October, 2024.10, as 2024.1
        return (date(int(text[:4]), 1, 1), "year") if re.fullmatch(r"(19|20)\d\d\.0", text) else None
    if week := _WEEK.fullmatch(text):
        try:  # ISO 8601 puts a week in the month of its Thursday
            return date.fromisocalendar(int(week[1]), int(week[2]), 4), "day"
        except ValueError:
            return None
    for spelling in _IN_CELL:
        if (match := spelling.fullmatch(text)) and (period := _to_period(match, day_first, language)):
            return period
    return None


def _search(text: str, day_first: bool | None) -> tuple[re.Match[str], Period | None] | None:
    text = to_common_era(strip_marks(text[:500])[0].lower(), None)
    for spelling in _IN_TITLE:
        for match in spelling.finditer(text):
            name = match.groupdict().get("name")
            if (
                name
                and name_key(name) not in full_month_names()
                and _TITLE_LANGUAGES.isdisjoint(_meanings(name))
            ):
                continue
            if re.match(r" ?= ?100", text[match.end() :]):  # the base of an index
                continue
            period = _to_period(match, day_first)
            if period or "first" in match.groupdict():  # half of an unclear date is no month
                return match, period
    return None


def find_period(text: str, day_first: bool | None = None) -> Period | None:
    """The period that a title or a file name mentions."""
    found = _search(text, day_first)
    return found[1] if found else None


def without_periods(text: str) -> str:
    """What a title says besides its periods, in lower case."""
    while found := _search(text, None):
        text = found[0].string[: found[0].start()] + " " + found[0].string[found[0].end() :]
    return " ".join(text.lower().split())


def needs_era(text: str) -> bool:
    """Whether this is a period only in another count of years, such as `113年1月` or `2567-01`."""
    era = likely_era(text)
    return bool(era and parse_period(text, True, era))


def _year_first(text: str) -> Period | None:
    """`24-Jan` as a month, though it may be a day of an unknown year."""
    match = re.fullmatch(r"(\d\d?)-([A-Za-z]{3})", text)
    return parse_period(f"{match[2]}-{match[1]:0>2}") if match else None


def _split_fiscal(text: str) -> tuple[int, YearPart | None] | None:
    """The first year of `2021-22`, and the month or quarter that may follow it."""
    match = _FISCAL_YEAR.fullmatch(strip_marks(text)[0].lower())
    if not match or not str(int(match[1]) + 1).endswith(match[2]):
        return None
    part = parse_year_part(match[3] or "")
    return (int(match[1]), part) if part or not match[3] else None


def is_fiscal_year(text: str) -> bool:
    return bool((found := _split_fiscal(text)) and not found[1])


def _spell_fiscal(cells: list[str], start: int | None) -> list[str]:
    """Fiscal years, which begin in the month `start`, and their months and quarters, by the calendar."""
    found = {cell: split for cell in cells if (split := _split_fiscal(cell))}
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


def is_period(text: str) -> bool:
    is_plain = parse_period(text, True) or parse_period(text, False)
    return bool(is_plain or needs_era(text) or _year_first(text) or _split_fiscal(text))


def is_day_of_year(text: str) -> bool:
    """Whether this is an English date without its year, such as `31 March`."""
    match = re.fullmatch(r"\d\d? ([A-Za-z]{3,})\.?|([A-Za-z]{3,})\.? \d\d?", text)
    return bool(match and "en" in _meanings((match[1] or match[2]).lower()) and parse_period(f"2000 {text}"))


def is_dotted_month(text: str) -> bool:
    """`2024.7` is a month only in a column that is known to hold periods. Anywhere else it may be a price."""
    return bool(re.fullmatch(r"(?:19|20)\d\d\.[1-9]", text))


def _spell_unix_time(text: str) -> str:
    """Seconds or milliseconds since 1970, from 2001 on."""
    is_unix_time = re.fullmatch(r"1\d{9}(?:000)?", text)
    return f"{datetime.fromtimestamp(int(text[:10]), UTC):%Y-%m-%dT%H:%M:%SZ}" if is_unix_time else text


def parse_serial(text: str) -> Period | None:
    """A date that a spreadsheet saved as its count of days, from 1954 to 2064, or a program as Unix time."""
    if (spelled := _spell_unix_time(text)) != text:
        return parse_period(spelled)
    if re.fullmatch(r"[2-5]\d{4}(?:[.,]\d+)?", text):
        return _EXCEL_EPOCH + timedelta(days=int(text[:5])), "day"
    return None


def parse_periods(
    cells: Sequence[str],
    day_first: bool | None = None,
    era: Era | None = None,
    utc_offset: float | None = None,
    fiscal_year_start: int | None = None,
) -> list[Period | None]:
    """A column of periods, with None for other cells. Raises `CellError` where it could be read two ways."""
    cells = _spell_fiscal([_spell_unix_time(cell) for cell in cells], fiscal_year_start)
    months = sorted({period[0] for period in map(_year_first, cells) if period})
    if len(months) > 2 and all((later - earlier).days <= 31 for earlier, later in pairwise(months)):
        cells = [f"{period[0]:%Y-%m}" if (period := _year_first(cell)) else cell for cell in cells]
    if day_first is None:
        day_first = _prove_day_first(cells, era)
    language = _prove_language(cells)
    periods = [parse_period(cell, day_first, era, language) or parse_serial(cell) for cell in cells]
    for index, (cell, period) in enumerate(zip(cells, periods, strict=True)):
        if period is None and era is None and needs_era(cell):
            raise CellError(index, f"{quote(cell)} counts its years from another era", "era")
    return _to_local_days(cells, periods, utc_offset)


def _prove_language(cells: Sequence[str]) -> str | None:
    """The one that explains the most names of months."""
    names = {name for cell in cells for name in re.findall(r"[^\W\d_]{3,}|\b[IVX]{1,2}\b", cell)}
    votes = Counter(language for name in sorted(names) for language in _meanings(name.lower()))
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

    clock = _TIME.search(cell.lower())
    moment = parse(f"{day} {clock[1].upper() if clock else ''}")
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def parse_moments(cells: Sequence[str], day_first: bool | None = None) -> list[datetime | None]:
    """A column of release times, in UTC without a zone. Blank cells are None; others raise `CellError`."""
    moments: list[datetime | None] = []
    days = parse_periods([_TIME.sub("", cell.lower()) for cell in cells], day_first)
    for index, (cell, period) in enumerate(zip(cells, days, strict=True)):
        try:
            if cell and not (period and period[1] == "day"):
                raise ValueError(cell)
            moments.append(_to_utc(period[0], cell) if period else None)
        except ValueError:
            raise CellError(index, f"{quote(cell)} is not a release date such as 2026-05-20") from None
    return moments
