import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfingest.revisions import Values, compare, find_rebase

STEADY = 100 + 1.37 * np.arange(14)


def values(numbers, first=0):
    count = len(numbers)
    periods = (np.datetime64("2020-01") + first + np.arange(count)).astype("M8[D]")
    return Values(periods, np.array(numbers, float), np.full(count, "NaT", "M8[us]"), np.zeros(count, bool))


def held(read, stored=(), first=0, is_price=True):
    return sorted(compare(values(read, first), values(stored), is_price=is_price).doubts)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=20))
def test_reading_what_is_stored_is_never_news(numbers):
    assert not compare(values(numbers), values(numbers), is_price=True).is_news.any()


@given(st.floats(0.2, 0.98) | st.floats(1.02, 5), st.integers(1, 3))
def test_a_rebase_is_found_through_rounding(factor, decimals):
    assert find_rebase(STEADY, (STEADY * factor).round(decimals)) == pytest.approx(factor, rel=2e-3)


def test_a_revised_end_is_no_rebase():
    assert find_rebase(STEADY, STEADY * np.where(np.arange(14) > 8, 1.1, 1)) is None


@pytest.mark.parametrize("factor", [10, 100, 1000, 0.1, 0.001, 0, -1])
def test_a_slip_is_held_on_a_first_load_and_later(factor):
    for row in (0, 6, 13):
        assert held(STEADY * np.where(np.arange(14) == row, factor, 1)) == [row]
    assert held([120 * factor, 121], STEADY, first=14) == [0]


def test_a_tripling_and_a_long_steep_rise_pass():
    assert held([360, 350], STEADY, first=14) == []
    assert held(1.3 ** np.arange(30)) == []


def test_a_history_in_another_magnitude_is_held_whole():
    news = compare(values(STEADY * 1000), values(STEADY), is_price=True)
    assert (news.rebase, len(news.doubts)) == (None, 14)


def test_a_rate_may_jump_tenfold_but_a_steady_indicator_may_not():
    assert held([2.5], [0.25, 0.1, 0.5] * 5, first=15, is_price=False) == []
    assert held([12_000], STEADY, first=14, is_price=False) == [0]


def test_a_real_revision_is_found_among_rerounded_values():
    read = STEADY.round(1)
    read[-1] += 0.3
    assert np.flatnonzero(compare(values(read), values(STEADY), is_price=True).is_news).tolist() == [13]


def test_one_value_that_turns_round_is_a_revision():
    assert compare(values([100, 101.2]), values([100.4, 101.2]), is_price=True).is_news.tolist() == [
        True,
        False,
    ]


def test_correcting_a_slip_that_was_accepted_is_not_held():
    assert held([*STEADY, 120], [*STEADY, 1200]) == []
