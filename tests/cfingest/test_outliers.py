import numpy as np
import pytest

from cfingest.outliers import find_spike, find_stray

CALM = 100 + np.sin(np.arange(20))


@pytest.mark.parametrize("position", [1, 7, 18, 19])
@pytest.mark.parametrize("factor", [2.4, 0.5])
def test_a_lone_slip_is_found(position, factor):
    assert find_spike(CALM * np.where(np.arange(20) == position, factor, 1)) == position


def test_a_lasting_step_and_a_wild_series_are_no_slips():
    assert find_spike(CALM * np.where(np.arange(20) > 7, 3, 1)) is None
    assert find_spike(np.tile([100.0, 170.0], 10)) is None


def test_a_value_years_before_the_rest_is_stray():
    assert find_stray(np.r_[100, np.full(200, np.nan), CALM]) == 0
    assert find_stray(np.r_[100, np.full(8, np.nan), CALM]) is None
