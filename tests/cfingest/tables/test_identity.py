"""A bulletin's item stays one series while its issues respell it."""

from cfingest.tables.reader import read_tables
from cfingest.tables.settings import TableSettings
from tests.cfingest.tables.reading import read, values


def issues(*texts):
    return read_tables({f"2024-0{n}.csv": text.encode() for n, text in enumerate(texts, 1)}, TableSettings())


def test_the_code_alone_is_the_series_and_the_newest_name_its_title():
    batch = issues(
        "编码,名称,规格,单位,除税价\n一、黑色金属\n01010106,热轧带肋钢筋,Φ10,t,3200",
        "编码,名称,规格,单位,除税价(元)\n01,黑色金属\n1010106,螺纹钢,Ф10,t,3210",
        "编码,名称,规格,单位,不含税价\n一、黑色金属\n01010106,螺纹钢,Ø10,t,3220",
    )
    assert values(batch) == {"01010106": {"2024-01": 3200, "2024-02": 3210, "2024-03": 3220}}
    info = batch.series["01010106"]
    assert (info.code, info.title, info.specification, info.category) == (
        "01010106",
        "螺纹钢 | Ø10",
        "Ø10",
        "黑色金属",
    )
    assert (info.unit, info.tax_basis, "measure" in batch.rows) == ("元/t", "excluded", False)


def test_without_codes_the_signs_and_the_price_headings_may_still_change():
    batch = issues("名称,规格,除税价,含税价\n圆钢,Φ10,1,2", "名称,规格,不含税价(元),含税价(元)\n圆钢,Ø10,3,4")
    assert values(batch) == {
        "圆钢 | Φ10 | 除税价": {"2024-01": 1, "2024-02": 3},
        "圆钢 | Φ10 | 含税价": {"2024-01": 2, "2024-02": 4},
    }


def test_one_long_table_of_issues_keeps_the_identity_too():
    batch = read("month,code,name,price\n2024-01,0101,Bar,1\n2024-02,101,Rebar,2")
    assert (values(batch), batch.series["0101"].title) == ({"0101": {"2024-01": 1, "2024-02": 2}}, "Rebar")


def test_a_code_that_two_items_share_or_that_numbers_the_rows_is_not_enough():
    batch = read("code,name,size,price\nA1,bar,10,1\nA1,bar,12,2\nB2,sand,fine,3\n,lime,,4", period="2024-01")
    assert list(batch.series) == ["A1 | bar | 10", "A1 | bar | 12", "B2", "lime"]
    assert list(read("编号,名称,单价\n1,砂,1\n2,石,2", period="2024-01").series) == ["砂", "石"]
    assert list(issues(*["code,price\n01,1\n001,2"] * 2).series) == ["01", "001"]


def test_the_series_setting_finds_a_coded_item_by_its_name():
    text = "code,name,size,price\nA1,bar,10,1\nB2,sand,fine,3"
    for label in ("bar", "A1 | bar | 10", "bar*"):
        assert values(read(text, period="2024-01", series={"ours": label})) == {"ours": {"2024-01": 1}}
