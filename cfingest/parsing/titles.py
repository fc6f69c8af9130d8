"""The period that a title, a link or a file's name mentions."""

import re

from cfingest.parsing.cells import strip_marks
from cfingest.parsing.eras import to_common_era
from cfingest.parsing.languages import full_month_names, name_key
from cfingest.parsing.periods import Period, to_period
from cfingest.parsing.spellings import IN_TITLE
from cfingest.parsing.year_parts import by_language

_TITLE_LANGUAGES = {"en", "de", "fr", "es", "it", "nl", "pt"}  # elsewhere a short name may be any word


def _search(text: str, day_first: bool | None) -> tuple[re.Match[str], Period | None] | None:
    text = to_common_era(strip_marks(text[:500])[0].lower(), None)
    for spelling in IN_TITLE:
        for match in spelling.finditer(text):
            name = match.groupdict().get("name")
            if (
                name
                and name_key(name) not in full_month_names()
                and _TITLE_LANGUAGES.isdisjoint(by_language(name))
            ):
                continue
            if re.match(r" ?= ?100", text[match.end() :]):  # the base of an index
                continue
            period = to_period(match, day_first)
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
