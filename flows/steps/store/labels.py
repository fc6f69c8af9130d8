"""Recognising a series whose label is written another way, such as `SAND` for `sand`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cfingest.batch import Batch, SeriesInfo
from cfingest.tables.vocabulary import series_key
from warehouse.sources import Feed


def respell(batch: Batch, known: Sequence[Feed]) -> Batch:
    """The batch with each new label as the source first had it.

    `known` has the stored feeds, from the oldest.
    Two labels that give the same period are two series, however alike they are.
    """
    stored = {feed.label: feed.title for feed in known}
    new = [label for label in batch.series if label not in stored]
    if not new:
        return batch
    spellings, renamed, rows = {series_key(f.label, f.supplier): f.label for f in known}, {}, batch.rows
    by_first_part, numbered = defaultdict(list), {}
    for key, label in spellings.items():
        if label not in batch.series:
            first, _, rest = key.partition("|")
            by_first_part[first].append(label)
            if first.isdecimal():  # a row's number, once taken for a code
                numbered[rest or series_key(stored[label] or "")] = label
    for label in new:
        info = batch.series[label]
        key = series_key(label, info.supplier)
        former = [name for name in info.former_names if name in stored and name not in batch.series]
        if key not in spellings and info.code:
            former += _find_described(key, info, by_first_part[key.partition("|")[0]])
        elif own := numbered.get(key) or numbered.get(series_key(info.title or label)):
            former.append(own)
        if (first := spellings.setdefault(key, former[0] if former else label)) != label:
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
        kept = series.setdefault(
            first, replace(info, title=info.title or label) if first.isdecimal() and not info.code else info
        )
        if (kept.frequency, kept.unit, kept.tax_basis) != (info.frequency, info.unit, info.tax_basis):
            series[label] = info
            del renamed[label]
    return replace(batch, rows=rows.assign(series=written.map(renamed).fillna(written)), series=series)


def _find_described(key: str, info: SeriesInfo, labels: list[str]) -> list[str]:
    """Of labels that begin with an item's code, those that only add its description; the likeliest first."""
    parts, description = set(key.split("|")), set(series_key(info.title or "").split("|"))
    stored = {label: set(series_key(label).split("|")) for label in reversed(labels)}
    fitting = [label for label, own in stored.items() if parts <= own]
    return sorted(fitting, key=lambda label: -len(stored[label] & description))
