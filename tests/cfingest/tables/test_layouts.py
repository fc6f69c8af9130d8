"""One small table, laid out in every way that is recognised."""

import calendar

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfingest.batch import SourceError
from tests.cfingest.tables.reading import read, refusal, values

PRICES = {"cement": {"2024-01": 80.5, "2024-02": 81}, "sand": {"2024-01": 20, "2024-02": 21.5}}
WIDE = "month,cement,sand\n2024-01,80.5,20\n2024-02,81,21.5\n"
LAYOUTS = {
    "wide": WIDE,
    "newest first": "month,cement,sand\n2024-02,81,21.5\n2024-01,80.5,20",
    "period last": "cement,sand,month\n80.5,20,2024-01\n81,21.5,2024-02",
    "no heading over the periods": ",cement,sand\nJan-24,80.5,20\nFeb-24,81,21.5",
    "row numbers": ",month,cement,sand\n0,2024-01,80.5,20\n1,2024-02,81,21.5",
    "remarks": "month,cement,sand,checked by\n2024-01,80.5,20,AB\n2024-02,81,21.5,CD",
    "long": "series,period,value\ncement,2024-01,80.5\nsand,2024-01,20\n"
    "Cement ,2024-02,81\nsand,2024-02,21.5",
    "long without headings": "cement,2024-01,80.5\nsand,2024-01,20\ncement,2024-02,81\nsand,2024-02,21.5",
    "long in other words": "Monat;Ware;Preis\n01.2024;cement;80,5\n01.2024;sand;20\n02.2024;cement;81\n"
    "02.2024;sand;21,5",
    "long with quantities": "date,item,qty,unit price,total\n2024-01-31,cement,2,80.5,161\n"
    "2024-01-31,sand,1,20,20\n2024-02-29,cement,1,81,81\n2024-02-29,sand,2,21.5,43",
    "name written once": "item,month,price\ncement,2024-01,80.5\n,2024-02,81\nsand,2024-01,20\n,2024-02,21.5",
    "period written once": "month,item,price\n2024-01,cement,80.5\n,sand,20\n2024-02,cement,81\n,sand,21.5",
    "across": "item,2024M01,2024M02\ncement,80.5,81\nsand,20,21.5",
    "across, newest first": ",2024Feb,2024Jan\ncement,81,80.5\nsand,21.5,20",
    "across with more columns": "No.,item,Jan 2024,Feb 2024,Change\n1,cement,80.5,81,0.5\n"
    "2,sand,20,21.5,1.5\n,Total,100.5,102.5,2",
    "across under a year": ",2024,\nitem,Jan,Feb\ncement,80.5,81\nsand,20,21.5",
    "across with the year in the title": "Prices in 2024\nitem,Jan,Feb\ncement,80.5,81\nsand,20,21.5",
    "across as serials": "item,45292,45323,45352\ncement,80.5,81,\nsand,20,21.5,",
    "year and month": "Year,Month,cement,sand\n2024,January,80.5,20\n,February,81,21.5\n,Average,80.75,20.75",
    "month and year as numbers": "month,year,cement,sand\n1,2024,80.5,20\n2,2024,81,21.5",
    "year and BLS period": "series_id,year,period,value\ncement,2024,M01,80.5\ncement,2024,M02,81\n"
    "cement,2024,M13,80.7\nsand,2024,M01,20\nsand,2024,M02,21.5",
    "compact periods": "period,cement,sand\n202401,80.5,20\n202402,81,21.5",
    "serials": "date,cement,sand\n45292,80.5,20\n45323,81,21.5",
    "grid with names": "item,Year,Jan,Feb,Annual\ncement,2024,80.5,81,80.7\nsand,2024,20,21.5,20.7",
    "stacked grids": "cement\nYear,Jan,Feb\n2024,80.5,81\n\nsand\nYear,Jan,Feb\n2024,20,21.5",
    "stacked tables": "month,cement\n2024-01,80.5\n2024-02,81\n\nAggregates\n"
    "month,sand\n2024-01,20\n2024-02,21.5",
    "stacked across": "item,2024-01\ncement,80.5\nsand,20\n\nitem,2024-02\ncement,81\nsand,21.5",
    "side by side": "month,cement,,month,sand\n2024-01,80.5,,2024-02,21.5\n2024-02,81,,2024-01,20",
    "repeated headings": "month,cement,sand\n2024-01,80.5,20\nmonth,cement,sand\n2024-02,81,21.5",
    "titles and footers": f"Prices\nExported:,2024-05-03\n\n{WIDE}Total,161.5,41.5\n\nSource: us, and others",
    "group and unit rows": ",Binders,Aggregates\nmonth,cement,sand\n,EUR/t,(m3)\n"
    "2024-01,80.5,20\n2024-02,81,21.5",
    "annual rows between": WIDE + "2024,80.75,20.75\n",
    "a period in each heading": "item,Price Jan 2024,Price Feb 2024\ncement,80.5,81\nsand,20,21.5",
    "year written once": "period,cement,sand\n2024\nJan,80.5,20\nFeb,81,21.5",
    "months by number": "item,year,1,2,3,4,5,6,7,8,9,10,11,12\ncement,2024,80.5,81\nsand,2024,20,21.5",
    "a record's own time beside": "createdAt,year,month,cement,sand\n2025-06-03,2024,1,80.5,20\n"
    "2025-07-03,2024,2,81,21.5",
    "a record's own time alone": "createdAt,cement,sand\n2024-01-31,80.5,20\n2024-02-29,81,21.5",
    "weights under the headings": "Prices\nmonth,cement,sand\n,60,40\n2024-01,80.5,20\n2024-02,81,21.5",
    "changes under the same periods": ",Price,,% change,\nitem,2024-01,2024-02,2024-01,2024-02\n"
    "cement,80.5,81,1,1\nsand,20,21.5,1,7",
    "days with the year in the title": "Prices in 2024\ndate,cement,sand\nJan 15,80.5,20\nFeb 15,81,21.5",
    "Markdown": "| month | cement | sand |\n|---|---|---|\n| 2024-01 | 80.5 | 20 |\n| 2024-02 | 81 | 21.5 |",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_prices(layout):
    batch = read(LAYOUTS[layout])
    assert {name.lower(): prices for name, prices in values(batch).items()} == PRICES
    assert {info.frequency for info in batch.series.values()} == {"month"}


@pytest.mark.parametrize(
    "grid",
    [
        "Series Id:,X1\nYear,Jan,Feb,HALF1\n2023,1,2,9\n2024,3(P),,",
        "Series Id:,X1\nMonth,2023,2024\nJan,1,3(P)\nFeb,2,",
        "Series Id:,X1\n年份,1月,2月\n2023年,1,2\n2024年,3(P),",
    ],
)
def test_a_grid_of_years_and_months_is_one_series(grid):
    batch = read(grid)
    assert values(batch) == {"X1": {"2023-01": 1, "2023-02": 2, "2024-01": 3}}
    assert batch.rows.query("is_provisional")["value"].tolist() == [3]


@pytest.mark.parametrize("heading", ["DATE", "observation_date"])
@pytest.mark.parametrize("marker", [".", "", "-"])
def test_a_missing_month_has_no_row(heading, marker):
    text = f"{heading},X\n2024-01-01,1.5\n2024-02-01,{marker}\n2024-03-01,2\n"
    assert values(read(text)) == {"X": {"2024-01": 1.5, "2024-03": 2}}


def test_prices_that_look_like_years_stay_prices():
    assert values(read("year,a,b\n2019,2020,2021\n2020,2021,2022")) == {
        "a": {"2019-01": 2020, "2020-01": 2021},
        "b": {"2019-01": 2021, "2020-01": 2022},
    }
    text = "month,a,b\n2024-01,2021,2022\n2024-02,2023,2024\n2024-03,1,2"
    assert values(read(text))["a"] == {"2024-01": 2021, "2024-02": 2023, "2024-03": 1}
    assert values(read("item,2019,2020\na,2020,2021")) == {"a": {"2019-01": 2020, "2020-01": 2021}}
    assert values(read("item,price\na,2020\nb,2021", "2024-01.csv")) == {
        "a": {"2024-01": 2020},
        "b": {"2024-01": 2021},
    }


def test_numbers_beside_a_year_count_what_their_heading_or_their_cycle_says():
    assert list(values(read("Year,Week,x\n2024,1,5\n2024,2,6"))["x"]) == ["2024-01-04", "2024-01-11"]
    quarters = read("Year,Period,x\n2024,2,5\n2024,3,6\n2024,4,6\n2025,1,7")
    assert list(values(quarters)["x"]) == ["2024-04", "2024-07", "2024-10", "2025-01"]


def test_a_row_that_comes_back_every_year_is_margin_unless_a_month_is_missing():
    def table(*labels):
        return "Year,Month,x\n" + "".join(f"{year},{label},1\n" for year in (2022, 2023) for label in labels)

    months = list(calendar.month_abbr[1:])
    assert len(read(table(*months, "Moyenne")).rows) == 24
    assert "'2022 Febuary' is not a period" in refusal(table("Jan", "Febuary", *months[2:]))


def test_grades_and_terms_that_look_like_months_stay_names():
    assert list(read("Mortar,Price\nM5,100\nM10,120", period="2024-03").series) == ["M5", "M10"]
    assert list(read("grade,2024-01,2024-02\nM5,1,2\nM10,3,4").series) == ["M5", "M10"]
    assert list(read("date,Cash,3 month\n2024-01-05,2010,2020").series) == ["Cash", "3 month"]


def test_a_code_row_names_the_series_and_the_label_is_its_title():
    batch = read(",Copper **,Logs\n,($/mt),($/cubic meter)\n,COPPER,LOGS_CMR\n2024M01,8339,380.5")
    assert [(name, info.title, info.unit) for name, info in batch.series.items()] == [
        ("COPPER", "Copper", "$/mt"),
        ("LOGS_CMR", "Logs", "$/cubic meter"),
    ]


def test_facts_above_a_single_series_describe_it():
    batch = read("Title,Bricks\nCDID,AB12\nUnit,%\nRelease date,21-10-2026\n2021,1\n2021 Q4,2\n2021 DEC,3")
    assert values(batch) == {"AB12": {"2021-12": 3}}
    assert (batch.series["AB12"].title, batch.series["AB12"].unit) == ("Bricks", "%")


@pytest.mark.parametrize(
    ("dates", "frequency", "first"),
    [
        ("2024-01-31 2024-02-29 2024-03-28", "month", "2024-01"),
        ("2024-01-15 2024-02-15 2024-04-16", "month", "2024-01"),
        ("2024-03-31 2024-06-30 2024-09-30", "quarter", "2024-01"),
        ("2024-04-01 2024-07-01 2024-10-01 2025-01-01", "quarter", "2024-04"),
        ("2022-12-31 2023-12-31 2024-12-31", "year", "2022-01"),
        ("2024-01-05 2024-01-12 2024-01-19", "day", "2024-01-05"),
        ("2024-01-05 2024-02-23 2024-03-11", "day", "2024-01-05"),
        ("2024年1月上旬 2024年2月上旬", "day", "2024-01"),
        ("2024-01 2024-02-01 2024-03", "month", "2024-01"),
        ("2024-03 2024-06 2024-09", "month", "2024-03"),
        ("2024-03-01 2025-03-01", "month", "2024-03"),
    ],
)
def test_dates_give_their_frequency(dates, frequency, first):
    batch = read("date,x\n" + "".join(f"{day},1\n" for day in dates.split()))
    assert (batch.series["x"].frequency, min(values(batch)["x"])) == (frequency, first)
    assert len(batch.rows) == len(dates.split())


def test_each_series_of_a_long_table_has_its_own_frequency():
    rows = [f"cpi,2024-{month:02}-01,1" for month in range(1, 13)]
    rows += [f"gdp,2024-{month:02}-01,1" for month in (1, 4, 7, 10)] + ["new,2024-12-01,1", "output,2024,1"]
    batch = read("\n".join(["series,period,value", *rows]))
    assert [info.frequency for info in batch.series.values()] == ["month", "quarter", "month", "year"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("month,x\n2024-13,1\n2024-01,2\n2024-02,3", "cell A2: '2024-13' is not a period"),
        ("month,x\n2024-01,1\n,2\n2024-03,3", "cell A3: the period is blank"),
        ("item,2024-01,2024-13,2024-03\na,1,2,3", "cell C1: '2024-13' is not a period"),
        ("item,Jan 2024,Fbe 2024,Mar 2024\na,1,2,3", "cell C1: 'Fbe 2024' is not a period"),
        ("month,x\n2024-01,1\n2024-02,ask\n2024-03,3", "cell B3: 'ask' is not a number"),
        ("month,x\n2024-01,980\n2024-02,1,320", "cell C3: '320' has no heading"),
        ("month;x\n2024-01;1,320\n2024-02;1,298", "cell B2: '1,320' could be 1320 or 1.32; set decimal"),
        ("date,x\n01/02/2024,1\n01/03/2024,2", "cell A2: '01/02/2024' could be day-first or month-first"),
        ("month,x\n2024-01,1\n2024-01,2", "cell B2 and cell B3 give two values for 'x'"),
        ("month,x,x\n2024-01,1,2", "cell B2 and cell C2 give two values for 'x'"),
        ("series,month,value\na,2024-01,1\n,2024-02,2\na,2024-03,3", "cell A3: the row has values but no"),
        ("month,x\n,1\n2024-02,2\n2024-03,3", "cell A2: the period is blank"),
        ("date,x\n2024-01-15,1\n15 Febuary 2024,3", "cell A3: '15 Febuary 2024' is not a period"),
        ("item,price\nsand,20", "states no period"),
        ("Prices 2024\nmonth,x\nNov,1\nDec,2\nJan,3", "cell A3: 'Nov' is not a period"),
        ("month,x\n24-Jan,1", "cell A2: '24-Jan' is not a period"),
        ('month,x,note\n2024-01,1,"big\n2024-02,2,', "row 2: a quote is opened"),
        ("month,x\n", "no rows with numbers"),
        ("month,x\n2024-01,-", "no values"),
        ("just some words", "no table"),
        ("", "is empty"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_place(text, cause):
    assert cause in refusal(text)


@given(st.data())
def test_a_table_reads_the_same_long_wide_and_across(data):
    names = data.draw(st.lists(st.sampled_from(["sand", "钢筋", "béton", "C30"]), min_size=1, unique=True))
    months = data.draw(st.permutations(["2023-11", "2023-12", "2024-01"]))
    price = st.integers(1, 500_000).map(lambda cents: cents / 100) | st.integers(1990, 2030)
    prices = {name: {month: data.draw(price) for month in months} for name in names}
    wide = [["month", *names], *([month, *(prices[name][month] for name in names)] for month in months)]
    long = [
        ["item", "month", "price"],
        *([name, month, prices[name][month]] for month in months for name in names),
    ]
    across = [["item", *months], *([name, *prices[name].values()] for name in names)]
    separator = data.draw(st.sampled_from(",;\t"))
    for rows in (wide, long, across):
        assert values(read("\n".join(separator.join(map(str, row)) for row in rows))) == prices


CELLS = ["", "month", "Year", "item", "price", "unit", "2024", "2024-01", "Jan", "1.5", "sand", "-"]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5))
def test_any_cells_give_a_batch_or_a_message(rows):
    try:
        batch = read("\n".join(map(",".join, rows)))
    except SourceError as error:
        assert str(error).startswith("prices.csv")
    else:
        assert batch.rows["value"].notna().all()
        assert not batch.rows.duplicated(["series", "period"]).any()
