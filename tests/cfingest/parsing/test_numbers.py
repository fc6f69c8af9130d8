import numpy as np
import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from cfingest.parsing.cells import CellError
from cfingest.parsing.numbers import parse_numbers


def parse(*cells, **options):
    return parse_numbers(cells, **options).values.tolist()


def test_usual_spellings_give_their_value():
    expected = {
        "1,320.50": 1320.5, "1.320,50": 1320.5, "1 320,5": 1320.5, "1\u202f320,5": 1320.5, "1'320.5": 1320.5,
        "$1,320.50": 1320.5, "53,2 €": 53.2, "EUR 53.2/t": 53.2, "4100元/吨": 4100,
        "−3.9": -3.9, "(3.9)": -3.9, "3.9%": 3.9, "1.5e3": 1500, "１２．５": 12.5, "0.491": 0.491,
        "3172～3395": 3283.5, "100-110": 105, "$10 to $12": 11, "98.2*": 98.2, "98.2¹": 98.2, "98.2(2)": 98.2,
        "12,34,567": 1234567, "120,-": 120, "0": 0,
    }  # fmt: skip
    assert {cell: parse(cell)[0] for cell in expected} == expected


def test_missing_markers_are_never_zero():
    markers = [
        "",
        "-",
        "—",
        ".",
        "..",
        "…",
        "...",
        ":",
        "/",
        "n/a",
        "N.A.",
        "NaN",
        "[c]",
        "(NA)",
        "#N/A",
        "-(1)",
        "面议",
    ]
    assert np.isnan(parse(*markers)).all()
    assert np.isnan(parse("-999", "closed", missing=["-999", "closed"])).all()


def test_provisional_marks_are_kept():
    numbers = parse_numbers(["1.5(P)", "1.5 bp", "1.5 [p]", "1.5 (r)", "1.5"])
    assert numbers.values.tolist() == [1.5] * 5
    assert numbers.is_provisional.tolist() == [True, True, True, False, False]


def test_a_column_proves_its_decimal_mark():
    assert parse("53,2", "1.320") == [53.2, 1320]
    assert parse("53.2", "1.320", "1,320") == [53.2, 1.32, 1320]
    assert parse("£1,320") == [1320]


@pytest.mark.parametrize("cells", [["1.320"], ["1,320", "1,298"], ["1,320", "2,5", "2.5"]])
def test_a_column_that_proves_nothing_names_the_setting(cells):
    with pytest.raises(CellError, match=r"1\.32.*set decimal") as caught:
        parse(*cells)
    assert caught.value.index == 0


def test_a_declared_mark_settles_it_and_is_enforced():
    assert parse("1,320", decimal=",") == [1.32]
    assert parse("1,320", decimal=".") == [1320]
    with pytest.raises(CellError, match="'53,2' does not fit"):
        parse("53,2", decimal=".")


def test_stored_numbers_prove_nothing_about_typed_text():
    assert parse("1.325", "1.320", "5,5", is_typed=np.array([True, False, False])) == [1.325, 1320, 5.5]


@pytest.mark.parametrize("cell", ["about 12", "inf", "1e999", "2024-03", "1.2.3", "12 34", "5k", "(5"])
def test_other_text_is_refused_with_its_position(cell):
    with pytest.raises(CellError, match="is not a number") as caught:
        parse("1", "1", cell, likely_decimal=".")
    assert caught.value.index == 2


@given(
    st.lists(st.decimals(-(10**7), 10**7, places=3), max_size=8),
    st.sampled_from(["en_US", "de_DE", "fr_FR", "de_CH", "en_IN", "sv_SE"]),
)
def test_numbers_survive_being_written_in_a_locale(numbers, locale):
    numbers = [0.5, *numbers]
    assert parse(*(format_decimal(number, locale=locale) for number in numbers)) == list(map(float, numbers))
