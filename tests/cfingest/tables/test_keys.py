"""Quote logs and bulletins: which rows make one series, and what is known about it."""

import pytest

from tests.cfingest.tables.reading import read, refusal, values

BULLETIN = """某市2026年5月建设工程材料信息价
发布日期：2026年6月10日
序号,材料名称,规格,单位,除税单价（元）,含税单价（元）,平均税率%,备注
一、黑色金属
1,圆 钢,Φ10,t,3172～3395,3700,12.69,
2,,Φ12,,3200,3600,12.69,到场
二、地材
3,碎石,5～25,m³,/,/,3,
注：以上价格仅供参考，不含运费,,,,,,,
"""


def test_a_change_of_supplier_or_size_is_another_series():
    batch = read(
        "date,supplier,material,spec,unit,price,quote no\n2024-01-05,Acme,Rebar,16,t,700,Q1\n"
        "2024-01-19,Acme,rebar,16,t,710,Q2\n2024-02-07,Bolt,Rebar,16,t,650,Q3\n2024-02-07,Bolt,Rebar,20,t,640,Q4"
    )
    assert values(batch) == {
        "Rebar | 16 | Acme": {"2024-01-05": 700, "2024-01-19": 710},
        "Rebar | 16 | Bolt": {"2024-02-07": 650},
        "Rebar | 20 | Bolt": {"2024-02-07": 640},
    }
    assert {(info.frequency, info.unit) for info in batch.series.values()} == {("day", "t")}


def test_a_column_under_an_unknown_heading_is_a_key_only_where_rows_need_it():
    rows = "item,yard,month,price\nsand,{},2024-01,1\nsand,{},2024-02,2\n"
    assert list(read(rows.format("north", "north")).series) == ["sand"]
    both = rows.format("north", "north") + "sand,south,2024-01,3\nsand,south,2024-02,4"
    assert list(read(both).series) == ["sand | north", "sand | south"]


def test_a_code_column_names_the_series_and_the_label_is_its_title():
    batch = read(
        "Category,Index,Code,Rating,Jan 2024,Feb 2024 [p]\nMetal,Doors,HN1,A,1,2\nMetal,Taps,HN2,A,3,4"
    )
    assert {name: info.title for name, info in batch.series.items()} == {"HN1": "Doors", "HN2": "Taps"}
    assert sorted(batch.rows.query("is_provisional")["value"]) == [2, 4]


def test_a_bulletin_gives_a_series_for_each_item_and_tax_basis():
    batch = read(BULLETIN)
    assert values(batch)["圆钢 | Φ10 | 除税单价（元）"] == {"2026-05": 3283.5}
    assert [(info.unit, info.tax_basis) for info in batch.series.values()] == [
        *[("元/t", "excluded")] * 2,
        *[("元/t", "included")] * 2,
    ]


def test_a_tax_basis_picks_its_column():
    assert values(read(BULLETIN, tax_basis="included")) == {
        "圆钢 | Φ10": {"2026-05": 3700},
        "圆钢 | Φ12": {"2026-05": 3600},
    }


def test_a_pair_of_prices_under_each_county_keeps_the_county():
    batch = read(
        "名称,单位,甲县,,乙县,\n,,除税单价,含税单价,除税单价,含税单价\n水泥,t,400,452,410,463",
        period="2024-03",
    )
    assert values(batch)["水泥 | 乙县 | 含税单价"] == {"2024-03": 463}
    assert len(batch.series) == 4


def test_the_printed_mean_is_preferred_to_the_range():
    batch = read("材料名称,单位,税前综合价格,\n,,区间值,均值\n水泥,t,400～440,425", period="2024-03")
    assert values(batch) == {"水泥": {"2024-03": 425}}
    assert batch.series["水泥"].tax_basis == "excluded"


def test_one_name_in_two_sections_is_two_series():
    batch = read("item,price\nNorth\nsand,20\nSouth\nsand,25", period="2024-03")
    assert list(batch.series) == ["sand | North", "sand | South"]


@pytest.mark.parametrize(
    ("above", "name", "title", "period"),
    [
        ("Prices for May 2026\n", "2026-06-10.csv", None, "2026-05"),
        ("", "https://example.org/202606/t20260610_1.html", "2026年5月下旬价格", "2026-05-21"),
        ("Printed 10 June 2026\n", "2025/prices_202605.csv", None, "2026-05"),
    ],
)
def test_a_bulletin_is_dated_by_its_title_or_name(above, name, title, period):
    assert values(read(above + "item,price,change\nsand,20,1", name, title)) == {"sand": {period: 20}}


def test_an_address_is_no_source_of_a_period():
    assert "states no period" in refusal("item,price\nsand,20", "https://example.org/202606/t20260610_1.html")


def test_year_to_date_labels_are_cumulative_but_their_growth_is_not():
    batch = read("指标,2024年2月,2024年3月\n投资累计值(亿元),1,2\n投资累计增长(%),3,4\n产量当期值(万吨),5,6")
    assert [(info.is_cumulative, info.unit) for info in batch.series.values()] == [
        (True, "亿元"),
        (False, "%"),
        (False, "万吨"),
    ]


def test_a_published_column_gives_vintages():
    batch = read(
        "series,period,value,published,status\na,2025-01,100,2025-02-13,p\na,2025-01,101,2025-03-13,"
    )
    assert batch.rows["published"].dt.strftime("%F").tolist() == ["2025-02-13", "2025-03-13"]
    assert batch.rows[["value", "is_provisional"]].values.tolist() == [[100, True], [101, False]]


def test_rows_in_an_earlier_unit_say_so():
    batch = read(
        "item,month,unit,price\na,2024-01,t,700\na,2024-02,tonne,705\na,2024-03,kg,0.71\nb,2024-01,t,5"
    )
    assert values(batch) == {"a": {"2024-01": 700, "2024-02": 705, "2024-03": 0.71}, "b": {"2024-01": 5}}
    assert batch.series["a"].unit == "kg"
    assert [measure and measure.unit for measure in batch.rows["measure"]] == ["t", "tonne", None, None]


def test_a_price_written_in_another_currency_says_so():
    batch = read("month,x\n2024-01,£700\n2024-02,705\n2024-03,$790")
    assert (batch.series["x"].unit, list(batch.rows["measure"])) == ("$", [("£", None), None, None])


def test_dotted_months_are_read_and_october_is_told_from_january():
    batch = read("月份,x\n2024.9,1\n2024.1,2\n2024.11,3\n2024.12,4\n2025.1,5")
    assert list(values(batch)["x"]) == ["2024-09", "2024-10", "2024-11", "2024-12", "2025-01"]
