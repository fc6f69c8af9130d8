import io
import zipfile
from datetime import date

import pytest
import xlsxwriter

from benchmarks.bulletins import draw_table, draw_text, write_pdf
from tests.cfingest.tables.reading import read, refusal, values


def html(*rows):
    cells = ("".join(cell if cell.startswith("<td") else f"<td>{cell}</td>" for cell in row) for row in rows)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


@pytest.fixture(scope="module")
def workbook():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "mmm-yy"}) as book:
        hidden, contents, prices, *months = map(
            book.add_worksheet, ["old", "Contents", "1", "2024-01", "2024-02"]
        )
        contents.activate()
        hidden.hide()
        hidden.write_column("A1", ["month", "2020-01"])
        hidden.write_column("B1", ["x", 9])
        contents.write_row("A1", ["Table 1: prices", 1])
        prices.merge_range("B2:D2", "Prices")
        prices.write_row("B3", ["Item", "Month", "Price"])
        prices.merge_range("B4:B5", "sand")
        prices.write_column("C4", [date(2024, 1, 31), date(2024, 2, 29)])
        prices.write_column("D4", [1.325, 1.298])
        for price, sheet in enumerate(months, 20):
            sheet.write_column("A1", ["Material", "sand"])
            sheet.write_column("B1", ["Price", price])
    return content.getvalue()


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("utf-8", "砂"), ("utf-8-sig", "砂"), ("utf-16", "砂"), ("gbk", "螺纹钢"), ("cp1252", "Béton prêt")],
)
def test_text_is_read_in_the_usual_encodings(encoding, name):
    assert values(read(f"month\t{name}\r\n2024-01\t5\r\n".encode(encoding))) == {name: {"2024-01": 5}}


def test_an_encoding_can_be_declared():
    content = "month,Бетон\n2024-01,5".encode("cp1251")
    assert list(read(content, encoding="cp1251").series) == ["Бетон"]
    assert "is not utf-8 text" in refusal(content, encoding="utf-8")


def test_tab_and_comma_separate_cells_whose_labels_hold_commas():
    text = "Indicators\t,1Q 2026\t,4Q 2025\t,\nGDP, Current\t,3.5\t,4\t,\nGDP, Accumulated\t,3.5\t,14\t,\n"
    assert values(read(text))["GDP, Current"] == {"2026-01": 3.5, "2025-10": 4}


@pytest.mark.parametrize(("title", "separator"), [("", ","), ("", ";"), ("Prices\n", ",")])
def test_a_large_file_reads_like_a_small_one(title, separator):
    prices = {f"m {n}": {f"{year}-02": n + year / 4 for year in range(1950, 2020)} for n in range(40)}
    lines = [f'"{name}",{period} ,{value}' for name in prices for period, value in prices[name].items()]
    text = "\n".join(["series,period,value", "", *lines]).replace(",", separator)
    text = title + (text.replace(".", ",") if separator == ";" else text)
    assert values(read(text + "\nSource: us" * bool(title), frequency="month")) == prices
    assert f"cell C{2803 + bool(title)}: 'x1'" in refusal(text + "\nm,2024-01,x1".replace(",", separator))


def test_the_first_visible_sheet_with_periods_is_read(workbook):
    batch = read(workbook, "book.xlsx")
    assert values(batch) == {"sand": {"2024-01": 1.325, "2024-02": 1.298}}
    assert "left out sheet '2024-01', sheet '2024-02', as unlike sheet '1'" in batch.left_out[0]


def test_sheets_are_chosen_by_name_position_or_pattern(workbook):
    assert values(read(workbook, sheet="OLD")) == {"x": {"2020-01": 9}}
    assert values(read(workbook, sheet=1))["sand"]["2024-01"] == 1.325
    assert values(read(workbook, sheet=4)) == {"sand": {"2024-02": 21}}
    assert values(read(workbook, sheet="2024-*")) == {"sand": {"2024-01": 20, "2024-02": 21}}
    assert "one of Contents, 1, 2024-01" in refusal(workbook, sheet="Prices")


def test_an_ods_workbook_is_read_with_its_merged_cells():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    merged = cell.replace(">", ' table:number-rows-spanned="2">', 1)
    rows = [
        "".join(map(cell.format, ["month", "item", "price"])),
        cell.format("2024-01") + merged.format("x") + cell.format("1,5"),
        cell.format("2024-02") + "<table:covered-table-cell/>" + cell.format("2"),
        *("".join(map(cell.format, [f"2024-0{month}", "y", "3"])) for month in range(1, 5)),
    ]
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="a">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert values(read(content.getvalue(), "book.ods"))["x"] == {"2024-01": 1.5, "2024-02": 2}


def test_damaged_and_oversized_files_are_refused(workbook, monkeypatch):
    assert "not a readable workbook" in refusal(workbook[:500])
    assert "password" not in refusal(workbook[:500])
    assert "not a readable PDF" in refusal(b"%PDF-1.4 cut short")
    assert "set `encoding`" in refusal(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\x81\x8d")
    monkeypatch.setattr("cfingest.formats.grid.MAX_CELLS", 3)
    assert "over the limit" in refusal("month,x\n2024-01,1")
    monkeypatch.setattr("cfingest.formats.workbook.MAX_BYTES", 1000)
    assert "unpacks to more than" in refusal(workbook)


def test_decimal_commas_survive_html():
    page = html(["Month", "Price"], ["2024-01", "53,2"], ["2024-02", "1.320,50"])
    assert values(read(page)) == {"Price": {"2024-01": 53.2, "2024-02": 1320.5}}
    assert "table 1, cell B2: '1,320' could be" in refusal(html(["Month", "Price"], ["2024-01", "1,320"]))


def test_a_page_without_a_table_is_an_error():
    assert "titled 'Just a moment' with no table" in refusal("<!DOCTYPE html><title>Just a moment</title>")


def test_spans_notes_and_struck_prices_are_read_as_shown():
    page = html(
        ['<td rowspan="2">Item</td>', '<td colspan="2">2024</td>'],
        ["Jan", "Feb"],
        ["sand<sup>1</sup> (EUR/m<sup>3</sup>)", "<del>19</del> 20<sup>2</sup>", "21<sup>p</sup>"],
    )
    batch = read(f"<table><tr><td>{page}</td></tr></table>")
    assert values(batch) == {"sand (EUR/m3)": {"2024-01": 20, "2024-02": 21}}
    assert batch.rows["is_provisional"].tolist() == [False, True]


def test_tables_are_chosen_by_position_or_selector():
    first, second = (html(["Month", name], ["2024-01", "1"]) for name in "ab")
    page = f'{html(["Home", "About"])}{first}<div id="more">{second}</div>'
    chosen = [list(read(page, table=table).series) for table in (None, 3, "#more", "table")]
    assert chosen == [["a"], ["b"], ["b"], ["a", "b"]]
    assert "no table 4, only 3" in refusal(page, table=4)


def test_a_ten_day_bulletin_is_dated_by_the_page_title():
    table = html(
        [
            "<p><span>产品</span></p><p>名称</p>",
            "单位",
            "本期价格（元）",
            "比上期价格涨跌（元）",
            "涨跌幅（%）",
        ],
        ["一、黑色金属", "", "", "", ""],
        ["螺纹钢（Φ20mm，HRB400E）", "吨", "<span>31</span><span>75.9</span>", "-12.5", "-0.4"],
    )
    specifications = html(
        ["序号", "监测产品", "规格型号", "说明"], ["1", "螺纹钢", "Φ20mm", "屈服强度≥400MPa"]
    )
    page = f"<html><title>2026年9月下旬价格变动情况</title>{(table + specifications) * 2}"
    batch = read(page, series={"rebar": "螺纹钢*"})
    assert values(batch) == {"rebar": {"2026-09-21": 3175.9}}
    assert (batch.series["rebar"].frequency, batch.series["rebar"].unit) == ("day", "元/吨")


HEADINGS = ["材料名称", "规格", "含税价"]


def test_a_pdf_is_read_across_pages_merged_cells_and_stacked_items():
    cover = draw_text("2026年5月材料信息价", 200, 700) + draw_text("某市造价站", 200, 650)
    left = draw_table([HEADINGS, ["圆 钢", "Φ10", "3172～3395"], [None, "Φ12", "3200"]])
    right = draw_table([HEADINGS, ["水泥", "32.5\n42.5", "380\n420"]], left=310)
    watermark = draw_text("999", 205, 768, slant=1)
    batch = read(
        write_pdf(
            [cover, left + right + watermark, draw_table([["中砂", "", "150"], ["碎石", "5～25", "/"]])]
        )
    )
    assert {name: prices["2026-05"] for name, prices in values(batch).items()} == {
        "圆钢 | Φ10": 3283.5,
        "圆钢 | Φ12": 3200,
        "水泥 | 32.5": 380,
        "水泥 | 42.5": 420,
        "中砂": 150,
    }


def test_two_tables_ruled_as_one_are_split():
    page = draw_table([HEADINGS * 2, ["圆钢", "Φ10", "3200", "水泥", "42.5", "420"]])
    assert list(read(write_pdf([page]), period="2026-05").series) == ["圆钢 | Φ10", "水泥 | 42.5"]


def test_a_pdf_without_rules_is_read_by_alignment():
    rows = [["Month", "Ready mix", "Sand"], ["Jan 2024", "120.5", ""], ["Feb 2024", "121", "20"]]
    page = (
        draw_text("Prices of materials", 20, 810) + draw_table(rows, is_ruled=False) + draw_text("1", 300, 20)
    )
    assert values(read(write_pdf([page]))) == {
        "Ready mix": {"2024-01": 120.5, "2024-02": 121},
        "Sand": {"2024-02": 20},
    }


def test_a_fault_in_a_pdf_names_its_page():
    pages = [draw_table([HEADINGS, ["砂", "中", price], ["石", price, "1"]]) for price in ("150", "1 5")]
    assert "page 2, cell C2: '1 5'" in refusal(write_pdf(pages), period="2026-05")
    assert "is a scan" in refusal(write_pdf([""]))
