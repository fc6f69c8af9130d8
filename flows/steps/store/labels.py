"""Recognising a series whose label is written another way, such as `SAND` for `sand`."""

from collections.abc import Collection
from dataclasses import replace

from cfingest.batch import Batch
from cfingest.parsing.cells import fold


def respell(batch: Batch, known: Collection[str]) -> Batch:
    """The batch with each new label spelt as the source first had it, if only case and blanks differ.

    Two labels that give the same period are two series, however alike they are.
    """
    new = [label for label in batch.series if label not in known]
    if not new:
        return batch
    spellings, renamed, rows = {fold(label): label for label in known}, {}, batch.rows
    for label in new:
        if (first := spellings.setdefault(fold(label), label)) != label:
            renamed[label] = first
    if not renamed:
        return batch
    written = rows["series"].astype(str)
    joined = rows.assign(series=written.map(renamed).fillna(written))
    clashes = set(joined["series"][joined.duplicated(["series", "period", "published"], keep=False)])
    renamed = {label: first for label, first in renamed.items() if first not in clashes}
    series = {label: info for label, info in batch.series.items() if label not in renamed}
    for label, first in list(renamed.items()):
        info = batch.series[label]
        kept = series.setdefault(first, info)
        if (kept.frequency, kept.unit, kept.tax_basis) != (info.frequency, info.unit, info.tax_basis):
            series[label] = info
            del renamed[label]
    return replace(batch, rows=rows.assign(series=written.map(renamed).fillna(written)), series=series)
