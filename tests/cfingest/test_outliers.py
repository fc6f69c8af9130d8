import numpy as np
import pandas as pd
import pytest

from cfingest.outliers import ends_in_jump, find_slips, find_spikes, find_stray

CALM = 100 + np.sin(np.arange(40))


def scaled(**factors):
    """CALM with some values off: `at7=3` triples the one at position 7."""
    values = CALM.copy()
    for position, factor in factors.items():
        values[int(position[2:])] *= factor
    return values


def slips(values, settled=0, is_price=True):
    values = np.array(values, float)
    return sorted(find_slips(values, np.arange(len(values)) < settled, is_price=is_price))


def spikes(values, per_year=12):
    return np.flatnonzero(find_spikes(values, per_year)).tolist()


@pytest.mark.parametrize("is_price", [True, False])
@pytest.mark.parametrize("factor", [7, 10, 1000, 0.1, 0.001, 0])
@pytest.mark.parametrize("position", [0, 20, 39])
def test_a_slip_is_found_beside_lesser_ones(position, factor, is_price):
    values = scaled(at5=3, at11=1 / 3, at19=2.2, **{f"at{position}": factor})
    assert slips(values, is_price=is_price) == [position]


def test_the_bulk_is_right_unless_the_rest_is_stored():
    values = np.where(np.arange(40) < 3, 0.1, 1) * CALM
    assert slips(values) == [0, 1, 2]
    assert slips(values, settled=3) == list(range(3, 40))


def test_a_tripling_a_steep_climb_and_an_accepted_level_pass():
    assert slips([*CALM, 310, 300]) == slips(1.3 ** np.arange(30)) == []
    assert slips([3, 3.2, 3.1, 3.3, 3.8, 6.5, 11.3, 23.9, 8.6, 5]) == []
    assert slips([3, 11.3, 23.9, 8.6, 3.1, 3.2, 3.1, 3.3, 3, 3.2]) == []
    assert slips([*CALM, 1000, 1010, 1020], settled=41) == []


def test_a_rate_may_jump_tenfold_or_turn_negative():
    assert slips([0.25, 0.1, 0.5] * 5 + [2.5], is_price=False) == []
    assert slips([8, 9, 8.5, 7.4, 8, 6.9, 7.5, 0.4, 0, 6], is_price=False) == []
    assert slips([*CALM, -37], is_price=False) == []
    assert slips([*CALM, -37]) == [40]


@pytest.mark.parametrize("position", [0, 1, 7, 38])
@pytest.mark.parametrize("factor", [3, 2.2, 0.45])
def test_a_spike_is_found(position, factor):
    assert spikes(scaled(**{f"at{position}": factor})) == [position]


def test_spikes_near_one_another_are_found_and_the_values_between_are_not():
    assert spikes(scaled(at7=3, at8=3, at20=1.6)) == [7, 8, 20]
    assert spikes(scaled(at7=3, at8=1 / 3)) == [7, 8]
    assert spikes(scaled(at7=3, at9=3)) == [7, 9]
    assert spikes(scaled(at2=3)[:5]) == [2]


def test_a_growth_rate_has_spikes_but_may_cross_zero():
    growth = (1.5 + 2.5 * np.sin(np.arange(40) / 4)).round(1)
    assert spikes(growth) == []
    growth[5] *= 10
    assert spikes(growth) == [5]


def test_the_last_value_is_only_a_jump_until_the_next_comes():
    assert (spikes(scaled(at39=3)), ends_in_jump(scaled(at39=3))) == ([], True)
    assert not ends_in_jump(scaled(at38=3))


def test_a_lasting_step_a_season_and_a_wild_series_have_no_spikes():
    assert spikes(CALM * np.where(np.arange(40) > 7, 3, 1)) == []
    assert spikes(scaled(at1=2, at13=2, at25=2, at37=2)) == []
    assert spikes(np.tile([100.0, 170.0], 10)) == []


def test_a_value_years_before_the_rest_is_stray():
    assert find_stray(np.r_[100, np.full(200, np.nan), CALM]) == 0
    assert find_stray(np.r_[100, np.full(8, np.nan), CALM]) is None


@pytest.mark.parametrize("name", ["singapore", "us", "us_indicators", "uk", "mexico", "world", "shanghai"])
def test_no_real_shock_is_held_or_left_out(shared, name):
    for _, column in pd.read_csv(shared / f"data/panels/{name}.csv", index_col=0).items():
        for end in range(6, len(column) + 12, 12):
            known = column[:end].dropna()
            assert not len(known) or slips(known) == slips(known, is_price=False) == []
            assert spikes(column[:end].to_numpy()) == []
