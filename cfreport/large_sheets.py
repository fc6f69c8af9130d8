"""Tables of a million cells, whose rows are written as XML directly. XlsxWriter makes the rest of the file.

Its public methods take three times as long, even with `constant_memory`. This builds on private ones, so
pyproject.toml holds XlsxWriter to one minor version: raise that once tests/cfreport/test_sheets.py passes.
"""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from cfreport.sheets import FAINT, Column, Faint, cell_style, write_table

EXCEL_EPOCH = date(1899, 12, 30)
NOT_FINITE = re.compile("<v>(?:nan|-?inf)</v>")  # Excel would refuse the file, so the cell is left empty


class LargeSheet(Worksheet):
    body: Sequence[str] = ()

    def _write_rows(self) -> None:
        super()._write_rows()
        self.fh.writelines(self.body)

    def text_number(self, text: str) -> int:
        """Its place among the workbook's shared strings."""
        self.write(1, 0, text)
        return self.table.pop(1)[0].string


def write_large_table(
    book: Workbook, name: str, columns: Sequence[Column], rows: Iterable[Sequence[Any]], frozen: int = 1
) -> Worksheet:
    """As `write_table`, for numbers, which keep ten digits, `Faint` ones, text, dates and None."""
    sheet = write_table(book, name, columns, (), frozen=frozen, sheet_class=LargeSheet)
    plain, faint = (
        [book.add_format(cell_style(column) | more)._get_xf_index() for column in columns]
        for more in ({}, FAINT)
    )

    @cache
    def label(value: str | date | None, style: int) -> str:
        if isinstance(value, date):
            return f'<c s="{style}"><v>{(value - EXCEL_EPOCH).days}</v></c>'
        return f'<c s="{style}" t="s"><v>{sheet.text_number(value)}</v></c>' if value else "<c/>"

    starts = [f'<c s="{style}"><v>' for style in plain]
    sheet.body = []
    for number, row in enumerate(rows, 2):
        cells = [
            f"{starts[at]}{value:.10g}</v></c>"
            if type(value) is float or type(value) is int
            else f'<c s="{faint[at]}"><v>{value.value:.10g}</v></c>'
            if type(value) is Faint
            else label(value, plain[at])
            for at, value in enumerate(row)
        ]
        sheet.body.append(NOT_FINITE.sub("", f'<row r="{number}">{"".join(cells)}</row>'))
    sheet.autofilter(0, 0, len(sheet.body), len(columns) - 1)
    sheet.dim_rowmax = len(sheet.body)
    return sheet
