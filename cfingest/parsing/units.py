"""What a price is for: its unit, and whether tax is in it."""

import re
from functools import lru_cache
from typing import NamedTuple

from cfingest.parsing.cells import fold
from cfingest.parsing.currencies import could_be, parse_currency
from cfingest.parsing.numbers import CURRENCY, is_missing

POUND, FOOT = 0.45359237, 0.3048
# In kilograms, cubic metres, square metres, metres and pieces. "Ton" and "gallon" depend on the country.
_SIZES: dict[str, dict[str, float]] = {
    "mass": {
        "g|grams?|克": 0.001,
        "kgs?|kilo(gram(me)?)?s?|千克|公斤": 1,
        "斤": 0.5,
        "t|mt|tonnes?|metricton(ne)?s?|吨": 1000,
        "lbs?|pounds?": POUND,
        "shorttons?": 2000 * POUND,
        "longtons?": 2240 * POUND,
    },
    "volume": {
        "l|lit(re|er)s?|升": 0.001,
        "m3|cum|cbm|cubicmet(re|er)s?|立方米": 1,
        "ft3|cf|cuft|cubicf(oo|ee)t": FOOT**3,
        "yd3|cy|cuyd|cubicyards?": (3 * FOOT) ** 3,
        "bbl|barrels?|桶": 0.158987294928,
    },
    "area": {
        "m2|sqm|squaremet(re|er)s?|平方米": 1,
        "ft2|sf|sqft|squaref(oo|ee)t": FOOT**2,
        "yd2|sy|sqyd|squareyards?": (3 * FOOT) ** 2,
    },
    "length": {
        "mm": 0.001,
        "cm": 0.01,
        "l?m|linm|met(re|er)s?|米": 1,
        "km": 1000,
        "ft|lf|f(oo|ee)t": FOOT,
        "yd": 3 * FOOT,
    },
    "count": {"ea|each|n[or]s?|pcs?|pieces?|块|个": 1, "thousand|千块": 1000},
}
_MONEY = {"yuan": ("cny", 1), "元": ("cny", 1), "rmb": ("cny", 1), "万元": ("cny", 1e4), "亿元": ("cny", 1e8)}
_MONEY |= {"€": ("eur", 1), "£": ("gbp", 1), "us$": ("usd", 1), "美元": ("usd", 1)}


class Measure(NamedTuple):
    unit: str | None
    tax_basis: str | None

    def change_to(self, other: "Measure") -> str | None:
        """How another measure differs, in words. What is not stated, or only spelt otherwise, does not."""
        if self.changes_tax(other):
            return f"its tax basis changed from '{self.tax_basis}' to '{other.tax_basis}'"
        if self.unit != other.unit and self.unit and other.unit and self.factor_to(other) != 1:
            return f"its unit changed from '{self.unit}' to '{other.unit}'"
        return None

    def changes_tax(self, other: "Measure") -> bool:
        return bool(self.tax_basis and other.tax_basis and self.tax_basis != other.tax_basis)

    def factor_to(self, other: "Measure") -> float | None:
        """What turns a price into another measure, if the units alone tell: 1,000 from kg to t."""
        if not (self.unit and other.unit) or self.changes_tax(other):
            return None
        (kind, worth), (other_kind, other_worth) = _parse(self.unit), _parse(other.unit)
        # A unit that names no currency, such as `t`, is like one that does, such as `元/t`.
        is_alike = kind == other_kind or (kind[1] == other_kind[1] and "" in (kind[0], other_kind[0]))
        return float(f"{worth / other_worth:.15g}") if is_alike else None


def split_unit(unit: str) -> tuple[str, str]:
    """The currency and what it buys. Either may be empty."""
    money, *per = re.split(r"(?i)\s*(?:/|\bper\b)\s*", unit, maxsplit=1)
    if per:
        return money, per[0]
    return (unit, "") if unit in _MONEY or re.fullmatch(CURRENCY, unit.lower()) else ("", unit)


def complete_unit(unit: str | None, other: str | None) -> str | None:
    """A unit with the part that it lacks from another: `£` and `bag` make `£/bag`."""
    if not unit or not other:
        return unit or other or None
    (money, per), (other_money, other_per) = split_unit(unit), split_unit(other)
    if (money and per) or not (money or other_money) or re.search("[%=]", unit + other):
        return unit
    return "/".join(filter(None, [money or other_money, per or other_per]))


def unit_of_cell(written: str, stated: str | None) -> str | None:
    """What a cell such as `$790` is in. It has the last word, but its `$` may be the heading's USD."""
    (money, per), (stated_money, _) = split_unit(written), split_unit(stated or "")
    if money and could_be(*(parse_currency(text) or text for text in (money, stated_money))):
        written = per
    return complete_unit(written, stated)


def quantity_factor(unit: str, other: str) -> float | None:
    """How many of the other unit one of this is, or None if that cannot be told. A blank is any unit."""
    names = [split_unit(text)[1].rstrip(".") for text in (unit, other)]
    if any(map(is_missing, names)):
        return 1
    ((_, kind), worth), ((_, other_kind), other_worth) = map(_parse, names)
    if kind == other_kind:
        return other_worth / worth
    is_piece = {kind, other_kind} & _SIZES.keys() == {"count"} and worth == other_worth  # `each` and `sheet`
    return 1 if is_piece else None


def unit_key(unit: str) -> tuple[str, str]:
    """Its currency, and a text that is equal for the spellings of one quantity, such as `t` and `tonne`."""
    (currency, kind), worth = _parse(unit)
    return currency, f"{kind} {worth:.9g}"


@lru_cache(maxsize=1 << 12)
def _parse(unit: str) -> tuple[tuple[str, str], float]:
    """The currency and the kind of quantity, and what a price of 1 comes to in their base units."""
    money, _, per = fold(re.sub(r"(?i)\s*\bper\b\s*", "/", unit)).rpartition("/")
    if not money and per in _MONEY:
        money, per = per, ""
    currency, worth = _MONEY.get(money, (money, 1))
    name = per.lstrip("0123456789,")
    count = int(per.removesuffix(name).replace(",", "") or 1) or 1
    for kind, sizes in _SIZES.items():
        for spelling, size in sizes.items():
            if re.fullmatch(spelling, name.replace(".", "")):
                return (currency, kind), worth / (count * size)
    return (currency, (name if money else per).removesuffix("s")), worth / count if money else worth
