"""Years that are counted from another era, as in Thailand, Taiwan and Japan."""

import re
from typing import Literal

Era = Literal["buddhist", "roc", "reiwa", "heisei", "showa"]

# Each era's year 0, and the marks that stand before or after its years.
_ERAS: dict[Era, tuple[int, str]] = {
    "buddhist": (-543, r"พ\.? ?ศ\.?|\bb\.e\.?"),
    "roc": (1911, r"(?:中[華华])?民[國国]|\broc\b"),
    "reiwa": (2018, "令和"),
    "heisei": (1988, "平成"),
    "showa": (1925, "昭和"),
}
_ERA_INITIAL = re.compile(r"^([rhs])(\d\d?)(?=[./]\d\d?(?:[./]\d\d?)?$|年)")  # R6.1 is January of Reiwa 6
_BUDDHIST_YEAR = re.compile(r"(?<!\d)2[45]\d\d(?!\d)|^25\d\d(?=[01]\d$)")
_SHORT_YEAR = re.compile(r"^(?:\d{1,3}(?= ?年)|1[0-2]\d(?=[-/m]\d\d?(?:[-/]\d\d?)?$))")
_THAI_SHORT_YEAR = re.compile(r"(?<=[\u0e01-\u0e4e.])[ -]*(\d\d)$")


def find_era(text: str) -> Era | None:
    """The era that a heading or a title names."""
    return next((era for era, (_, mark) in _ERAS.items() if re.search(mark, text.lower())), None)


def to_common_era(text: str, era: Era | None) -> str:
    """The text with its year counted as in the West. `era` is that of a year that has no mark."""
    if initial := _ERA_INITIAL.match(text):
        zero = next(zero for name, (zero, _) in reversed(_ERAS.items()) if name[0] == initial[1])
        return f"{zero + int(initial[2])}{text[initial.end() :]}".replace(".", "-")
    if not text.isascii() or "b.e" in text:
        text = _THAI_SHORT_YEAR.sub(r" 25\1" if era == "buddhist" else r" \1?", text)
        if marked := find_era(text):
            zero, mark = _ERAS[marked]
            marked_year = rf"(?:{mark}) ?(\d+|元)|(\d{{4}}) ?(?:{mark})"
            return re.sub(marked_year, lambda m: str(zero + int((m[1] or m[2]).replace("元", "1"))), text)
        era = "buddhist" if re.search("[\u0e01-\u0e4e]", text) else era
    if era is None:
        return text
    unmarked = _BUDDHIST_YEAR if era == "buddhist" else re.compile(r"^(?:\d{1,3}(?!\d)|1\d\d(?=\d\d$))")
    return unmarked.sub(lambda year: str(_ERAS[era][0] + int(year[0])), text)


def likely_era(text: str) -> Era | None:
    """An era in which a year without a mark would make sense, though it may not be the right one."""
    if _SHORT_YEAR.match(text.lower()):
        return "roc"
    is_buddhist = _BUDDHIST_YEAR.search(text) or _THAI_SHORT_YEAR.search(text)
    return "buddhist" if is_buddhist and text[4:5] != "." else None
