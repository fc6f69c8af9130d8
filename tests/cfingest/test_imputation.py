import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfingest.imputation import fill, fill_year_to_date, to_flows

NAN = np.nan
prices = st.lists(st.just(NAN) | st.floats(0.01, 1e4), min_size=1, max_size=30).map(np.array)


@given(prices, st.sampled_from(["linear", "akima"]), st.integers(0, 4))
def test_filling_keeps_known_values_and_both_ends_and_stays_positive(values, method, longest):
    filled = fill(values, method, longest)
    known = np.flatnonzero(~np.isnan(values))
    np.testing.assert_array_equal(filled.values[known], values[known])
    assert set(np.flatnonzero(~np.isnan(filled.values))) == {*known, *filled.methods}
    assert all(known[0] < position < known[-1] and filled.values[position] > 0 for position in filled.methods)


@given(prices, st.sampled_from(["linear", "akima"]))
def test_a_fill_depends_only_on_the_values_it_is_said_to_rest_on(values, method):
    filled = fill(values, method, 6)
    for position, basis in filled.rests_on.items():
        again = fill(values[: basis.max() + 1], method, 6)
        assert again.values[position] == pytest.approx(filled.values[position], rel=1e-5) or len(basis) < 3


def test_a_long_gap_stays_open():
    filled = fill(np.array([1, NAN, 3, NAN, NAN, NAN, 7]), "linear", 2)
    np.testing.assert_array_equal(filled.values, [1, 2, 3, NAN, NAN, NAN, 7])


def test_akima_follows_a_curve_that_a_line_cuts():
    values = np.arange(1.0, 10) ** 2
    values[4] = NAN
    assert fill(values, "linear", 1).values[4] == 26
    assert fill(values, "akima", 1).values[4] == pytest.approx(25, abs=0.3)


def test_january_of_a_flow_is_half_of_february():
    values = np.array([1000, 1100, 1200, NAN, 220, 330])
    filled = fill_year_to_date(values, 9, 12, "auto", 6).values
    assert filled[3] == 110
    np.testing.assert_allclose(to_flows(filled, 9, 12, "auto"), [100, 100, 100, 110, 110, 110])


def test_january_of_a_stock_is_level_with_february():
    values = np.array([900, 910, 920, NAN, 700, 712])
    filled = fill_year_to_date(values, 9, 12, "auto", 6).values
    assert filled[3] == 700
    np.testing.assert_array_equal(to_flows(filled, 9, 12, "auto"), filled)


def test_no_line_is_drawn_from_november_into_the_next_year():
    filled = fill_year_to_date(np.array([1000, 1100, NAN, 105, 220]), 9, 12, "flow", 6)
    assert filled.methods == {}
