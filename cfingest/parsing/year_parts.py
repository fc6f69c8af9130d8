"""Months and quarters without their year: `Jan`, `Şubat`, `Q1`."""

import re
from functools import lru_cache

from cfingest.parsing.cells import FIGURES, strip_marks
from cfingest.parsing.languages import YearPart, name_key, year_parts
from cfingest.parsing.spellings import NUMBERED_PART

ORDINALS = {
    word: number
    for words in ("1 2 3 4", "一 二 三 四", "i ii iii iv", "first second third fourth")
    for number, word in enumerate(words.split(), 1)
}
ROMAN_MONTHS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")


def by_language(text: str) -> dict[str, YearPart]:
    """By language, the month or quarter that a text names."""
    key = name_key(text)
    if key in year_parts():
        return year_parts()[key]
    if key in ROMAN_MONTHS:  # up to IV they are quarters, unless a later one stands beside them
        number = ROMAN_MONTHS.index(key) + 1
        return {"roman": YearPart(number, "month")} | (
            {"en": YearPart(3 * number - 2, "quarter")} if number < 5 else {}
        )
    for spelling in NUMBERED_PART:
        if match := spelling.fullmatch(key):
            if quarter := match.groupdict().get("quarter"):
                return {"en": YearPart(3 * ORDINALS[quarter] - 2, "quarter")}
            return {"en": YearPart(int(match["month"]), "month")} if 0 < int(match["month"]) < 13 else {}
    names = [name for name in re.split(r"[\s/()\-–]+", text) if name not in ("", "to")]
    if len(names) != 2 or not all(map(by_language, names)):
        return {}
    first, second = (next(iter(by_language(name).values())) for name in names)
    if first == second:  # in two languages
        return {"en": first}
    is_quarter = first.first_month % 3 == 1 and second == (first.first_month + 2, "month")  # Jan-Mar
    return {"en": YearPart(first.first_month, "quarter")} if is_quarter else {}


@lru_cache(maxsize=1 << 14)
def parse_year_part(text: str, language: str | None = None) -> YearPart | None:
    """A month or a quarter without its year, such as `Jan`, `Şubat` or `Q1`."""
    if len(text) > 40 or FIGURES.fullmatch(text):
        return None
    meanings = by_language(text.lower()) or by_language(strip_marks(text)[0].lower())
    return meanings.get(language or "en") or next(iter(meanings.values()), None)
