"""Price tables to observations. docs/tables.md describes what is recognised."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd

from cfingest.batch import ROW_COLUMNS, Batch, SourceError
from cfingest.formats.detection import read_grids
from cfingest.parsing.cells import quote
from cfingest.parsing.units import Measure
from cfingest.tables.assembly import assemble, average_purchases, find_clash
from cfingest.tables.choosing import choose_tables
from cfingest.tables.descriptions import Description, find_double_prices, measure_of, reconcile
from cfingest.tables.settings import TableSettings
from cfingest.tables.value_cells import ValueCells
from cfingest.tables.vocabulary import series_key

Coverage = Literal["whole", "span", "part"]


def read_table(content: bytes, name: str, settings: TableSettings, *, title: str | None = None) -> Batch:
    """Read a file or a download, or raise `SourceError`.

    `name` is its file name or address, and `title` the text of its link or page. A bulletin that does not
    state its period takes it from these.
    """
    titles = [title, name] if title else [name]
    tables, skipped, left_out = choose_tables(read_grids(content, name, settings), name, settings, titles)
    batch = assemble(tables, name, settings, skipped)
    return replace(batch, left_out=tuple(left_out), recognised=_declare(tables))


def _declare(tables: Sequence[ValueCells]) -> dict[str, Any]:
    """The settings that place a file's only table."""
    layout, grid = tables[0].layout, tables[0].grid
    if len(tables) > 1 or grid.pages:
        return {}
    cells = f"{grid.letter(0)}{grid.top + layout.header.top + 1}:{grid.letter(grid.width - 1)}"
    place = {"range": cells, "header_rows": layout.start - layout.header.top}
    return {"sheet": grid.sheet, **place} if grid.sheet else place


def read_tables(contents: Mapping[str, bytes], settings: TableSettings) -> Batch:
    """Read a set of local files, by name, as one whole."""
    batches = {name: read_table(content, name, settings) for name, content in contents.items()}
    daily = {s for batch in batches.values() for s, info in batch.series.items() if info.frequency == "day"}
    for name, batch in batches.items():
        # Among daily files, the one for the 1st or the 31st does not stand for its month.
        if batch.rows["period"].nunique() == 1 and all(
            series in daily and info.frequency == "month" for series, info in batch.series.items()
        ):
            batches[name] = read_table(contents[name], name, settings.model_copy(update={"frequency": "day"}))
    return merge(batches, "whole")


def merge(batches: Mapping[str, Batch], coverage: Coverage) -> Batch:
    """One batch from those of several files, by name. Raises `SourceError` where two disagree."""
    if len(batches) == 1:
        return replace(next(iter(batches.values())), coverage=coverage)
    descriptions: list[Description] = []
    frames = {}
    spellings = _choose_spellings(batches.values())
    for file_name, batch in batches.items():
        names = {name: spellings.get(name, name) for name in batch.series}
        frames[file_name] = batch.rows.assign(series=batch.rows["series"].astype(str).map(names))
        last = frames[file_name].groupby("series")["period"].max().to_dict()
        descriptions += [
            Description(name, batch.series[written], last[name], file_name)
            for written, name in names.items()
            if name in last
        ]
    _check_frequencies(descriptions)
    infos, contradicting = reconcile(descriptions)
    measures: dict[str, dict[str, Measure]] = {}
    for name, info, _, file_name in (descriptions[index] for index in contradicting):
        measures.setdefault(file_name, {})[name] = measure_of(info)
    for file_name, by_series in measures.items():
        frame, stated = frames[file_name], frames[file_name]["series"].map(by_series.get)
        frame["measure"] = (
            frame["measure"].where(frame["measure"].notna(), stated) if "measure" in frame else stated
        )
    rows = pd.concat(frames) if frames else _no_rows()
    is_double, conflicts = find_double_prices(rows, infos, " and ".join(list(measures)[:3]))
    rows = rows[~is_double]
    if "quantity" in rows:  # a purchase that two files both list is one
        rows = average_purchases(rows.drop_duplicates(["series", "period", "published", "value", "quantity"]))
    if (clash := find_clash(rows)) is not None:
        first, second = clash.itertuples()
        raise SourceError(
            f"{first.Index[0]} and {second.Index[0]} disagree: {quote(first.series)} on"
            f" {first.period:%Y-%m-%d} is {first.value:.10g} in one and {second.value:.10g} in the other;"
            " correct or remove one, or add a `published` column"
        )
    rows = rows.sort_values("is_provisional", kind="stable").drop_duplicates(
        ["series", "period", "published"]
    )
    return Batch(
        rows.sort_values(["series", "period", "published"], ignore_index=True),
        infos,
        coverage,
        skipped=tuple(note for batch in batches.values() for note in batch.skipped),
        failures=(*(failure for batch in batches.values() for failure in batch.failures), *conflicts),
        left_out=tuple(note for batch in batches.values() for note in batch.left_out),
    )


def _choose_spellings(batches: Iterable[Batch]) -> dict[str, str]:
    """One name for what the issues of a bulletin spell differently. Two labels of one file are two series."""
    chosen: dict[str, str] = {}
    keys: dict[str, str] = {}
    doubled = set()
    for batch in batches:
        own = {name: keys.get(name) or series_key(name) for name in batch.series}
        doubled |= {key for key, count in Counter(own.values()).items() if count > 1}
        for name, key in own.items():
            if name.startswith("0") > chosen.setdefault(key, name).startswith("0"):
                chosen[key] = name  # the code that has kept its zeros
        keys |= own
    return {name: chosen[key] for name, key in keys.items() if key not in doubled}


def _check_frequencies(descriptions: Sequence[Description]) -> None:
    firsts: dict[str, Description] = {}
    for other in descriptions:
        first = firsts.setdefault(other.name, other)
        if first.info.frequency != other.info.frequency:
            raise SourceError(
                f"{first.file_name} and {other.file_name} disagree: {quote(other.name)} is by"
                f" {first.info.frequency} in one and by {other.info.frequency} in the other; set `frequency`"
            )


def _no_rows() -> pd.DataFrame:
    types = ("str", "datetime64[us]", "float64", "datetime64[us]", "bool")
    return pd.DataFrame(
        {column: pd.Series(dtype=kind) for column, kind in zip(ROW_COLUMNS, types, strict=True)}
    )
