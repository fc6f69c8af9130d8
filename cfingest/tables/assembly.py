"""The value cells of a file's tables, put together as one batch."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cfingest.batch import Batch, Frequency, SeriesInfo, SettingError, SourceError
from cfingest.parsing.cells import CellError, quote
from cfingest.parsing.numbers import Numbers, parse_numbers
from cfingest.parsing.units import Measure, complete_unit, unit_of_cell
from cfingest.tables.descriptions import Description, find_double_prices, measure_of, reconcile
from cfingest.tables.frequency import settle_periods
from cfingest.tables.labels import Mask
from cfingest.tables.selection import select
from cfingest.tables.settings import TableSettings
from cfingest.tables.value_cells import ValueCells

_NEVER = np.iinfo(np.int64).min
_ROW_KEY = ["series", "period", "published"]
# Where these scripts are written, or these currencies are paid, the decimal mark is always a point.
_DECIMAL_POINT = re.compile(r"[\u0e01-\u0e4e\u3040-\u9fff\uac00-\ud7a3£¥₹]|\bRs\b")
_MICROSECONDS_A_DAY = 86_400_000_000


def _chain(parts: Sequence[NDArray[Any]], sizes: Sequence[int] | None = None) -> NDArray[Any]:
    """Arrays end to end. With `sizes`, they hold positions in lists of those sizes, also put end to end."""
    if len(parts) == 1:
        return parts[0]
    if sizes:
        parts = [part + offset for part, offset in zip(parts, np.cumsum([0, *sizes[:-1]]), strict=True)]
    return np.concatenate(parts)


class _Cells:
    """The value cells of several tables that are still in play."""

    def __init__(self, tables: Sequence[ValueCells]) -> None:
        self.tables = tables
        self.identities = [identity for table in tables for identity in table.identities]
        self.days = _chain([table.dates.days.ravel() for table in tables])
        self.spans = _chain([table.dates.spans.ravel() for table in tables])
        self.fields = {
            "identity": _chain([t.series for t in tables], [len(t.identities) for t in tables]),
            "date": _chain([t.periods for t in tables], [t.dates.days.size for t in tables]),
            "published": _chain([table.published for table in tables]),
            "is_provisional": _chain([table.is_provisional for table in tables]),
            "is_typed": _chain([table.is_typed for table in tables]),
            "position": np.arange(sum(len(table.series) for table in tables)),
        }
        if any(table.quantities is not None for table in tables):
            unknown = [np.full(len(table.series), np.nan) for table in tables]
            pairs = list(zip(tables, unknown, strict=True))
            self.fields["quantity"] = _chain(
                [none if t.quantities is None else t.quantities for t, none in pairs]
            )
            self.fields["is_extended"] = _chain([np.full(len(t.series), t.is_extended) for t in tables])

    def __getitem__(self, field: str) -> NDArray[Any]:
        return self.fields[field]

    def keep(self, is_kept: Mask) -> None:
        if not is_kept.all():
            self.fields = {field: values[is_kept] for field, values in self.fields.items()}

    def locate(self, index: int) -> tuple[str, str]:
        """The table and the cell."""
        position, tables = int(self["position"][index]), iter(self.tables)
        while position >= len((table := next(tables)).series):
            position -= len(table.series)
        return table.grid.place, table.locate(position)


def assemble(tables: Sequence[ValueCells], name: str, settings: TableSettings, skipped: list[str]) -> Batch:
    cells = _Cells(tables)
    names, failures = select(cells.identities, name, settings)
    if not np.ptp(cells.days):  # one issue of a bulletin lists only what is sold that month
        skipped, failures = skipped + failures, []
    if not settings.series and (
        changes := [i.name for i, n in zip(cells.identities, names, strict=True) if not n]
    ):
        skipped.append(f"{name}: {', '.join(map(quote, changes[:10]))} (changes, not prices)")
    codes, labels = pd.factorize(pd.Series(names, dtype=str))
    cells.fields["series"] = codes[cells["identity"]]
    cells.keep(cells["series"] >= 0)

    numbers = _read_numbers(cells, settings)
    cells.fields.update(value=numbers.values, is_provisional=cells["is_provisional"] | numbers.is_provisional)
    if numbers.units is not None:
        cells.fields["unit"] = numbers.units
    if "quantity" in cells.fields:
        cells.fields["value"] = np.where(
            cells["is_extended"], numbers.values / cells["quantity"], numbers.values
        )
    cells.keep(~np.isnan(cells["value"]))
    if not settings.holds_indicators:
        _skip_free_lines(cells, skipped)
    if not len(cells["value"]):
        raise SourceError(f"{name} has no values: every price is blank or marked as missing")

    cells.fields["period"], frequencies, is_kept = settle_periods(
        cells.days, cells.spans, cells["date"], cells["series"], len(labels), settings.frequency
    )
    if not is_kept.all():
        first = ", ".join(cells.locate(int(np.argmin(is_kept))))
        if not is_kept.any():
            raise SourceError(f'{first}: the periods are longer than frequency = "{settings.frequency}"')
        skipped.append(f"{first} and {(~is_kept).sum() - 1} more (periods of another length)")
    cells.keep(is_kept)

    descriptions = _describe(cells, names, dict(zip(labels.tolist(), frequencies, strict=True)), name)
    infos, contradicting = reconcile(list(descriptions.values()))

    columns: dict[str, Any] = {
        column: np.require(cells[column], requirements="W")
        for column in ("period", "value", "published", "is_provisional", "quantity")
        if column in cells.fields
    }
    rows = pd.DataFrame({"series": pd.Categorical.from_codes(cells["series"], labels), **columns}, copy=False)
    if "unit" in cells.fields:
        rows["measure"] = _odd_measures(cells, descriptions, infos)
    elif contradicting:
        identities = np.array(list(descriptions))[contradicting].tolist()
        measures = {identity: measure_of(descriptions[identity].info) for identity in identities}
        rows["measure"] = pd.Series(cells["identity"]).map(measures.get)
    is_double, conflicts = find_double_prices(rows, infos, name)
    if conflicts:
        cells.keep(~is_double)
        rows = rows[~is_double].reset_index(drop=True)
    rows = _settle_duplicates(rows, cells, settings)
    if empty := [label for label in labels.tolist() if label not in infos]:
        skipped.append(f"{name}: no values for {', '.join(empty[:10])}" + " and more" * (len(empty) > 10))
        rows["series"] = rows["series"].cat.remove_categories(empty)
    return Batch(rows, infos, skipped=tuple(skipped), failures=(*failures, *conflicts))


def _skip_free_lines(cells: _Cells, skipped: list[str]) -> None:
    """What a buyer got for nothing, such as a delivery or a sample, says nothing of a price."""
    has_supplier = np.array([bool(info.supplier) for _, info in cells.identities])
    if "quantity" not in cells.fields and not has_supplier.any():
        return
    is_purchase = has_supplier[cells["identity"]] | (cells.fields.get("quantity", 0) > 0)
    if (is_free := is_purchase & (cells["value"] == 0)).any():
        more = f" and {is_free.sum() - 1:,} more" * bool(is_free.sum() > 1)
        skipped.append(
            f"{', '.join(cells.locate(int(is_free.argmax())))}{more} (free of charge, so no price)"
        )
        cells.keep(~is_free)


def _odd_measures(
    cells: _Cells, descriptions: dict[int, Description], infos: dict[str, SeriesInfo]
) -> list[Measure | None]:
    """By row, where it is not its series'."""
    pairs = list(zip(cells["identity"].tolist(), cells["unit"], strict=True))
    odd = {}
    for identity, written in set(pairs):
        name, info, *_ = descriptions[identity]
        own = Measure(unit_of_cell(written, info.unit), info.tax_basis)
        if measure_of(infos[name]).change_to(own):
            odd[identity, written] = own
    return [odd.get(pair) for pair in pairs]


def _read_numbers(cells: _Cells, settings: TableSettings) -> Numbers:
    parts = [table.cells for table in cells.tables]
    texts = parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
    texts_of = (f"{name} {info.unit}" for name, info in cells.identities[:100])
    has_point = any(map(_DECIMAL_POINT.search, texts_of))
    try:
        return parse_numbers(
            texts if len(cells["position"]) == len(texts) else texts.take(cells["position"]),
            settings.decimal,
            likely_decimal="." if has_point else cells.tables[0].grid.likely_decimal,
            is_typed=cells["is_typed"],
            missing=settings.missing,
        )
    except CellError as error:
        raise SettingError(
            f"{', '.join(cells.locate(error.index))}: {error.problem}", error.remedy, error.setting
        ) from None


def _describe(
    cells: _Cells, names: Sequence[str | None], frequencies: dict[str, Frequency], file_name: str
) -> dict[int, Description]:
    """What is said of each identity that has values."""
    last = np.full(len(names), _NEVER)
    np.maximum.at(last, cells["identity"], cells["period"].view(np.int64))
    written = {}  # in the cells themselves, as in `€53/t`
    if "unit" in cells.fields:
        has_unit = cells["unit"] != ""
        written = dict(zip(cells["identity"][has_unit].tolist(), cells["unit"][has_unit], strict=True))
    descriptions = {}
    for index, (known, name, newest) in enumerate(zip(cells.identities, names, last.tolist(), strict=True)):
        if name is not None and newest > _NEVER:
            unit = complete_unit(known.info.unit, written.get(index))
            info = replace(known.info, frequency=frequencies[name], unit=unit)
            if name != known.name:  # the `series` setting named it
                info = replace(info, title=info.title or known.name, material=None, former_names=())
            descriptions[index] = Description(name, info, newest, file_name)
    return descriptions


def _settle_duplicates(rows: pd.DataFrame, cells: _Cells, settings: TableSettings) -> pd.DataFrame:
    keys = (cells["series"] << 20) + cells["period"].view(np.int64) // _MICROSECONDS_A_DAY
    keys.sort()
    if (keys[1:] != keys[:-1]).all():
        return rows
    if "quantity" in rows and settings.duplicates in ("error", "mean"):
        rows = average_purchases(rows)
    elif settings.duplicates == "mean":
        rows["value"] = rows.groupby(_ROW_KEY, dropna=False, observed=True)["value"].transform("mean")
    elif settings.duplicates == "error" and (clash := find_clash(rows)) is not None:
        first, second = clash.itertuples()
        (table, cell), (other_table, other) = cells.locate(first.Index), cells.locate(second.Index)
        other = other if other_table == table else f"{other_table}, {other}"
        raise SettingError(
            f"{table}, {cell} and {other} give two values for {quote(first.series)} on"
            f" {first.period:%Y-%m-%d}: {first.value:.10g} and {second.value:.10g}",
            'correct one, tell them apart with `key_columns`, or set duplicates = "mean", "first" or "last"',
        )
    keep = "last" if settings.duplicates == "last" else "first"
    return rows.drop_duplicates(_ROW_KEY, keep=keep, ignore_index=True)


def average_purchases(rows: pd.DataFrame) -> pd.DataFrame:
    """Each row with the mean by quantity, and the total quantity, of its series and period.

    A purchase of unknown quantity counts as the mean of the others.
    """
    groups = rows.groupby(_ROW_KEY, dropna=False, observed=True).ngroup()
    known = rows["quantity"].fillna(rows["quantity"].groupby(groups).transform("mean"))
    weights = known.fillna(1)
    mean = (rows["value"] * weights).groupby(groups).transform("sum") / weights.groupby(groups).transform(
        "sum"
    )
    is_uniform = rows["value"].groupby(groups).transform("nunique") == 1  # spared the rounding of a division
    total = known.groupby(groups).transform("sum").where(known.notna())
    return rows.assign(value=rows["value"].where(is_uniform, mean), quantity=total)


def find_clash(rows: pd.DataFrame) -> pd.DataFrame | None:
    """The first two rows with different values for one series, period and release."""
    repeated = rows[rows.duplicated(_ROW_KEY, keep=False)].drop_duplicates([*_ROW_KEY, "value"])
    repeated = repeated[repeated.duplicated(_ROW_KEY, keep=False)]
    if repeated.empty:
        return None
    groups = repeated.groupby(_ROW_KEY, dropna=False, observed=True, sort=False).ngroup().to_numpy()
    return repeated[groups == groups[0]].head(2)
