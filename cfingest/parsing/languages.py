"""What months, quarters and currencies are called in the world's official languages, from Unicode's CLDR."""

import pickle
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from babel import localedata
from babel.core import get_global

from cfingest.batch import Frequency

_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | {ord("ı"): "i"}
_PUNCTUATION = re.compile(r"[\s\-./,'’_:°]+")
_PERIOD_UNITS = ("year", "quarter", "month", "day")


class YearPart(NamedTuple):
    """A month or a quarter."""

    first_month: int
    length: Frequency


def unaccented(text: str) -> str:
    """Lower case, without the accents that exports often drop: `PREÇO` and `Preco` are one word."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold().translate(_ACCENTS))


def name_key(text: str) -> str:
    """What all spellings of a month's name share. A PDF may break one as `Ma r`."""
    return _PUNCTUATION.sub("", unaccented(text))


@cache
def _locales() -> dict[str, Mapping[str, Any]]:
    """Each locale's own data, without what it inherits."""
    names = ["en", "en_001"]
    for territory, languages in get_global("territory_languages").items():
        for language, use in languages.items():
            if use.get("official_status") in ("official", "de_facto_official"):
                names += [language, f"{language}_{territory}"]
    locales: dict[str, Mapping[str, Any]] = {}
    for name in filter(localedata.exists, dict.fromkeys(names)):
        # Babel's own loader would keep each locale whole, with all that it inherits.
        data = pickle.loads(Path(localedata.resolve_locale_filename(name)).read_bytes())
        locales[name] = {kind: data.get(kind, {}) for kind in ("months", "quarters", "unit_patterns")}
    return locales


def _names(data: Mapping[str, Any], kind: str, widths: tuple[str, ...]) -> Iterator[tuple[int, str]]:
    for by_width in data.get(kind, {}).values():
        for width in widths:
            if isinstance(names := by_width.get(width), dict):  # else it refers to another width
                yield from ((number, name_key(name)) for number, name in names.items())


@cache
def year_parts() -> dict[str, dict[str, YearPart]]:
    """By name, then by language: `listopad` is November in Polish and October in Croatian."""
    parts: dict[str, dict[str, YearPart]] = {}
    for locale, data in _locales().items():
        language = locale.partition("_")[0]
        for number, name in _names(data, "quarters", ("abbreviated", "wide")):
            if not re.fullmatch(r"[^qtk]\d", name, re.ASCII):  # `S1` is more often a half-year, `C1` a grade
                parts.setdefault(name, {})[language] = YearPart(3 * number - 2, "quarter")
        for number, name in _names(data, "months", ("abbreviated", "wide")):
            parts.setdefault(name, {})[language] = YearPart(number, "month")
    # Programs cut a name to three letters, whatever the language's own short form.
    for language in ("de", "es", "fr", "id", "ru"):
        for number, name in _names(_locales()[language], "months", ("wide",)):
            if name[:3] != "jui":  # June and July
                parts.setdefault(name[:3], {language: YearPart(number, "month")})
    parts["mrz"] = parts["maerz"] = parts["marz"]  # as Windows and typists spell it
    del parts["avg"]  # Slovenian's August is far more often an average
    return {name: meanings for name, meanings in parts.items() if not name.isdecimal()}


@cache
def full_month_names() -> frozenset[str]:
    return frozenset(name for data in _locales().values() for _, name in _names(data, "months", ("wide",)))


@cache
def period_words() -> dict[str, str]:
    """`jahr`, `yil` and `年` give "year"; likewise for quarter, month and day."""
    found: dict[str, str] = {}
    for data in _locales().values():
        for unit in _PERIOD_UNITS:
            by_length = data.get("unit_patterns", {}).get(f"duration-{unit}", {})
            forms = by_length.get("long") or by_length.get("short") or {}
            for pattern in (forms.get(count, "") for count in ("one", "other")):
                word = name_key(pattern.replace("{0}", ""))
                if len(word) > word.isascii():
                    found.setdefault(word, unit)
    return found


@cache
def currency_codes() -> frozenset[str]:
    """Those in use, in lower case."""
    spells = (spell for spells in get_global("territory_currencies").values() for spell in spells)
    return frozenset(code.lower() for code, _, end, is_tender in spells if is_tender and end is None)
