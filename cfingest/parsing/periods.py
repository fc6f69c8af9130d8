"""Periods as tables and titles spell them."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from cfingest.batch import Frequency
from cfingest.parsing.cells import LONGEST_VALUE, CellError, quote, strip_marks

Period = tuple[date, Frequency]

# English, German, French, Spanish, Italian, Dutch and Portuguese, then Chinese.
_MONTH_NAMES = (
    "jan january januar jän jänner janv janvier ene enero gen gennaio januari janeiro 一月",
    "feb february februar févr fév février febrero febbraio februari fev fevereiro 二月",
    "mar march mär mrz märz mars marzo mrt maart março 三月",
    "apr april avr avril abr abril aprile 四月",
    "may mai mayo mag maggio mei maio 五月",
    "jun june juni juin junio giu giugno junho 六月",
    "jul july juli juil juillet julio lug luglio julho 七月",
    "aug august août ago agosto augustus 八月",
    "sep sept september septembre septiembre set settembre setembro 九月",
    "oct october okt oktober octobre octubre ott ottobre out outubro 十月",
    "nov november novembre noviembre novembro 十一月",
    "dec december dez dezember déc décembre dic diciembre dicembre dezembro 十二月",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_QUARTERS = {"一": 1, "二": 2, "三": 3, "四": 4, "1": 1, "2": 2, "3": 3, "4": 4}
_TEN_DAYS = {"上": 1, "中": 11, "下": 21}
_EXCEL_EPOCH = date(1899, 12, 30)

# In the spellings below, capitals stand for these parts, and `_` for an optional separator.
_PARTS = {
    "Y": r"(?P<year>(?:1[89]|2[01])\d\d)",
    "Z": r"(?P<year>(?:1[89]|2[01])\d\d|\d\d)",
    "M": r"(?P<month>\d\d?)",
    "N": rf"(?P<name>{'|'.join(sorted(_MONTHS, key=len, reverse=True))})\.?",
    "D": r"(?P<day>\d\d?)(?:st|nd|rd|th)?",
    "Q": r"(?P<quarter>[1-4一二三四])",
    "_": r"[-/._, ]{0,3}",
    "S": r"[-/._ ]",
}


def _compile(*spellings: str, around: str = "{}") -> list[re.Pattern[str]]:
    expanded = (re.sub("[YZMNDQS_]", lambda part: _PARTS[part[0]], spelling) for spelling in spellings)
    return [re.compile(around.format(spelling)) for spelling in expanded]


# The most specific first. Titles are searched for these; a cell may also use the terser ones below.
_SPELLINGS = (
    r"Y ?年 ?M ?月份? ?(?P<third>[上中下])旬",
    r"Y ?年 ?M ?月 ?D ?[日号]",
    r"YSMSD",
    r"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?Y",
    r"D_N_Y",
    r"N_D[, ]+Y",
    r"Y ?年?_第?Q ?季度?",
    r"Y_(?:q|qtr|quarter|t)_0?Q",
    r"Y[- ]Qq",
    r"(?:q|qtr|quarter|t) ?Q_Y",
    r"Q(?:st|nd|rd|th)?\.? ?(?:q|qtr|quarter|quartal)_Y",
    r"Y ?年?_M ?月份?",
    r"Y ?年?_N",
    r"N(?: de |_)Y",
    r"Y_mM",
    r"YSM",
    r"M[-/.]Y",
    r"Y(?P<month>\d\d)(?P<day>\d\d)",
    r"Y(?P<month>\d\d)(?:mm)?",
)
_IN_CELL = _compile(
    *_SPELLINGS,
    r"Y ?年? ?1[-—–~至]M ?月",  # a year-to-date figure belongs to its last month
    r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]Z",
    r"DSNSZ",
    r"YSNSD",
    r"N[-/' ]{0,2}Z",
    r"qQ[-/' ]{1,2}Z",
    r"Qq[-/' ]?Z",
    r"Y0Qss",
    r"Y(?: ?年度?|_m13|yy)?",
)
_IN_TITLE = _compile(
    r"Y ?年.{0,8}?M ?月?[-—–~至、]\d\d? ?月",  # an issue for two months is dated by the first
    *_SPELLINGS,
    r"Y ?年.{0,8}?\(M ?月份?\)",
    r"Y(?! ?=| ?年?.{0,6}期)",
    around=r"(?<!\d)(?:(?<![a-z])|(?=\d)){}(?!\d)(?:(?![a-z])|(?<=\d))",
)
_TIME = re.compile(r"[t ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m|z|utc|[+-]\d\d(?::?\d\d)?)?$")
_WEEK = re.compile(r"(\d{4})-?w(\d\d)")
_PART_OF_YEAR = _compile("N", r"M ?月份?", r"m(?P<month>\d\d)", "(?:q|qtr) ?Q", "Qq", "第?Q季度")


def _to_period(match: re.Match[str], day_first: bool | None) -> Period | None:
    parts = match.groupdict()
    year = int(parts["year"])
    if year < 100:
        year += 2000 if year < 50 else 1900
    month = _MONTHS[parts["name"]] if "name" in parts else parts.get("month")
    day = _TEN_DAYS[parts["third"]] if "third" in parts else parts.get("day")
    if "first" in parts:
        day, month = int(parts["first"]), int(parts["second"])
        if day_first is None:
            if day != month and max(day, month) <= 12 and "." not in match[0]:
                return None
            day_first = month <= 12
        if not day_first:
            day, month = month, day
    try:
        if "quarter" in parts:
            return date(year, 3 * _QUARTERS[parts["quarter"]] - 2, 1), "quarter"
        if month is None:
            return date(year, 1, 1), "year"
        if day is None:
            return date(year, int(month), 1), "month"
        return date(year, int(month), int(day)), "day"
    except ValueError:
        return None


@lru_cache(maxsize=1 << 16)
def parse_period(text: str, day_first: bool | None = None) -> Period | None:
    """The first day and the length of the period that a cell spells; None also if it could be two.

    >>> parse_period("Mar-24")
    (datetime.date(2024, 3, 1), 'month')
    """
    if len(text) > LONGEST_VALUE:
        return None
    text = _TIME.sub("", strip_marks(text)[0].lower())
    if re.fullmatch(r"\d{4}\.\d", text):  # a spreadsheet shows October, 2024.10, as 2024.1
        return (date(int(text[:4]), 1, 1), "year") if re.fullmatch(r"(19|20)\d\d\.0", text) else None
    if week := _WEEK.fullmatch(text):
        try:  # ISO 8601 puts a week in the month of its Thursday
            return date.fromisocalendar(int(week[1]), int(week[2]), 4), "day"
        except ValueError:
            return None
    for spelling in _IN_CELL:
        if (match := spelling.fullmatch(text)) and (period := _to_period(match, day_first)):
            return period
    return None


def find_period(text: str, day_first: bool | None = None) -> Period | None:
    """The period that a title or a file name mentions."""
    text = strip_marks(text[:500])[0].lower()
    for spelling in _IN_TITLE:
        for match in spelling.finditer(text):
            period = _to_period(match, day_first)
            if period or "first" in match.groupdict():  # half of an unclear date is no month
                return period
    return None


def is_period(text: str) -> bool:
    return bool(parse_period(text, True) or parse_period(text, False))


def is_part_of_year(text: str) -> bool:
    """Whether this is a month or a quarter without its year, such as `Jan` or `Q1`."""
    text = strip_marks(text)[0].lower()
    return any(spelling.fullmatch(text) for spelling in _PART_OF_YEAR)


def is_dotted_month(text: str) -> bool:
    """`2024.7` is a month only in a column that is known to hold periods. Anywhere else it may be a price."""
    return bool(re.fullmatch(r"(?:19|20)\d\d\.[1-9]", text))


def parse_serial(text: str) -> Period | None:
    """A date that a spreadsheet saved as its count of days, from 1954 to 2064."""
    if re.fullmatch(r"[2-5]\d{4}(?:\.\d+)?", text):
        return _EXCEL_EPOCH + timedelta(days=int(text[:5])), "day"
    return None


def parse_periods(cells: Sequence[str], day_first: bool | None = None) -> list[Period | None]:
    """A column of periods, with None for other cells. Raises `CellError` if day and month could swap."""
    if day_first is None:
        day_first = _prove_day_first(cells)
    return [parse_period(cell, day_first) or parse_serial(cell) for cell in cells]


def _prove_day_first(cells: Sequence[str]) -> bool | None:
    unclear, proofs = [], set()
    for index, cell in enumerate(cells):
        if not re.match(r"\W*\d\d?[-/.] ?\d\d?[-/.]", cell):
            continue
        as_day, as_month = parse_period(cell, True), parse_period(cell, False)
        if bool(as_day) != bool(as_month):
            proofs.add(bool(as_day))
        elif as_day and as_month:
            unclear.append((index, as_day[0], parse_period(cell) is None))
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


def parse_moments(cells: Sequence[str], day_first: bool | None = None) -> list[datetime | None]:
    """A column of release times, in UTC without a zone. Blank cells are None; others raise `CellError`."""
    moments: list[datetime | None] = []
    for index, (cell, period) in enumerate(zip(cells, parse_periods(cells, day_first), strict=True)):
        if not cell:
            moments.append(None)
            continue
        clock = _TIME.search(cell.lower())
        try:
            if not period or period[1] != "day":
                raise ValueError(cell)
            from dateutil.parser import parse

            moment = parse(f"{period[0]} {clock[0][1:].upper() if clock else ''}")
        except ValueError:
            raise CellError(index, f"{quote(cell)} is not a release date such as 2026-05-20") from None
        moments.append(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)
    return moments
