"""Workbooks in which text stays text, never a formula or a link, and tables formatted for reading."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import IO, Any, NamedTuple

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

TEXT = "General"
MONEY = "#,##0"
PRICE = "[>=1000]#,##0;[>=1]0.00;0.0000"
FACTOR = "0.0000"
PERCENT = "0.0%"
CHANGE = "+0.0%;-0.0%;0.0%"
MONTH = "yyyy-mm"

INK = "#1F3A5F"
HEADER = {"bold": True, "font_color": "white", "bg_color": INK, "text_wrap": True, "valign": "vcenter"}
FAINT = {"italic": True, "font_color": "#767676"}


class Column(NamedTuple):
    title: str | date
    format: str = TEXT
    width: float = 12


class Faint(NamedTuple):
    """A value to be shown in grey italics."""

    value: Any


def new_workbook(path: Path | IO[bytes]) -> Workbook:
    """Use it in a `with` block, and fill it with `write_table` and `write_notes`."""
    options = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    return Workbook(path, options | {"remove_timezone": True})


def write_table(
    book: Workbook,
    name: str,
    columns: Sequence[Column],
    rows: Iterable[Sequence[Any]],
    *,
    frozen: int = 1,
    total: Sequence[Any] = (),
    sheet_class: type[Worksheet] = Worksheet,
) -> Worksheet:
    """A sheet with a header, filters, `frozen` fixed columns and a bold `total` row. None is blank."""
    sheet = _add_sheet(book, name, sheet_class)
    styles = list(map(cell_style, columns))
    plain, faint, bold = (
        [book.add_format(style | more) for style in styles] for more in ({}, FAINT, {"bold": True, "top": 1})
    )
    left, right = book.add_format(HEADER), book.add_format(HEADER | {"align": "center", "num_format": MONTH})
    sheet.set_row(0, 33)
    for index, column in enumerate(columns):
        sheet.set_column(index, index, column.width)
        sheet.write(0, index, column.title, left if column.format == TEXT else right)
    last = 0
    for last, row in enumerate(rows, 1):
        for index, value in enumerate(row):
            if type(value) is Faint:
                sheet.write(last, index, value.value, faint[index])
            elif value is not None:
                sheet.write(last, index, value, plain[index])
    for index, value in enumerate(total):
        sheet.write(last + 1, index, value, bold[index])
    sheet.autofilter(0, 0, last, len(columns) - 1)
    sheet.freeze_panes(1, frozen)
    sheet.repeat_rows(0)
    if sum(column.width for column in columns) < 260:
        sheet.fit_to_pages(1, 0)
    elif frozen:
        sheet.repeat_columns(0, frozen - 1)
    return sheet


def cell_style(column: Column) -> dict[str, Any]:
    return (
        {"quote_prefix": True} if column.format == TEXT else {"num_format": column.format, "align": "right"}
    )


def write_notes(book: Workbook, name: str, notes: Iterable[tuple[str, Any]]) -> Worksheet:
    """A sheet of labels, each beside its wrapped text or its number."""
    sheet = _add_sheet(book, name)
    label = book.add_format({"bold": True, "font_color": INK, "valign": "top", "text_wrap": True})
    body = book.add_format({"text_wrap": True, "valign": "top", "align": "left", "quote_prefix": True})
    sheet.set_column(0, 0, 26)
    sheet.set_column(1, 1, 110)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    for row, (title, value) in enumerate(notes):
        # LibreOffice does not fit a row to its text.
        lines = max(len(title) // 28, len(str(value)) // 115) + 1
        sheet.set_row(row, 15 * lines)
        sheet.write(row, 0, title, label)
        sheet.write(row, 1, str(value) if isinstance(value, date) else value, body)
    return sheet


def _add_sheet(book: Workbook, name: str, sheet_class: type[Worksheet] = Worksheet) -> Worksheet:
    sheet = book.add_worksheet(name, sheet_class)
    sheet.add_write_handler(str, _write_text)
    sheet.set_landscape()
    return sheet


def _write_text(sheet: Worksheet, row: int, column: int, text: str, *style: Any) -> int:
    """Whatever its options, XlsxWriter takes `{=...}` for a formula and `<r>...</r>` for its own XML."""
    if text.startswith("<r>") and text.endswith("</r>"):
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    return sheet.write_string(row, column, text, *style)
