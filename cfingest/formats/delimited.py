"""CSV and its relatives, all read by Arrow."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid, check_size

_SAMPLE = 1 << 15  # characters, on which the separator is judged
_STAND_IN = "\x1f"  # for a separator that Arrow cannot take, which is any but one ASCII character
_END = "\x1e"  # a last line of our own, which an open quote would swallow


def read_delimited(text: str, name: str, separator: str | None = None) -> Grid:
    if stated := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's hint
        separator, text = separator or stated[1], text[stated.end() :]
    sample = text[:_SAMPLE]
    if not separator and sample.count("\t,") > max(sample.count("\n"), 0.9 * sample.count("\t")):
        separator = "\t,"  # China's NBS ends each cell so, and leaves the commas in labels unquoted
    separator = separator or max("\t;|,，", key=lambda candidate: _count_split(sample, candidate))
    likely_decimal = "." if separator.endswith(",") else None

    lengths = _count_cells(text[: max(_SAMPLE, 3 * text.find("\n"))], separator)
    usual = int(np.bincount(lengths[lengths > 1], minlength=2)[1:].argmax()) + 1
    text, separator = _prepare(text + (_END if text.endswith("\n") else f"\n{_END}"), separator)
    table, uneven = _parse(text, separator, usual)
    height, width = len(table) + len(uneven), max([usual, *(row.actual_columns for row in uneven)])
    ends_uneven = uneven and uneven[-1].number == height
    if (uneven.pop().text if ends_uneven else table[0][-1].as_py()) != _END:
        raise SourceError(f"{name}, row {height}: a quote is opened and never closed; correct it")
    height -= 1
    check_size(height, width, name)
    if uneven:
        table = _restore(table, uneven, separator)
    cells = pa.concat_arrays([chunk for column in table.slice(0, height) for chunk in column.chunks])
    is_plain = text.isascii() and " " not in text and "\t" not in text and '"' not in text
    cells = cells if is_plain else pc.utf8_trim_whitespace(cells)
    return Grid(cells, height, width, name, likely_decimal=likely_decimal, is_delimited=True)


def _prepare(text: str, separator: str) -> tuple[str, str]:
    """The text and its separator as Arrow takes them, with no blanks before an opening quote."""
    if separator == " ":
        text = re.sub(r"(?m)^ +| +(?= )", "", text)
    elif '"' in text and f"{separator} " in text:
        text = re.sub(rf'(?<={re.escape(separator)}) +(?="[^"{re.escape(separator)}\r\n])', "", text)
    if len(separator.encode()) > 1:
        return text.replace(separator, _STAND_IN), _STAND_IN
    return text, separator


def _parse(text: str, separator: str, width: int) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    """The rows that have `width` cells, and the others, such as titles and footers."""
    uneven: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    names, content = [str(column) for column in range(width)], text.encode()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return table, uneven


def _count_cells(sample: str, separator: str) -> np.ndarray:
    """Of each row that has several."""
    return np.array([row.actual_columns for row in _parse(*_prepare(sample, separator), 1)[1]], np.int64)


def _count_split(sample: str, separator: str) -> int:
    return len(_count_cells(sample, separator)) if separator in sample else 0


def _restore(table: pa.Table, uneven: list[pyarrow.csv.InvalidRow], separator: str) -> pa.Table:
    """The table with its uneven rows back in their places, and every row padded to the longest."""
    by_length = defaultdict(list)
    for row in uneven:
        by_length[row.actual_columns].append(row)
    parts = [table]
    for length, rows in by_length.items():
        parts.append(_parse("".join(f"{row.text}\n" for row in rows), separator, length)[0])
    places = np.array([row.number - 1 for rows in by_length.values() for row in rows])
    order = np.concatenate([np.delete(np.arange(len(table) + len(uneven)), places), places]).argsort()
    padded = pa.concat_tables(parts, promote_options="default").take(order)
    return pa.table([pc.fill_null(column, "") for column in padded], padded.column_names)
