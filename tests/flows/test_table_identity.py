"""What tables say of their items, once it is stored: names that last, and purchases that weigh."""

from types import SimpleNamespace

import pytest

from flows.steps.store.labels import respell
from tests.cfingest.tables.reading import read
from tests.cfingest.tables.test_sheets import workbook
from tests.projects import FILE_SOURCE

ISSUES = FILE_SOURCE.replace("prices.csv", "2*.csv")
HEADINGS = "编码,名称,规格,单位,除税价\n一、黑色金属\n"


def test_a_renamed_item_keeps_its_series_and_publishes_its_description(project):
    project.configure(sources=ISSUES)
    project.write(HEADINGS + "01010106,热轧带肋钢筋,Φ10,t,3200", "2024-01.csv")
    project.ingest()
    (project.root / "2024-01.csv").rename(project.root / "old.csv")
    project.write(HEADINGS.replace("除税价", "不含税价(元)") + "1010106,螺纹钢,Ø10,t,3210", "2024-02.csv")
    project.run()
    assert project.sql("select series, title, code, specification, category, unit from series") == [
        ("01010106", "螺纹钢 | Ø10", "01010106", "Ø10", "黑色金属", "元/t")
    ]
    assert project.sql("select value from history order by period") == [(3200,), (3210,)]


def test_a_series_that_was_stored_under_its_whole_description_keeps_that_name(project):
    """`key_columns` gives the names, and a heading without tax the unit, that format 1 stored."""
    project.configure(sources=ISSUES + 'key_columns = ["编码", "名称", "规格"]')
    rows = "01010106,热轧带肋钢筋,Φ10,t,3200\n01010107,热轧带肋钢筋,Φ12,t,3100"
    project.write(HEADINGS.replace("除税价", "单价") + rows, "2024-01.csv")
    project.ingest()
    project.configure(sources=ISSUES)
    project.write(HEADINGS + rows.replace("热轧带肋钢筋", "螺纹钢"), "2024-02.csv")
    project.run()
    assert project.sql("select series, code, unit, last_period::text from series") == [
        ("01010106 | 热轧带肋钢筋 | Φ10", "01010106", "元/t", "2024-02-01"),
        ("01010107 | 热轧带肋钢筋 | Φ12", "01010107", "元/t", "2024-02-01"),
    ]


def test_a_series_that_was_stored_under_its_rows_number_keeps_that_name_when_the_rows_move(project):
    project.configure(sources=ISSUES + 'key_columns = ["ID", "Material"]')
    project.write("ID,Material,Price\n1,cement,400\n2,sand,90", "2024-01.csv")
    project.ingest()
    project.configure(sources=ISSUES)
    project.write("ID,Material,Price\n1,brick,3\n2,cement,410\n3,sand,91", "2024-02.csv")
    project.run()
    assert project.sql("select series, list(value order by period) from history group by 1 order by 1") == [
        ("1 | cement", [400, 410]),
        ("2 | sand", [90, 91]),
        ("brick", [3]),
    ]


def test_a_bare_row_number_stays_the_name_of_the_item_in_its_title():
    batch = read("ID,Material,Jan 2024,Feb 2024\n1,brick,3,4\n2,cement,400,410")
    kept = respell(batch, [SimpleNamespace(label="1", title="Cement", supplier=None)])
    assert {name: info.title for name, info in kept.series.items()} == {"brick": None, "1": "cement"}


def test_a_first_sheets_series_keeps_its_name_and_a_run_names_the_sheet_left_out(project):
    project.configure(sources=FILE_SOURCE.replace("csv", "xlsx"))
    sheets = {"North": "month,sand\n2024-01,20"}
    (project.root / "prices.xlsx").write_bytes(workbook(sheets))
    project.ingest()
    sheets |= {"South": "month,sand\n2024-01,25", "Annual": "year,sand\n2022,18\n2023,19"}
    (project.root / "prices.xlsx").write_bytes(workbook(sheets))
    for _ in range(2):  # also when the file has not changed
        assert any("left out sheet 'Annual'" in note for note in project.run().notes)
    assert project.sql("select series, value from history order by 1") == [("sand", 20), ("sand | South", 25)]


def test_a_months_purchases_average_by_quantity(project):
    project.write(
        "Date,Item,Qty,Unit Cost,Ext Cost\n2024-03-05,rebar,100,915,91500\n2024-03-20,rebar,1,1500,1500"
    )
    project.run()
    assert project.sql("select series, value from history") == [("rebar", pytest.approx(920.79, abs=0.005))]
