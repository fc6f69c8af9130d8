"""Finding the series that a bill means: by name, title, code or wildcard, in a blend, or for a currency."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from cfingest.names import is_pattern, matching
from cfingest.parsing.cells import fold
from cfingest.parsing.currencies import parse_currency
from cfingest.parsing.numbers import is_missing
from cfmodels.costing.lines import Weights
from cfreport.wording import listing, unknown
from flows.project.contracts import ROUNDING
from flows.project.errors import UsageError
from warehouse.basket import PricedSeries

_SHARE = r"(?:\d+(?:[.,]\d+)?\s*[%％]|0?\.\d+(?=[\s*×]))"
_BLENDS = (  # how the terms are parted, and one term
    (rf"[+＋]\s*(?={_SHARE})", rf"(?P<share>{_SHARE})\s*(?:[*×]\s*|x\s+)?(?P<name>.+)"),
    (r"(?<=[%％])\s*[+＋]", rf"(?P<name>.+?)\s+(?P<share>{_SHARE})"),
)
_LOOKALIKES = str.maketrans({"×": "x", "*": "x", "|": None})


class Catalog:
    def __init__(self, series: Iterable[PricedSeries]) -> None:
        self.series = {row["series"]: row for row in series}

    def named(self, text: str, specification: str = "", tax: str | None = None) -> list[str]:
        """The series that a name means, or all that a wildcard matches. There is at least one."""
        if text in self.series:
            return [text]
        # Folding a label drops a star at its end, as a footnote's mark.
        if not text.endswith("*") and (name := self.described([text], specification, tax)):
            return [name]
        if is_pattern(text) and (names := self._matching(text, tax)):
            return names
        if sizes := self._by_material.get(_key(text)):
            raise UsageError(f"'{text}' has no specification '{specification}': {listing(sorted(sizes), 6)}.")
        raise UsageError(unknown("series", text, self.series))

    def described(self, labels: Iterable[str], specification: str, tax: str | None) -> str | None:
        """The series that the first known label names, be it a code, a name or a title."""
        for label in filter(None, labels):
            names = self._spellings.get(_key(f"{label} {specification}")) or {
                name
                for name in self._spellings.get(_key(label)) or self._by_material.get(_key(label), set())
                if self._fits(name, label, specification)
            }
            if len(found := self._on_basis(names, tax)) == 1:
                return found[0]
            if {"included", "excluded"} <= {self.series[name]["tax_basis"] for name in found}:
                raise UsageError(
                    f"'{label}' has prices with and without tax. Give --tax excluded or included."
                )
            if found:
                raise UsageError(
                    f"'{label}' has a series for each supplier or specification: {listing(found, 6)}. "
                    "Name one, or join them with `key_columns` in costcast.toml."
                )
        return None

    def weights(self, text: str, specification: str = "", tax: str | None = None) -> Weights:
        """Of a series or a blend such as `70% steel + 10% fuel`. A wildcard's series share alike."""
        if text in self.series or _key(text) in self._spellings:
            return self.spread([(text, 1.0)], specification, tax)
        if is_missing(text):
            return ()
        terms = _blend(text)
        if (total := sum(share for _, share in terms)) > 1 + ROUNDING:
            raise UsageError(f"the shares of '{text}' add up to {total:.0%}, and can be 100% at most.")
        moving = [(name, share) for name, share in terms if name in self.series or fold(name) != "fixed"]
        return self.spread(moving, specification if len(terms) == 1 else "", tax)

    def followed(self, name: str) -> Weights:
        """The indexes that a series is tied to."""
        text = self.series[name].get("follows")
        terms = [] if not text else [(text, 1.0)] if text in self.series else _blend(text)
        return tuple(terms) if all(index in self.series for index, _ in terms) else ()

    def spread(
        self, terms: Iterable[tuple[str, float]], specification: str = "", tax: str | None = None
    ) -> Weights:
        weights: dict[str, float] = defaultdict(float)
        for text, share in terms:
            for name in (names := self.named(text, specification, tax)):
                weights[name] += share / len(names)
        return tuple((name, weight) for name, weight in weights.items() if weight)

    def exchange(self, paid_in: str, priced_in: str) -> Weights:
        """The rates that turn one currency into another, directly or through a third, with their powers."""
        rates = self._rates
        if direct := rates.get((paid_in, priced_in)):
            return (direct,)
        for (first, third), rate in rates.items():
            if first == paid_in and (onward := rates.get((third, priced_in))):
                return rate, onward
        name = f"{priced_in}_per_{paid_in}".lower()
        raise UsageError(
            f"no series converts {paid_in} to {priced_in}. Add one named {name}, or give yours "
            f'unit = "{priced_in} per {paid_in}" in costcast.toml.'
        )

    def _fits(self, name: str, label: str, specification: str) -> bool:
        """A series of another size is not the one meant, unless its code or its whole name is given."""
        row = self.series[name]
        is_outright = _key(label) in (_key(name), _key(row.get("code") or ""))
        return is_outright or not specification or _key(_size(row)) in ("", _key(specification))

    def _on_basis(self, names: Iterable[str], tax: str | None) -> list[str]:
        return sorted([name for name in names if tax and self.series[name]["tax_basis"] == tax] or names)

    def _matching(self, pattern: str, tax: str | None) -> list[str]:
        codes = set(matching(pattern, [code for row in self.series.values() if (code := row.get("code"))]))
        names = {
            *matching(pattern, self.series),
            *(n for n, row in self.series.items() if row.get("code") in codes),
        }
        return self._on_basis(names, tax)

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        """Whole names and titles, and each material with its specification."""
        spellings = defaultdict(set)
        for name, row in self.series.items():
            sized = [f"{material} {size}" for material in _materials(row) if (size := _size(row))]
            for label in (name, row["title"], *sized):
                spellings[_key(label)].add(name)
        return dict(spellings)

    @cached_property
    def _by_material(self) -> dict[str, set[str]]:
        materials = defaultdict(set)
        for name, row in self.series.items():
            for material in _materials(row):
                materials[_key(material)].add(name)
        return dict(materials)

    @cached_property
    def _rates(self) -> dict[tuple[str, str], tuple[str, float]]:
        """By the currencies from and to. A name such as EUR/USD is not read, as it is used both ways."""
        rates: dict[tuple[str, str], tuple[str, float]] = {}
        for name, row in sorted(self.series.items(), key=lambda entry: entry[1]["role"] != "price"):
            unit = (row["unit"] or "").replace("/", " per ")
            for label in (unit, name, row["title"]):
                pair = re.match(r"([^\s_]+?)(?:[\s_]+per[\s_]+|per)([^\s_,]+)", label, re.I)
                if pair and (quoted := parse_currency(pair[1])) and (per := parse_currency(pair[2])):
                    rates.setdefault((per, quoted), (name, 1.0))
                    rates.setdefault((quoted, per), (name, -1.0))
                    break
        return rates


def blend_text(weights: Weights, digits: int = 3) -> str:
    """As a bill spells it."""
    if len(weights) == 1 and weights[0][1] == 1:
        return weights[0][0]
    return " + ".join(f"{100 * weight:.{digits}g}% {name}" for name, weight in weights)


def _materials(row: PricedSeries) -> set[str]:
    """A series' code, and its name and title without a specification or a supplier."""
    return {label.partition(" | ")[0] for label in (row["series"], row["title"], row.get("code")) if label}


def _size(row: PricedSeries) -> str:
    """A snapshot of an earlier version has the specification only in the title."""
    return row.get("specification", "".join(row["title"].split(" | ")[1:2])) or ""


def _blend(text: str) -> list[tuple[str, float]]:
    for separator, term in _BLENDS:
        matches = [re.fullmatch(term, part.strip()) for part in re.split(separator, text)]
        if all(matches):
            return [(match["name"], _share(match["share"])) for match in matches if match]
    return [(text, 1.0)]


def _share(text: str) -> float:
    number = text.rstrip("%％ ")
    return float(number.replace(",", ".")) / (100 if number != text else 1)


def _key(label: str) -> str:
    return fold(label.replace("_", " ")).translate(_LOOKALIKES).replace(" ", "")
