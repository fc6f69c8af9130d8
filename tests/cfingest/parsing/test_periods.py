from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfingest.parsing.cells import CellError
from cfingest.parsing.period_columns import parse_moments, parse_periods
from cfingest.parsing.periods import parse_period
from cfingest.parsing.titles import find_period

MARCH = date(2024, 3, 1)
SPELLINGS = {
    (
        MARCH,
        "month",
    ): "2024-03|2024M03|2024-M03|Mar-24|2024 MAR|2024Mar|2024年3月|2024年03月份|March 2024|03/2024"
    "|2024.03|202403|Mar '24|Mär 2024|mars 2024|２０２４－０３|Mar 2024 [p]|2024-03*|2024年1-3月|2024 M03",
    (MARCH, "day"): "2024-03-01|01.03.2024|1 Mar 2024|March 1, 2024|2024/3/1|2024-03-01T00:00:00Z|01-Mar-24"
    "|2024年3月1日|2024年3月上旬|20240301|2024-03-01 00:00:00",
    (date(2024, 3, 31), "day"): "31/03/2024|3/31/2024|31/03/24|31st March 2024|3/31/2024 12:00 AM",
    (date(2024, 3, 21), "day"): "2024年3月下旬|2024-W12",
    (
        date(2026, 4, 1),
        "quarter",
    ): "2Q 2026|2026-Q2|2026Q2|Q2 2026|2026 2Q|2026年第二季度|2Q26|2nd quarter 2026",
    (date(2024, 1, 1), "year"): "2024|2024年|2024 [p]|2024.0|2024 M13",
}


@pytest.mark.parametrize(("period", "spellings"), SPELLINGS.items(), ids=range(len(SPELLINGS)))
def test_usual_spellings_give_their_period(period, spellings):
    spellings = spellings.split("|")
    assert {text: parse_period(text) for text in spellings} == dict.fromkeys(spellings, period)


def test_other_text_and_unclear_dates_are_no_period():
    texts = ["", "rebar", "2024-13", "30/02/2024", "01/02/2024", "2024.1", "24-Mar", "1320.5", "2024-25"]
    assert [text for text in texts if parse_period(text)] == []


@pytest.mark.parametrize(
    ("title", "period"),
    [
        ("2026年9月下旬流通领域重要生产资料市场价格变动情况", (date(2026, 9, 21), "day")),
        ("关于发布2024年03月份信息价的通知", (MARCH, "month")),
        ("2024年第二期（3-4月）", (MARCH, "month")),
        ("Price index (2015=100), March 2024", (MARCH, "month")),
        ("prices_2024-03.xlsx", (MARCH, "month")),
        ("xxj202403.pdf", (MARCH, "month")),
        ("prices-march-2024.csv", (MARCH, "month")),
        ("Notice " + "of prices " * 10 + "for Mar 2024", (MARCH, "month")),
        ("Market 2024", (date(2024, 1, 1), "year")),
        ("2024年第5期", None),
        ("Index, 2015=100", None),
        ("Prices on 01/02/2024", None),
    ],
)
def test_a_title_gives_the_period_it_mentions(title, period):
    assert find_period(title) == period


def test_one_clear_date_settles_the_order_for_its_column():
    assert parse_periods(["01/03/2024", "13/03/2024"])[0] == (MARCH, "day")
    assert parse_periods(["03/01/2024", "03/13/2024"])[0] == (MARCH, "day")


def test_first_days_over_several_years_settle_the_order():
    assert parse_periods(["01/12/2023", "01/01/2024", "01/03/2024"])[-1] == (MARCH, "day")
    assert parse_periods(["12/1/2023", "1/1/2024", "3/1/2024"])[-1] == (MARCH, "day")


def test_a_column_that_proves_no_order_names_the_setting():
    with pytest.raises(CellError, match="day_first") as caught:
        parse_periods(["01/01/2024", "01/03/2024"])
    assert caught.value.index == 1
    assert parse_periods(["01/03/2024"], day_first=True) == [(MARCH, "day")]


def test_release_times_are_turned_to_utc():
    assert parse_moments(["2024-03-01T09:30:00+08:00", "", "01.03.2024"]) == [
        datetime(2024, 3, 1, 1, 30),
        None,
        datetime(2024, 3, 1),
    ]


@given(
    st.dates(date(1955, 1, 1), date(2049, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y%m%d", "%Y/%m/%d"]),
)
def test_any_date_survives_being_written(day, spelling):
    serial = str((day - date(1899, 12, 30)).days)
    assert parse_periods([day.strftime(spelling), serial]) == [(day, "day")] * 2


@given(st.text("0123456789-/. QqMm年月Mar()[]p", max_size=14))
def test_a_period_always_starts_on_its_first_day(text):
    for day, frequency in filter(None, (parse_period(text), find_period(text))):
        months = {"day": 1, "month": 1, "quarter": 3, "year": 12}[frequency]
        assert (day.month - 1) % months == 0
        assert frequency == "day" or day.day == 1
