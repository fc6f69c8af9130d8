"""Price tables to observations. docs/tables.md describes what is recognised."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import pandas as pd

from cfingest.batch import ROW_COLUMNS, Batch, SourceError
from cfingest.formats.detection import read_grids
from cfingest.formats.grid import Grid
from cfingest.parsing.cells import fold, quote
from cfingest.parsing.units import Measure
from cfingest.tables.assembly import assemble, find_clash
from cfingest.tables.blocks import find_blocks
from cfingest.tables.descriptions import Description, find_rivals, measure_of, reconcile
from cfingest.tables.layout import NoTableError
from cfingest.tables.readings import Readings, take_readings
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import fact

Coverage = Literal["whole", "span", "part"]


def read_table(content: bytes, name: str, settings: TableSettings, *, title: str | None = None) -> Batch:
    """Read a file or a download, or raise `SourceError`.

    `name` is its file name or address, and `title` the text of its link or page. A bulletin that does not
    state its period takes it from these.
    """
    return _read(read_grids(content, name, settings), name, settings, title)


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


def _read(grids: Iterable[Grid], name: str, settings: TableSettings, title: str | None) -> Batch:
    titles = [title, name] if title else [name]
    position = settings.table if isinstance(settings.table, int) else None
    tables: list[Readings] = []
    skipped: list[str] = []
    refusals: list[NoTableError] = []
    count = 0
    for grid in grids:
        if tables and not _follows(tables[0].grid, grid, settings):
            setting = "sheet" if grid.sheet else "table"
            skipped.append(f"{grid.place} and what follows it (only the first is read; set `{setting}`)")
            break
        holds_many = grid.is_delimited or grid.sheet is not None
        count += not holds_many
        if position and not holds_many and count != position:
            continue
        try:
            for layout, body in find_blocks(grid, settings):
                count += holds_many
                if position in (None, count):
                    tables.append(take_readings(layout, body, settings, titles, skipped))
        except NoTableError as refusal:
            refusals.append(refusal)
            skipped.append(str(refusal).partition(";")[0])
        if position and tables:
            break
    if tables:
        return assemble(tables, name, settings, skipped)
    if refusals:  # a table that lacks only its period is the one that was meant
        raise SourceError(str(max(refusals, key=lambda refusal: "states no period" in str(refusal))))
    raise SourceError(f"{name} has no table {position}, only {count}" if position else f"{name} has no table")


def _follows(first: Grid, grid: Grid, settings: TableSettings) -> bool:
    """Whether a further sheet or table is read too."""
    if grid.sheet is not None:
        return settings.sheet is not None
    names_its_series = all(fact(list(table.titles), "code") for table in (first, grid))
    return bool(grid.pages) or isinstance(settings.table, str) or names_its_series


def merge(batches: Mapping[str, Batch], coverage: Coverage) -> Batch:
    """One batch from those of several files, by name. Raises `SourceError` where two disagree."""
    if len(batches) == 1:
        return replace(next(iter(batches.values())), coverage=coverage)
    spellings: dict[str, str] = {}
    descriptions: list[Description] = []
    frames = {}
    for file_name, batch in batches.items():
        # Issues of a bulletin differ in blanks and brackets, but two labels of one file are two series.
        names = {name: spellings.get(fold(name), name) for name in batch.series}
        if len(set(names.values())) < len(names):
            names = {name: name for name in names}
        spellings.update({fold(name): name for name in names.values()})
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
    is_rival, conflicts = find_rivals(rows, infos, " and ".join(list(measures)[:3]))
    rows = rows[~is_rival]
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
        tuple(note for batch in batches.values() for note in batch.skipped),
        (*(failure for batch in batches.values() for failure in batch.failures), *conflicts),
    )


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
