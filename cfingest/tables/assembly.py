"""The readings of a file's tables, put together as one batch."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cfingest.batch import Batch, Frequency, SeriesInfo, SourceError
from cfingest.cells import CellError, fold, quote
from cfingest.numbers import Numbers, parse_numbers
from cfingest.tables.descriptions import Description, reconcile
from cfingest.tables.frequency import MONTHS_IN, Days, Span, first_days, recognise
from cfingest.tables.grid import Indices
from cfingest.tables.labels import Mask
from cfingest.tables.naming import JOINER, Identity
from cfingest.tables.readings import Readings
from cfingest.tables.settings import TableSettings

_NEVER = np.iinfo(np.int64).min


class _Cells:
    """The value cells of several tables, end to end."""

    def __init__(self, tables: Sequence[Readings]) -> None:
        self.tables = tables
        self.starts = np.cumsum([0, *(len(table.series) for table in tables)])
        self.identities = [identity for table in tables for identity in table.identities]
        offsets = np.cumsum([0, *(len(table.identities) for table in tables)])
        self.identity = np.concatenate(
            [t.series + offset for t, offset in zip(tables, offsets, strict=False)]
        )

    def __getitem__(self, field: str) -> NDArray:  # type: ignore[type-arg]
        parts = [getattr(table, field) for table in self.tables]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def locate(self, index: int) -> str:
        table = int(np.searchsorted(self.starts, index, side="right")) - 1
        return (
            f"{self.tables[table].grid.place}, {self.tables[table].locate(int(index - self.starts[table]))}"
        )


def assemble(tables: Sequence[Readings], name: str, settings: TableSettings, skipped: list[str]) -> Batch:
    cells = _Cells(tables)
    names, failures = _select(cells.identities, name, settings)
    if failures and not any(np.ptp(table.days) for table in tables):  # an issue lists what is sold today
        skipped, failures = skipped + failures, []
    codes, labels = pd.factorize(pd.Series(names, dtype=object))
    series = codes[cells.identity]
    at = np.flatnonzero(series >= 0)
    numbers = _read_numbers(cells, at, settings)
    is_known = ~np.isnan(numbers.values)
    if not is_known.any():
        raise SourceError(f"{name} has no values: every price is blank or marked as missing")

    at = at[is_known]
    days, frequencies, is_kept = _settle_periods(cells, at, series[at], list(labels), settings, skipped)
    rows = pd.DataFrame(
        {
            "series": pd.Categorical.from_codes(series[at], pd.Index(labels, dtype=str)),
            "period": days.astype("datetime64[us]"),
            "value": numbers.values[is_known],
            "published": cells["published"][at],
            "is_provisional": numbers.is_provisional[is_known] | cells["is_provisional"][at],
        },
        index=at,
        copy=False,
    )
    if not is_kept.all():
        rows = rows[is_kept]
    signs = None if numbers.units is None else pd.Series(numbers.units[is_known], at)
    descriptions = _describe(cells, rows, names, dict(zip(labels, frequencies, strict=True)), signs, name)
    infos, contradicting, conflicts = reconcile(list(descriptions.values()))
    if contradicting:
        rows = rows[~np.isin(cells.identity[rows.index], np.array(list(descriptions))[contradicting])]
    rows = _settle_duplicates(rows, cells, settings)
    if empty := [label for label in labels if label not in infos]:
        skipped.append(f"{name}: no values for {', '.join(empty[:10])}" + " and more" * (len(empty) > 10))
        rows["series"] = rows["series"].cat.remove_categories(empty)
    return Batch(rows.reset_index(drop=True), infos, skipped=tuple(skipped), failures=(*failures, *conflicts))


def _select(
    identities: Sequence[Identity], file_name: str, settings: TableSettings
) -> tuple[list[str | None], list[str]]:
    """The name of each series, or None if it is not wanted; and the wanted ones that the table lacks."""
    names: list[str | None] = [identity.name for identity in identities]
    if not settings.series:
        return names, []
    if isinstance(settings.series, dict):
        wanted = [(new, label) for new, labels in settings.series.items() for label in labels]
    else:
        wanted = [("", label) for label in settings.series]
    whole = [{fold(identity.name), fold(identity.title or identity.name)} for identity in identities]
    parts = [set(map(fold, identity.name.split(JOINER))) for identity in identities]
    chosen: list[str | None] = [None] * len(names)
    absent = {}
    for new, label in wanted:
        key = fold(label.replace("*", "\N{BULLET}")).replace("\N{BULLET}", "*")
        pattern = re.sub(r"[\[?]", r"[\g<0>]", key)
        found = [index for index, spellings in enumerate(whole) if key in spellings]
        found = found or [index for index, spellings in enumerate(parts) if key in spellings]
        found = found or [
            i for i, texts in enumerate(whole) if any(fnmatchcase(text, pattern) for text in texts)
        ]
        if new and len(matched := list(dict.fromkeys(identities[index].name for index in found))) > 1:
            raise SourceError(
                f"{file_name}: {label!r} in `series` matches both {matched[0]!r} and {matched[1]!r}; spell out one"
            )
        for index in found:
            chosen[index] = new or names[index]
        if not found:
            nearest = get_close_matches(label, [identity.name for identity in identities], 1, 0.0)
            absent[new or label] = f"{file_name} has no series {label!r}; the nearest is {nearest[0]!r}"
    failures = [message for name, message in absent.items() if name not in chosen]
    if not any(chosen):
        raise SourceError(failures[0])
    return chosen, failures


def _read_numbers(cells: _Cells, at: Indices, settings: TableSettings) -> Numbers:
    texts = pa.concat_arrays([table.cells for table in cells.tables])
    # Chinese is always written with a decimal point.
    is_chinese = any(re.search("[\u4e00-\u9fff]", identity.name) for identity in cells.identities[:100])
    try:
        return parse_numbers(
            texts if len(at) == len(texts) else texts.take(at),
            settings.decimal,
            likely_decimal="." if is_chinese else cells.tables[0].grid.likely_decimal,
            is_typed=cells["is_typed"][at],
            missing=settings.missing,
        )
    except CellError as error:
        raise SourceError(f"{cells.locate(at[error.index])}: {error}") from None


def _settle_periods(
    cells: _Cells, at: Indices, series: Indices, names: list[str], settings: TableSettings, skipped: list[str]
) -> tuple[Days, list[Frequency], Mask]:
    """Each cell's period, each series' frequency, and the cells that are not sums or means of finer ones."""
    days, spans = cells["days"][at], cells["spans"][at]
    lengths = np.maximum(spans, Span.MONTH)  # months and dates mix where a spreadsheet has reformatted some
    if settings.frequency:
        declared = max(Span[settings.frequency.upper()], Span.MONTH)
        is_kept = (lengths == declared) | (
            (spans <= Span.DAY) if (lengths == declared).any() else lengths < declared
        )
        if not is_kept.any():
            raise SourceError(
                f'{cells.locate(at[0])}: the periods are longer than frequency = "{settings.frequency}"'
            )
        return first_days(days, settings.frequency), [settings.frequency] * len(names), is_kept

    finest = np.full(len(names), Span.YEAR, np.int8)
    np.minimum.at(finest, series, spans)
    is_kept = lengths == np.maximum(finest, Span.MONTH)[series]
    if not is_kept.all():
        first = cells.locate(at[np.argmin(is_kept)])
        skipped.append(f"{first} and {(~is_kept).sum() - 1} more: a year or quarter among shorter periods")

    # Series and day in one number: a single sort finds the distinct days of every series.
    earliest = days.min()
    keys = np.sort((series << 20 | (days - earliest).astype(np.int64))[is_kept])
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    own_days = np.split(
        earliest + (keys & (1 << 20) - 1), np.searchsorted(keys >> 20, np.arange(1, len(names)))
    )
    dated = np.sort(pd.unique(days[spans == Span.DAY].astype(np.int64))).astype(days.dtype)
    table = recognise(dated, Span.DAY) if len(dated) else None
    known: dict[tuple[bytes, int], Frequency] = {}  # most series of a table share their days
    frequencies = []
    for own, span in zip(own_days, finest, strict=True):
        if (key := (own.tobytes(), span)) not in known:
            known[key] = recognise(own, Span(span), table)
        frequencies.append(known[key])

    codes, distinct = pd.factorize(days.astype(np.int64))
    starts = np.array([first_days(distinct.astype(days.dtype), frequency) for frequency in MONTHS_IN])
    which = np.array([list(MONTHS_IN).index(frequency) for frequency in frequencies])
    return starts[which[series], codes], frequencies, is_kept


def _settle_duplicates(rows: pd.DataFrame, cells: _Cells, settings: TableSettings) -> pd.DataFrame:
    days = rows["period"].to_numpy().astype("datetime64[D]").astype(np.int64)
    keys = np.sort(rows["series"].cat.codes.to_numpy(np.int64) << 20 | days - days.min())
    if (keys[1:] != keys[:-1]).all():
        return rows
    identity = ["series", "period", "published"]
    if settings.duplicates == "mean":
        rows["value"] = rows.groupby(identity, dropna=False, observed=True)["value"].transform("mean")
    elif settings.duplicates == "error" and (clash := find_clash(rows)) is not None:
        first, second = clash.itertuples()
        places = cells.locate(first.Index), cells.locate(second.Index)
        raise SourceError(
            f"{places[0]} and {places[1].removeprefix(places[0].rpartition(', ')[0] + ', ')} give two values for"
            f" {quote(first.series)} on {first.period:%Y-%m-%d}: {first.value:.10g} and {second.value:.10g};"
            ' correct one, tell them apart with `key_columns`, or set duplicates = "mean", "first" or "last"'
        )
    return rows.drop_duplicates(identity, keep="last" if settings.duplicates == "last" else "first")


def find_clash(rows: pd.DataFrame) -> pd.DataFrame | None:
    """The first two rows with different values for one series, period and release."""
    identity = ["series", "period", "published"]
    repeated = rows[rows.duplicated(identity, keep=False)].drop_duplicates([*identity, "value"])
    repeated = repeated[repeated.duplicated(identity, keep=False)]
    if repeated.empty:
        return None
    groups = repeated.groupby(identity, dropna=False, observed=True, sort=False).ngroup().to_numpy()
    return repeated[groups == groups[0]].head(2)


def _describe(
    cells: _Cells,
    rows: pd.DataFrame,
    names: Sequence[str | None],
    frequencies: dict[str, Frequency],
    signs: "pd.Series[str] | None",
    file_name: str,
) -> dict[int, Description]:
    """What is said of the rows of each identity that has any."""
    identity = cells.identity[rows.index.to_numpy()]
    last = np.full(len(names), _NEVER)
    np.maximum.at(last, identity, rows["period"].to_numpy().view(np.int64))
    written = (
        {} if signs is None else signs[signs != ""].groupby(cells.identity[signs.index[signs != ""]]).last()
    )
    descriptions = {}
    for index in np.flatnonzero(last > _NEVER).tolist():
        known, name = cells.identities[index], names[index] or ""
        title = known.title or (None if name == known.name else known.name)
        unit = known.unit or written.get(index)
        info = SeriesInfo(frequencies[name], title, unit, known.tax_basis, known.is_cumulative)
        descriptions[index] = Description(name, info, int(last[index]), file_name)
    return descriptions
