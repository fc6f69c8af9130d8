"""Parquet files, which is also the form in which a query's result is read and archived."""

import io
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid, check_size


def read_parquet(content: bytes, name: str) -> Grid:
    """The columns under their names. pandas reads it, since only pandas knows its own periods and index."""
    try:
        file = pq.ParquetFile(io.BytesIO(content))
        check_size(file.metadata.num_rows, file.metadata.num_columns, name)
        frame = file.read().to_pandas(date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise SourceError(f"{name} is not a readable Parquet file ({error}); write it again") from None
    if frame.index.names != [None] or not pd.api.types.is_integer_dtype(frame.index):  # not row numbers
        frame = frame.reset_index(names=[level or "" for level in frame.index.names], allow_duplicates=True)
    cells = [pa.array([], pa.large_string())]
    is_typed = np.zeros((frame.shape[1], len(frame) + 1), bool)
    for position, (heading, column) in enumerate(frame.items()):
        cells += [pa.array([str(heading)], pa.large_string()), _as_text(column)]
        is_typed[position, 1:] = column.notna() & _holds_numbers(column)
    text = pc.utf8_trim_whitespace(pa.concat_arrays(cells).fill_null(""))
    return Grid(text, len(frame) + 1, frame.shape[1], name, is_typed.ravel())


def write_parquet(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> bytes:
    content = io.BytesIO()
    pq.write_table(pa.table([*map(_as_array, zip(*rows, strict=True))], names=columns), content)
    return content.getvalue()


def _as_array(cells: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {datetime}:  # each keeps its own clock time, or a purchase could change months
        return pa.array([cell and cell.replace(tzinfo=None) for cell in cells])
    if kinds <= {int, float, Decimal} and kinds != {int}:
        return pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
    if kinds == {int} and all(abs(cell or 0) < 2**63 for cell in cells):
        return pa.array(cells)
    return pa.array([None if cell is None else str(cell) for cell in cells], pa.large_string())


def _holds_numbers(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("integer", "floating", "decimal")


def _as_text(column: pd.Series) -> pa.Array:
    if pd.api.types.is_datetime64_any_dtype(column):
        column = column.dt.tz_localize(None).dt.floor("s")  # of midnights alone, pandas writes the dates
    is_number = pd.api.types.is_any_real_numeric_dtype(column)
    return (
        pa.chunked_array([pa.array(column if is_number else column.astype("str"))])
        .cast(pa.large_string())
        .combine_chunks()
    )
