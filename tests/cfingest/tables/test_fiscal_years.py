"""Years that begin in another month than January."""

import pytest

from tests.cfingest.tables.reading import read, refusal, values


@pytest.mark.parametrize(
    "years",
    [
        ("2021-22", "2022-23"),
        ("2010-11", "2011-12"),
        ("2011-12", "2012-13"),
        ("1999-00", "2000-01"),
        ("FY 2021/22", "FY 2022/23"),
        ("2021-2022", "2022-2023"),
    ],
)
@pytest.mark.parametrize("table", ["Year,sand\n{},20\n{},21", "Material,{},{}\nsand,20,21"])
def test_a_fiscal_year_is_dated_by_its_first(table, years):
    batch, first = read(table.format(*years)), int(years[0].removeprefix("FY ")[:4])
    assert values(batch) == {"sand": {f"{first}-01": 20, f"{first + 1}-01": 21}}
    assert batch.series["sand"].frequency == "year"


def test_among_months_it_is_a_month():
    assert values(read("month,sand\n2010-10,20\n2010-11,21")) == {"sand": {"2010-10": 20, "2010-11": 21}}


def test_a_whole_year_of_months_shows_where_it_begins():
    prices = ",".join(map(str, range(101, 113)))
    table = f"Year,Jul,Aug,Sep,Oct,Nov,Dec,Jan,Feb,Mar,Apr,May,Jun\n2011-12,{prices}\n2012-13,{prices}"
    found = values(read(table))["prices"]
    assert (len(found), found["2011-07"], found["2012-01"], found["2013-06"]) == (24, 101, 107, 112)


@pytest.mark.parametrize("parts", [("Q1", "Q4"), ("Apr", "Jan"), ("Apr-Jun", "Jan-Mar")])
def test_otherwise_the_first_month_is_asked_for(parts):
    table = "Year,Period,sand\n2021-22,{},20\n2021-22,{},21".format(*parts)
    assert "set fiscal_year_start" in refusal(table)
    assert values(read(table, fiscal_year_start=4)) == {"sand": {"2021-04": 20, "2022-01": 21}}
