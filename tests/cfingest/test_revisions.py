import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfingest.revisions import Values, compare, find_rebase, find_rounded, is_repair

STEADY = 100 + 1.37 * np.arange(14)


def values(numbers, first=0):
    count = len(numbers)
    periods = (np.datetime64("2020-01") + first + np.arange(count)).astype("M8[D]")
    no = np.zeros(count, bool)
    return Values(periods, np.array(numbers, float), np.full(count, "NaT", "M8[us]"), no, np.zeros(count), no)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20))
def test_reading_what_is_stored_adds_nothing(numbers):
    assert not compare(values(numbers), values(numbers))[0].any()


@given(st.floats(0.2, 0.98) | st.floats(1.02, 5), st.integers(1, 3), st.integers(4, 14))
def test_a_rebase_is_found_through_rounding(factor, decimals, overlap):
    old = STEADY[:overlap]
    new = (old * factor).round(decimals)
    if np.ptp(new - old) > 1e-6:
        assert find_rebase(old, new) == pytest.approx(factor, rel=2e-3)


@pytest.mark.parametrize(
    ("old", "new", "factor"),
    [
        ([120.1, 120.3, 120.2], [96.1, 96.2, 96.2], 0.8),
        ([120.125, 123.5], [96.1, 98.8], 0.8),
        ([120, 121, 122, 123, 124], [96, 96.8, 97.6, 98.4, 101], 0.8),  # and the last is revised
        ([95, 95, *[100] * 10], [95, 95, *[110] * 10], None),
        ([100] * 12, [110] * 12, None),
        ([700, 705, 710], [710, 715, 720], None),
        ([8, 9, 10], [9, 10, 12], None),
        (STEADY, STEADY * np.where(np.arange(14) > 1, 1.1, 1), None),
    ],
)
def test_a_rebase_needs_proof(old, new, factor):
    found = find_rebase(np.array(old, float), np.array(new, float))
    assert found == (factor and pytest.approx(factor, rel=1e-3))


def test_only_a_loss_of_digits_in_most_values_is_a_rounding():
    rounded = STEADY.round(1)
    rounded[-1] += 0.3
    assert find_rounded(STEADY, rounded).tolist() == [n % 10 > 0 and n < 13 for n in range(14)]
    assert not find_rounded(rounded, STEADY).any()
    assert not find_rounded(np.array([100.4, 101.2]), np.array([100, 101.2])).any()
    assert not find_rounded(np.full(12, 2.4), np.full(12, 2.0)).any()


def test_a_repair_removes_a_jump_and_a_mistake_adds_one():
    wrong = values(STEADY * np.where(np.arange(14) > 4, 1.13, 1))
    assert is_repair(wrong, values(STEADY))
    assert not is_repair(values(STEADY), wrong)
