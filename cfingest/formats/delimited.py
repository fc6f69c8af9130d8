"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid, check_size

_SAMPLE = 1 << 15  # characters; the separator is judged on them, and a longer text goes to Arrow
_MOST_SHORT_ROWS = 200
_TAB_COMMA = "\x1f"
_END = "\x1e"  # a last line of our own, which an open quote would swallow


def read_delimited(text: str, name: str, separator: str | None = None) -> Grid:
    if stated := re.match(r'"?sep=(.)"?(?=[\r\n])', text):  # Excel's hint
        separator, text = separator or stated[1], text[stated.end() :]
    sample = text[:_SAMPLE]
    if not separator and sample.count("\t,") > max(sample.count("\n"), 0.9 * sample.count("\t")):
        # China's NBS ends each cell with a tab and a comma, and leaves the commas in labels unquoted.
        separator, text = _TAB_COMMA, text.replace("\t,", _TAB_COMMA)
    try:
        separator = separator or max("\t;|,，", key=lambda candidate: _regularity(sample, candidate)[0])
        likely_decimal = "." if separator in (",", _TAB_COMMA) else None
        is_regular = '"' not in text or (text.count('"') % 2 == 0 and f'{separator} "' not in sample)
        if len(text) > _SAMPLE and separator.isascii() and is_regular:
            width = _regularity(text[: max(_SAMPLE, 3 * text.find("\n"))], separator)[1]
            with suppress(pa.ArrowInvalid):  # many rows differ in length
                cells = _read_rectangle(text, separator, width)
                check_size(len(cells) // width, width, name)
                return Grid(
                    cells, len(cells) // width, width, name, likely_decimal=likely_decimal, is_delimited=True
                )
        *rows, last = _split(f"{text}\n{_END}", separator)
    except csv.Error as error:
        raise SourceError(f"{name} is not a readable table ({error}); look for an unclosed quote") from None
    if last != [_END]:
        raise SourceError(f"{name}, row {len(rows) + 1}: a quote is opened and never closed; correct it")
    return Grid.from_rows(rows, name, likely_decimal=likely_decimal, is_delimited=True)


def _split(text: str, separator: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))


def _regularity(sample: str, separator: str) -> tuple[int, int]:
    """How many lines the separator splits, and the commonest number of cells."""
    if separator not in sample:
        return 0, 1
    widths = Counter(len(row) for row in _split(sample, separator) if len(row) > 1)
    return widths.total(), max(widths, key=widths.__getitem__, default=1)


def _read_rectangle(text: str, separator: str, width: int) -> pa.Array:
    """The cells, column after column. Raises `ArrowInvalid` unless all but a few rows have this width."""
    short: list[pyarrow.csv.InvalidRow] = []  # titles and footers

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        short.append(row)
        return "skip" if row.actual_columns < width and len(short) <= _MOST_SHORT_ROWS else "error"

    names = [str(column) for column in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values='"' in text,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    parts, start = [], 0
    for count, row in enumerate(short):
        stop = row.number - 1 - count
        padded = zip_longest(names, _split(row.text, separator)[0], fillvalue="")
        parts += [table.slice(start, stop - start), pa.table({name: [cell] for name, cell in padded})]
        start = stop
    table = pa.concat_tables([*parts, table.slice(start)])
    cells = pa.concat_arrays([chunk for column in table for chunk in column.chunks])
    is_plain = text.isascii() and " " not in text and "\t" not in text and '"' not in text
    return cells if is_plain else pc.utf8_trim_whitespace(cells)
