from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfmodels.models.pooled import Pooled
from cfmodels.models.pooled.signals import Signals
from cfmodels.models.pooled.table import tabulate
from tests.cfmodels.panels import request_of, table_of, walks


def forecast(table, **fields):
    request = request_of(table, **fields)
    return Pooled().forecast(request, Pooled().train(request, None))


def first_change(table, name="s0", **fields):
    return np.log(forecast(table, **fields)[name].median[0] / table[name].dropna().iloc[-1])


def test_no_signal_depends_on_a_later_period():
    table = walks(0, months=60, count=4).round(0)
    early, whole = (Signals(tabulate(request_of(part).panel, 1)) for part in (table.iloc[:40], table))
    horizons, at = np.array([1, 7]), np.nonzero(np.ones((40, 4)))
    for found, wanted in zip(whole.view(horizons, at), early.view(horizons, at), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-12)


def test_the_unit_of_a_price_does_not_matter():
    table = walks(1)
    np.testing.assert_allclose(forecast(1000 * table)["s0"].quantiles, 1000 * forecast(table)["s0"].quantiles)


def test_a_list_price_stands_still_until_its_usual_month_and_then_rises():
    changes = np.zeros((102, 1))
    changes[::12] = 0.04
    table = table_of(changes)  # ends in June
    median = forecast(table)["s0"].median / table["s0"].iloc[-1]
    assert (median[:6] == 1).all()
    assert median[6:] == pytest.approx(1.04, abs=0.01)


@pytest.mark.parametrize("jump", [-0.05, 0.05])
def test_a_follower_is_expected_to_repeat_its_leaders_last_move(jump):
    rng = np.random.default_rng(2)
    leader = np.r_[rng.normal(0, 0.02, 150), jump]
    follower = 0.8 * np.r_[0, leader[:-1]] + rng.normal(0, 0.005, 151)
    assert first_change(table_of(np.c_[follower, leader])) / jump > 0.3


@pytest.mark.parametrize(("common", "is_used"), [(0.9, True), (0.0, False)])
def test_a_newer_month_of_another_series_is_used_only_if_they_move_together(common, is_used):
    table = walks(3, months=120, count=2, common=common)
    table.iloc[-1] = [np.nan, table["s1"].iloc[-2] * 1.05]
    gain = first_change(table) - first_change(table.iloc[:-1])
    assert gain > 0.025 if is_used else abs(gain) < 0.001


def test_the_range_widens_after_a_rough_spell():
    changes = np.random.default_rng(4).normal(0, 0.01, (120, 1))
    calm, rough = (
        forecast(table_of(changes * np.r_[[1] * 112, [factor] * 8][:, None]))["s0"].quantiles[0]
        for factor in (1, 4)
    )
    assert np.log(rough[-2] / rough[1]) > 1.7 * np.log(calm[-2] / calm[1])


def test_filled_values_are_not_examples():
    request = request_of(walks(5, count=1))
    series = replace(request.panel["s0"], is_imputed=np.arange(48) > 0)
    untaught = Pooled().train(request_of(walks(6, count=1).iloc[-3:]), None).shared.arrays
    np.testing.assert_equal(
        Pooled().train(replace(request, panel={"s0": series}), None).shared.arrays, untaught
    )


@pytest.mark.filterwarnings("error")
@settings(max_examples=15)
@given(st.integers(0, 10_000), st.integers(4, 40), st.sampled_from([1, 3, 12]))
def test_any_ragged_gappy_or_jumpy_panel_gives_ordered_finite_quantiles_or_a_reason(seed, months, step):
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1e-6, 0.02, 1.0], 4) * (rng.random((months, 4)) < rng.random(4))
    table = table_of(sizes * rng.standard_t(3, (months, 4)).clip(-5, 5))
    table.iloc[1:] = table.iloc[1:].mask(rng.random((months - 1, 4)) < 0.2)
    for result in forecast(table, step=step).values():
        if hasattr(result, "quantiles"):
            assert np.isfinite(np.log(result.quantiles)).all()
            assert (np.diff(result.quantiles) >= 0).all()
            assert (result.quantiles[:, 1] < result.quantiles[:, -2]).all()
        else:
            assert result.reason.startswith("needs")


def test_reasons_add_up_to_the_median_and_name_a_season():
    changes = np.random.default_rng(5).normal(0.002, 0.005, (120, 1))
    changes[::12] += 0.03
    table = table_of(changes)
    found = forecast(table)["s0"]
    np.testing.assert_allclose(sum(found.reasons.values()), np.log(found.median / table["s0"].iloc[-1]))
    assert max(found.reasons, key=lambda reason: found.reasons[reason][0]) == "season"


def test_before_the_first_edition_the_prior_is_a_random_walk():
    table = table_of([[0], [0.02], [0.001], [0.01]], start="1995-08")
    assert forecast(table)["s0"].median == pytest.approx(table["s0"].iloc[-1], rel=1e-3)
    assert (
        forecast(table.set_axis(table.index.str.replace("1995", "1996")))["s0"].median > table["s0"].iloc[-1]
    ).all()
