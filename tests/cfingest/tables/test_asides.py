"""Figures and labels that stand beside the prices and are none."""

import pytest

from cfingest.sources.file import FileSource
from cfingest.tables.reader import read_table
from tests.cfingest.tables.reading import read, refusal, values


@pytest.mark.parametrize("order", [1, -1])
def test_percentages_are_changes_in_any_language_if_one_is_the_step_of_a_price(order):
    rows = ["2024-01;200,0;0,50%;2,5%", "2024-02;202,0;1,00%;2,6%", "2024-03;199,0;-1,49%;2,9%"]
    assert list(read("\n".join(["Mês;Cimento;No mês;12 meses", *rows[::order]])).series) == ["Cimento"]


def test_other_percentages_are_series():
    table = "month,sand,inflation\n2024-01,200,3.1%\n2024-02,202,3.2%\n2024-03,199,3.0%"
    assert list(read(table).series) == ["sand", "inflation"]


def test_a_rate_and_a_grade_stay_beside_a_change():
    table = "month,sand,+/- %,Bank rate %,Cement 5% ash\n2024-01,200,,4,90\n2024-02,202,1,4,91\n"
    assert list(read(table + "2024-03,199,-1.5,4,92").series) == ["sand", "Bank rate %", "Cement 5% ash"]


@pytest.mark.parametrize(
    "heading",
    ["grp2-pct-change-Bridge", "CH0009__Veraenderung__Prozent", "Jaarmutatie_2", "Prior Day Open Interest"],
)
def test_a_change_or_a_volume_under_a_publishers_heading_is_no_series(heading):
    assert list(read(f"month,sand,{heading}\n2024-01,20,1.5\n2024-02,21,2.5").series) == ["sand"]


@pytest.mark.parametrize("heading", ["ID", "k"])
def test_a_count_of_the_rows_is_neither_a_name_nor_a_series(heading):
    rows = "".join(f"\n{row},2024-0{row + 1},2{row}.5" for row in range(4))
    assert list(read(f"{heading},month,sand{rows}").series) == ["sand"]


def test_a_row_of_weights_with_a_number_in_its_label_is_margin():
    table = "Item,sand,lime\n比重１(Weight per 10000),316,77\n202401,20.5,30.5\n202402,21.5,31.5"
    assert values(read(table))["sand"] == {"2024-01": 20.5, "2024-02": 21.5}


def test_release_dates_under_a_unit_that_mentions_a_year_date_nothing():
    head = 'Title,Sand\nUnit,"Index, base year = 100"\nRelease date,14-02-2024\nNext release,20 March 2024\n'
    assert values(read(head + "2023 NOV,150.8\n2023 DEC,151")) == {"Sand": {"2023-11": 150.8, "2023-12": 151}}


def test_a_thirteenth_month_is_a_mean_only_if_it_comes_every_year():
    rows = [f"{year}{month:02},{month}.5" for year in (2022, 2023) for month in range(1, 14)]
    assert len(read("\n".join(["YYYYMM,sand", *rows, "202401,1.5"])).rows) == 25
    assert "'202213' is not a period" in refusal("\n".join(["YYYYMM,sand", *rows[:15]]))


def test_a_note_after_a_slash_may_mark_a_period_as_provisional():
    batch = read("Periodos,Arena\n2024/01 /p1,131.2\n2023/12 /r2,130.1\n2023/11,129.8")
    assert batch.rows["is_provisional"].tolist() == [True, False, False]


def test_headings_in_angle_brackets_are_no_web_page():
    table = "<DATE>,<CLOSE>,<VOL>\n20240314,404.5,88100\n20240315,412.5,98100"
    assert values(read(table)) == {"<CLOSE>": {"2024-03-14": 404.5, "2024-03-15": 412.5}}


def test_ordinals_are_quarters_under_that_heading_only():
    table = "Year,{},Price\n2023,1st,20\n2023,2nd,21\n2024,1st,22\n2024,2nd,23"
    assert list(values(read(table.format("Quarter")))["Price"]) == [
        "2023-01",
        "2023-04",
        "2024-01",
        "2024-04",
    ]
    assert set(read(table.format("Grade")).series) == {"1st", "2nd"}


@pytest.mark.parametrize("headings", ["2023 December,2023 Ave,2024 January", "MO122023,Average,MO012024"])
def test_a_mean_between_the_months_is_passed_over(headings):
    assert values(read(f"Item,{headings}\nsand,20,19,21")) == {"sand": {"2023-12": 20, "2024-01": 21}}


@pytest.mark.parametrize(
    ("table", "names"),
    [
        ("month,june,july\n2024-01,20,21", ["june", "july"]),
        ("year,sand,july\n2021,20,21\n2022,22,23", ["sand", "july"]),
        ("year,Jan,Annual\n2021,20,21\n2022,22,23", ["prices"]),
    ],
)
def test_a_heading_like_a_month_may_name_a_series(table, names):
    assert list(read(table).series) == names


@pytest.mark.parametrize(
    ("headings", "cell", "is_series"),
    [
        ("Copper,Stock (t)", "1500", False),
        ("Copper,Closing inventory", "1500", False),
        ("LME Copper Cash-Settlement,LME Copper stock", "1500", False),
        ("螺纹钢价格,螺纹钢库存", "1500", False),
        ("Settle,OI", "1500", False),
        ("sand,VAT %", "20", False),
        ("sand,UNIT_MULT", "3", False),
        ("sand,Active", "1", False),
        ("sand,Closed", "0.0", False),
        ("Bar 12mm,Bar stock", "1500", True),
        ("sand,Stock bricks", "1500", True),
        ("GDP,Cement stocks", "1500", True),
        ("sand,lime", "160", True),
    ],
)
def test_a_stock_or_a_fixed_figure_is_no_series_but_a_price_that_never_changed_is(headings, cell, is_series):
    rows = "".join(f"\n2024-0{month},2{month}.5,{cell}" for month in (1, 2, 3))
    assert list(read(f"month,{headings}{rows}").series) == headings.split(",")[: 1 + is_series]


def test_a_source_of_indicators_keeps_its_stocks_and_tax_rates():
    source = FileSource(name="economy", path="economy.csv", role="indicator")
    batch = read_table(b"month,CPI,Inventory,VAT %\n2024-01,101.5,1500,20", "economy.csv", source)
    assert list(batch.series) == ["CPI", "Inventory", "VAT %"]
