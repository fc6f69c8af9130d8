from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cfreport.large_sheets import write_large_table
from cfreport.sheets import MONEY, MONTH, Column, Faint, new_workbook, write_notes, write_table
from tests.reports import HOSTILE


@pytest.mark.parametrize("write", [write_table, write_large_table])
@settings(max_examples=12)
@given(st.lists(st.text("=+-@{}<>r/&'\"钢1.:A(", min_size=1), min_size=1, max_size=20))
@example([*HOSTILE, "https://example.org", "mailto:a@example.org", "007"])
def test_any_text_is_read_back_as_the_same_text(tmp_path_factory, write, texts):
    path = tmp_path_factory.getbasetemp() / "text.xlsx"
    with new_workbook(path) as book:
        write(book, "Table", [Column(texts[0])], [[text] for text in texts[1:]])
        write_notes(book, "Notes", [(text, text) for text in texts])
    table, notes = openpyxl.load_workbook(path)
    for cells in (table["A"], notes["A"], notes["B"]):
        assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
            (t, "s", None) for t in texts
        ]


def test_a_table_keeps_numbers_and_dates_and_leaves_its_total_out_of_the_filter(tmp_path):
    columns = [Column("Item"), Column("Month", MONTH), Column("Cost", MONEY)]
    rows = [["a", date(2025, 3, 1), 1.5], ["b", None, Faint(2)]]
    with new_workbook(tmp_path / "t.xlsx") as book:
        write_table(book, "Costs", columns, rows, total=["total", None, 3.5])
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx")["Costs"]
    assert list(sheet.values)[1:] == [("a", datetime(2025, 3, 1), 1.5), ("b", None, 2), ("total", None, 3.5)]
    assert (sheet.auto_filter.ref, sheet.freeze_panes, sheet["C2"].number_format) == ("A1:C3", "B2", MONEY)
    assert (sheet["C2"].font.i, sheet["C3"].font.i, sheet["C4"].font.b) == (False, True, True)


def test_a_large_table_reads_back_as_xlsxwriters_own_does(tmp_path):
    columns = [Column("Item"), Column("Month", MONTH), Column("Cost", MONEY)]
    rows = [["a", date(2025, 3, 1), 1.5e-7], [None, None, Faint(2.25)], ["a", "n/a", 12]]
    with new_workbook(tmp_path / "t.xlsx") as book:
        write_table(book, "Own", columns, rows)
        write_large_table(book, "Large", columns, rows)
    own, large = (
        [
            sheet.auto_filter.ref,
            *((c.coordinate, c.value, c.number_format, c.font.i) for r in sheet for c in r),
        ]
        for sheet in openpyxl.load_workbook(tmp_path / "t.xlsx")
    )
    assert large == own
    assert openpyxl.load_workbook(tmp_path / "t.xlsx", read_only=True)["Large"].max_row == 4


def test_a_figure_that_is_no_number_leaves_a_large_table_readable(tmp_path):
    with new_workbook(tmp_path / "t.xlsx") as book:
        write_large_table(book, "Large", [Column("Cost", MONEY)] * 3, [[float("nan"), float("-inf"), 1.0]])
    assert list(openpyxl.load_workbook(tmp_path / "t.xlsx")["Large"].values)[1] == (None, None, 1)
