"""Workbooks that spread their prices over several sheets."""

import io
import zipfile

import pytest
import xlsxwriter

from tests.cfingest.tables.reading import read, refusal, values


def workbook(sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"strings_to_numbers": True}) as book:
        for title, text in sheets.items():
            sheet = book.add_worksheet(title)
            for row, line in enumerate(text.splitlines()):
                sheet.write_row(row, 0, line.split(","))
    return content.getvalue()


BY_YEAR = {"cement": {"2023-12": 80, "2024-01": 81}, "sand": {"2023-12": 20, "2024-01": 21}}
BOOKS = {
    "a year each": {"2023": "month,cement,sand\n2023-12,80,20", "2024": "Month,sand,cement\n2024-01,21,81"},
    "the year only in its name": {
        "2023": "month,cement,sand\nDec,80,20",
        "2024": "month,cement,sand\nJan,81,21",
    },
    "months across": {
        "Prices 2023": "item,Nov,Dec\ncement,,80\nsand,,20",
        "Prices 2024": "item,Jan,Feb\ncement,81\nsand,21",
    },
    "old and current": {
        "Old": "month,cement,sand\n2023-12,80,20",
        "Current": "month,cement,sand\n2023-12,80,20\n2024-01,81,21",
    },
    "a category each": {
        "Binders": "month,cement\n2023-12,80\n2024-01,81",
        "Aggregates": "Our prices\n\nmonth,sand\n2023-12,20\n2024-01,21",
    },
    "a material each": {
        "cement": "month,price\n2023-12,80\n2024-01,81",
        "sand": "month,price\n2023-12,20\n2024-01,21",
    },
    "a list each": {
        "Binders": "date,item,price\n2023-12,cement,80\n2024-01,cement,81",
        "Notes": "Checked by the buyer",
        "Aggregates": "date,item,price\n2023-12,sand,20\n2024-01,sand,21",
    },
    "a month each": {
        "Dec 2023": "item,price\ncement,80\nsand,20",
        "Jan 2024": "item,price\ncement,81\nsand,21",
    },
}


@pytest.mark.parametrize("book", BOOKS)
def test_all_sheets_of_one_layout_are_read(book):
    batch = read(workbook(BOOKS[book]), "book.xlsx")
    assert (values(batch), batch.left_out) == (BY_YEAR, ())


def test_sheets_that_disagree_on_a_series_each_have_their_own():
    batch = read(workbook({"North": "month,sand\n2024-01,20", "South": "month,sand\n2024-01,25"}))
    assert values(batch) == {"sand | North": {"2024-01": 20}, "sand | South": {"2024-01": 25}}
    assert [info.former_names for info in batch.series.values()] == [("sand",), ()]


def test_a_table_of_another_layout_or_of_volumes_is_named():
    monthly = "month,sand\n2024-01,20\n2024-02,21"
    sheets = {"Prices": monthly, "Annual": "year,sand\n2022,18\n2023,19", "Deliveries": monthly}
    batch = read(workbook(sheets), "book.xlsx")
    assert list(batch.series) == ["sand"]
    assert batch.left_out[0].startswith("book.xlsx: left out sheet 'Annual', sheet 'Deliveries', as unlike")


def test_a_sheet_of_contents_is_passed_over_even_if_it_cannot_be_read():
    for last in ("2024-02,3", "2024-13,3"):
        contents = f"Table,Latest,Page\nBinders,2024-01,2\nSands,2024-03,4\nSteel,{last}"
        assert list(read(workbook({"Contents": contents, "1": "month,sand\n2024-01,20"})).series) == ["sand"]


def test_a_declared_column_picks_the_sheets_that_have_it():
    content = workbook(BOOKS["a category each"])
    assert list(read(content, value_columns="sand").series) == ["sand"]
    assert "has no column 'lime'" in refusal(content, value_columns="lime")


def test_a_fault_on_a_later_sheet_of_the_layout_stops_the_file():
    sheets = {"2023": "month,sand\n2023-11,1\n2023-12,2", "2024": "month,sand\n2024-01,3\n2024-02,ask"}
    assert "sheet '2024', cell B3" in refusal(workbook(sheets), "book.xlsx")


def test_the_csv_files_of_a_zip_archive_stand_for_sheets():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("about.csv", "Title,Prices\nFrequency,Monthly")
        archive.writestr("values.csv", "month,sand\n2024-01,20")
    assert values(read(content.getvalue(), "prices.zip")) == {"sand": {"2024-01": 20}}
