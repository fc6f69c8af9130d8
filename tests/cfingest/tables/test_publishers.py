"""Invented figures in the shapes that statistics offices, exchanges and road departments publish."""

from pathlib import Path

import pytest

from tests.cfingest.tables.reading import read, refusal, values

JAN_FEB = {"2024-01": 101.5, "2024-02": 102.5}
# By file: its number of series, and the name and values of one of them.
SHAPES = {
    "abs": (2, "A100X", {"2023-04": 99.5, "2023-07": 100.5, "2023-10": 101.5, "2024-01": 102.5}),
    "statistics_canada_long": (2, "Bricks [B1] | Canada", JAN_FEB),
    "statistics_canada_periods_down": (4, "Ontario | Bricks", JAN_FEB),
    "insee": (2, "Indice briques", JAN_FEB),
    "insee_across": (2, "Briques", JAN_FEB),
    "destatis_across": (2, "GP19-01", JAN_FEB),
    "destatis_flat": (2, "GP0", JAN_FEB),
    "e_stat": (2, "れんが", JAN_FEB),
    "e_stat_long": (2, "れんが", JAN_FEB),
    "japanese_eras": (1, "セメント", {"2019-04": 99, "2019-05": 100, "2019-06": 101}),
    "kosis": (2, "벽돌", JAN_FEB),
    "bank_of_korea": (2, "벽돌", JAN_FEB),
    "taiwan": (1, "水泥", JAN_FEB),
    "thailand": (1, "อิฐ", JAN_FEB),
    "india": (2, "1313000001", JAN_FEB),
    "croatia": (1, "Opeka", {"2024-09": 1.5, "2024-10": 2.5, "2024-11": 3.5}),
    "poland": (1, "Cegła", {"2024-10": 1.5, "2024-11": 2.5}),
    "spain": (
        1,
        "Ladrillo",
        {"2023-01": 1.5, "2023-02": 1.5, "2024-01": 2.5, "2024-02": 2.5},
    ),
    "eurostat": (2, "M,C23,I21,DE", JAN_FEB),
    "sinapi": (3, "102 | AC", {"2024-01": 1204.15}),
    "road_department_two_units": (4, "PG 64-22 | $/Mg", {"2023-12": 771, "2024-01": 796, "2024-02": 797}),
    "road_department_a_table_a_year": (2, "Asphalt", {"2023-12": 570, "2024-01": 582, "2024-02": 605}),
    "futures_exchange": (4, "rb2405 | 结算价", {"2024-01-02": 4010, "2024-01-03": 4020}),
    "stock_exchange": (2, "Close", {"2024-01-02": 2.5, "2024-01-03": 3.5}),
    "table_of_discounts_beside": (1, "cement", JAN_FEB),
    "table_of_weights_below": (1, "cement", JAN_FEB),
    "equal_tables_under_two_titles": (2, "Cement", JAN_FEB),
    "netherlands": (1, "A01", JAN_FEB),
    "sweden": (2, "trävaror", JAN_FEB),
    "brazil": (1, "Brasil", {"2024-01": 1725.52, "2024-02": 1728.11}),
    "roman_months": (1, "Index", {"2023-11": 101, "2023-12": 102, "2024-01": 103, "2024-02": 104}),
    "year_with_its_first_month": (
        1,
        "セメント",
        {"2023-11": 101, "2023-12": 102, "2024-01": 103, "2024-02": 104},
    ),
    "hungary": (2, "Tégla", {"2023-11": 101.5, "2023-12": 102.5, "2024-01": 103.5}),
    "central_bank": (2, "GRCPAIAD", {"2024-01": 90.1, "2024-02": 91.1}),
    "unix_time": (1, "price", {"2024-01": 1.5, "2024-02": 2.5}),
    "spans_of_days": (1, "Asphalt", {"2024-01": 580, "2024-02": 590}),
    "year_before_month": (1, "Index", {"2023-11": 101, "2023-12": 102, "2024-01": 103}),
    "suppliers_list": (4, "Sand | Net", {"2024-03": 2.4}),
    "average_after_the_months": (1, "prices", JAN_FEB),
}


def content(shape):
    return (Path(__file__).parent / "publishers" / f"{shape}.csv").read_bytes()


@pytest.mark.parametrize("shape", SHAPES)
def test_a_publishers_table_is_read_with_no_settings(shape):
    count, name, expected = SHAPES[shape]
    found = values(read(content(shape)))
    assert (len(found), found.get(name)) == (count, expected), found


@pytest.mark.parametrize(
    ("text", "cause", "remedy"),
    [
        ("月份,x\n113年1月,101.5\n113年2月,102.5", "set era", {"era": "roc"}),
        ("year,month,x\n113,1,101.5\n113,2,102.5", "set era", {"era": "roc"}),
        ("year,month,x\n2567,1,101.5\n2567,2,102.5", "set era", {"era": "buddhist"}),
        ("month,x\nม.ค. 67,101.5\nก.พ. 67,102.5", "set era", {"era": "buddhist"}),
        (
            "date,x\n2023-12-31T16:00:00Z,101.5\n2024-01-31T16:00:00Z,102.5",
            "set utc_offset",
            {"utc_offset": 8},
        ),
        (
            "lot,sent,paid,x\na,2024-01-01,2024-02-01,101.5\na,2024-02-01,2024-04-01,102.5",
            "either 'sent' or 'paid'",
            {"period_column": "sent"},
        ),
        (
            "month,x\n2024-01,101.5\nBudget,9\n2024-02,102.5",
            "skip_rows = ['Budget']",
            {"skip_rows": "Budget"},
        ),
        ("month,x\n2024-01,101.5,7\n2024-02,102.5", "set `range`", {"range": "A1:B"}),
        ("item,Jan 2024,Feb 2024,Mra 2024\nx,101.5,102.5,1", "set `range`", {"range": "A1:C"}),
    ],
)
def test_the_remedy_that_a_refusal_names_works(text, cause, remedy):
    assert cause in refusal(text)
    assert values(read(text, **remedy)) == {"x": JAN_FEB}


@pytest.mark.parametrize("shape", SHAPES)
def test_declaring_what_was_recognised_changes_nothing(shape):
    batch = read(content(shape))
    assert values(read(content(shape), **batch.recognised)) == values(batch)


@pytest.mark.parametrize(
    ("encoding", "headings"),
    [
        ("gbk", "月份;水泥;螺纹钢"),
        ("big5", "年月;水泥;鋼筋"),
        ("cp949", "날짜;철근;시멘트"),
        ("cp932", "年月;セメント;鉄筋"),
        ("cp1251", "Месяц;Бетон;Арматура"),
        ("cp1252", "Año;Hormigón;Acero"),
        ("cp1252", "month;Cement (£/t);Sand (£/m³)"),
        ("cp1252", "Mois;Béton prêt à l’emploi;Acier"),
    ],
)
def test_a_few_words_among_many_digits_are_decoded(encoding, headings):
    text = headings + "".join(f"\n{year}-01;101.5;20" for year in range(1990, 2024))
    assert list(read(text.encode(encoding)).series) == headings.split(";")[1:]
