"""One description for a series that several rows, tables or files describe."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from cfingest.batch import SeriesInfo
from cfingest.cells import fold, quote


class Description(NamedTuple):
    name: str
    info: SeriesInfo
    last: Any  # the newest period that it describes
    file_name: str


def reconcile(descriptions: Sequence[Description]) -> tuple[dict[str, SeriesInfo], list[int], list[str]]:
    """The newest description of each series, the positions of those that contradict it, and why.

    Prices in two units are never mixed. The newest are kept, so that a change of unit or tax basis reaches
    the warehouse, which holds it back until the user accepts it.
    """
    newest: dict[str, Description] = {}
    contradicting, failures = [], []
    for index in sorted(range(len(descriptions)), key=lambda index: descriptions[index].last, reverse=True):
        other = descriptions[index]
        known = newest.setdefault(other.name, other)
        if known is other:
            continue
        if difference := _contrast(known.info, other.info):
            contradicting.append(index)
            files = " and ".join(dict.fromkeys((other.file_name, known.file_name)))
            failures.append(
                f"{files}: {quote(other.name)} is now given {difference[0]}, so its prices {difference[1]}"
                " were left out; convert them, or keep the two apart as two series"
            )
        else:
            unit, tax_basis = known.info.unit or other.info.unit, known.info.tax_basis or other.info.tax_basis
            newest[other.name] = known._replace(info=replace(known.info, unit=unit, tax_basis=tax_basis))
    return {other.name: newest[other.name].info for other in descriptions}, contradicting, failures


def _contrast(first: SeriesInfo, second: SeriesInfo) -> tuple[str, str] | None:
    if first.tax_basis and second.tax_basis and first.tax_basis != second.tax_basis:
        return f"with tax {first.tax_basis}", f"with tax {second.tax_basis}"
    if first.unit and second.unit and _spell(first.unit) != _spell(second.unit):
        return f"in {first.unit}", f"in {second.unit}"
    return None


def _spell(unit: str) -> str:
    text = re.sub("吨|tonnes?|mt", "t", fold(unit))
    return text.replace("立方米", "m3").replace("平方米", "m2").replace("yuan", "元").replace("千克", "kg")
