"""The period that one cell spells."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from cfingest.batch import Frequency
from cfingest.parsing.cells import LONGEST_VALUE, strip_marks
from cfingest.parsing.eras import Era, likely_era, to_common_era
from cfingest.parsing.languages import YearPart
from cfingest.parsing.spellings import IN_CELL, TIME_OF_DAY
from cfingest.parsing.year_parts import ORDINALS, by_language, parse_year_part

Period = tuple[date, Frequency]
_TEN_DAYS = {"上": 1, "中": 11, "下": 21}
_EXCEL_EPOCH = date(1899, 12, 30)
_EXTRA_WORDS = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*, | ?(?:г\.?|года?|r\.)$"
)  # weekday; "year"
_FISCAL_YEAR = re.compile(r"(?:fy ?)?((?:19|20)\d\d) ?[-–/] ?((?:19|20)?\d\d)(?: (\D+|q\d))?")
_ISO_DAY = re.compile(r"(?:19|20)\d\d-\d\d-\d\d")
_WEEK = re.compile(r"(\d{4})-?w(\d\d)")


def to_period(match: re.Match[str], day_first: bool | None, language: str | None = None) -> Period | None:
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
            return date(year, 3 * ORDINALS[parts["quarter"]] - 2, 1), "quarter"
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
    text = to_common_era(_EXTRA_WORDS.sub("", TIME_OF_DAY.sub("", strip_marks(text)[0].lower())), era)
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
    for spelling in IN_CELL:
        if (match := spelling.fullmatch(text)) and (period := to_period(match, day_first, language)):
            return period
    return None


def needs_era(text: str) -> bool:
    """Whether this is a period only in another count of years, such as `113年1月` or `2567-01`."""
    era = likely_era(text)
    return bool(era and parse_period(text, True, era))


def year_first_month(text: str) -> Period | None:
    """`24-Jan` as a month, though it may be a day of an unknown year."""
    match = re.fullmatch(r"(\d\d?)-([A-Za-z]{3})", text)
    return parse_period(f"{match[2]}-{match[1]:0>2}") if match else None


def split_fiscal(text: str) -> tuple[int, YearPart | None] | None:
    """The first year of `2021-22`, and the month or quarter that may follow it."""
    match = _FISCAL_YEAR.fullmatch(strip_marks(text)[0].lower())
    if not match or not str(int(match[1]) + 1).endswith(match[2]):
        return None
    part = parse_year_part(match[3] or "")
    return (int(match[1]), part) if part or not match[3] else None


def is_fiscal_year(text: str) -> bool:
    return bool((found := split_fiscal(text)) and not found[1])


def is_period(text: str) -> bool:
    is_plain = parse_period(text, True) or parse_period(text, False)
    return bool(is_plain or needs_era(text) or year_first_month(text) or split_fiscal(text))


def is_day_of_year(text: str) -> bool:
    """Whether this is an English date without its year, such as `31 March`."""
    match = re.fullmatch(r"\d\d? ([A-Za-z]{3,})\.?|([A-Za-z]{3,})\.? \d\d?", text)
    return bool(
        match and "en" in by_language((match[1] or match[2]).lower()) and parse_period(f"2000 {text}")
    )


def is_dotted_month(text: str) -> bool:
    """`2024.7` is a month only in a column that is known to hold periods. Anywhere else it may be a price."""
    return bool(re.fullmatch(r"(?:19|20)\d\d\.[1-9]", text))


def spell_unix_time(text: str) -> str:
    """Seconds or milliseconds since 1970, from 2001 on."""
    is_unix_time = re.fullmatch(r"1\d{9}(?:000)?", text)
    return f"{datetime.fromtimestamp(int(text[:10]), UTC):%Y-%m-%dT%H:%M:%SZ}" if is_unix_time else text


def parse_serial(text: str) -> Period | None:
    """A date that a spreadsheet saved as its count of days, from 1954 to 2064, or a program as Unix time."""
    if (spelled := spell_unix_time(text)) != text:
        return parse_period(spelled)
    if re.fullmatch(r"[2-5]\d{4}(?:[.,]\d+)?", text):
        return _EXCEL_EPOCH + timedelta(days=int(text[:5])), "day"
    return None
