"""One description for a series that several rows, tables or files describe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cfingest.batch import SeriesInfo
from cfingest.parsing.cells import quote
from cfingest.parsing.units import Measure
from cfingest.tables.labels import Mask

# Where the newest description leaves one of these blank, an older one fills it.
_FACTS = ("unit", "tax_basis", "code", "specification", "category", "former_names")


class Description(NamedTuple):
    name: str
    info: SeriesInfo
    last: Any  # the newest period that it describes
    file_name: str


def measure_of(info: SeriesInfo) -> Measure:
    return Measure(info.unit, info.tax_basis)


def reconcile(descriptions: Sequence[Description]) -> tuple[dict[str, SeriesInfo], list[int]]:
    """The newest description of each series, and the positions of those with another unit or tax basis."""
    newest: dict[str, SeriesInfo] = {}
    contradicting = []
    for index in sorted(range(len(descriptions)), key=lambda index: descriptions[index].last, reverse=True):
        name, other, *_ = descriptions[index]
        known = newest.setdefault(name, other)
        if known is other:
            continue
        if measure_of(known).change_to(measure_of(other)):
            contradicting.append(index)
        else:
            newest[name] = replace(
                known, **{fact: getattr(known, fact) or getattr(other, fact) for fact in _FACTS}
            )
    return {other.name: newest[other.name] for other in descriptions}, contradicting


def find_double_prices(
    rows: pd.DataFrame, infos: Mapping[str, SeriesInfo], place: str
) -> tuple[Mask, list[str]]:
    """The rows that price a period a second time, in another measure, and a failure for each such series."""
    if "measure" not in rows:
        return np.zeros(len(rows), bool), []
    is_other = rows["measure"].notna().to_numpy()
    keys = pd.MultiIndex.from_frame(rows[["series", "period"]])
    is_double = is_other & keys.isin(keys[~is_other])
    return is_double, [
        f"{place}: {quote(name)} is priced in two ways for one period, so the earlier way was left out"
        f" ({measure.change_to(measure_of(infos[name]))}); convert it, or keep the two apart as two series"
        for name, measure in rows.loc[is_double, ["series", "measure"]]
        .drop_duplicates("series")
        .to_numpy()[:20]
    ]
