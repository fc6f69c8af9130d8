"""What a price is for: its unit, and whether tax is in it."""

import re
from typing import NamedTuple

from cfingest.parsing.cells import fold


class Measure(NamedTuple):
    unit: str | None
    tax_basis: str | None

    def change_to(self, other: "Measure") -> str | None:
        """How another measure differs, in words. What is not stated, or only spelt otherwise, does not."""
        if self.tax_basis and other.tax_basis and self.tax_basis != other.tax_basis:
            return f"its tax basis changed from '{self.tax_basis}' to '{other.tax_basis}'"
        if self.unit and other.unit and _spell(self.unit) != _spell(other.unit):
            return f"its unit changed from '{self.unit}' to '{other.unit}'"
        return None


def _spell(unit: str) -> str:
    text = re.sub("吨|tonnes?|mt", "t", fold(unit))
    return text.replace("立方米", "m3").replace("平方米", "m2").replace("yuan", "元").replace("千克", "kg")
