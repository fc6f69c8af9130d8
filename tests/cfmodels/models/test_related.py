import numpy as np
import pytest

from cfmodels.forecaster import Forecast
from cfmodels.models.ranges import lognormal_quantiles
from cfmodels.models.related import Aligned, Link, Related, propagate
from cfmodels.series import Series, to_month


def series(name, values, step=1, start="2020-01"):
    return Series(name, step, to_month(start), np.array(values, float), np.zeros(len(values), bool))


def related(target, other, steps=2, **expected):
    return Related(target, {other.name: other}, expected, steps)


def test_a_quarter_counts_only_from_the_month_it_ends():
    both = related(series("price", [1] * 8), series("gdp", [10, 20], step=3))
    found = both.history([Link("gdp", is_logged=False)])
    np.testing.assert_array_equal(found[:, 0], [np.nan, np.nan, 10, 10, 10, 20, 20, 20])


def test_a_late_indicator_is_as_late_in_every_training_row():
    both = related(series("price", [1] * 5), series("m2", [-1, 2, 3]))
    links, _ = both.links(["m2"], indicators=True)
    np.testing.assert_array_equal(both.history(links)[:, 0], [np.nan, np.nan, -1, 2, 3])


def test_a_monthly_driver_of_a_yearly_series_is_averaged_and_a_part_year_is_not_history():
    both = related(series("output", [1, 1], step=12), series("orders", range(18)))
    np.testing.assert_array_equal(both.history([Link("orders", is_logged=False)])[:, 0], [5.5, np.nan])


def test_a_late_input_continues_on_its_forecast_and_is_then_held_with_a_growing_spread():
    future = Forecast(lognormal_quantiles(np.log([13.0, 14.0]), np.array([0.1, 0.2])))
    both = related(series("price", [1] * 4), series("sand", [10, 11, 12]), steps=3, sand=future)
    aligned = both.align([Link("sand", is_logged=True)])
    np.testing.assert_allclose(np.exp(aligned.centre[:, 0]), [10, 11, 12, 13, 14, 14, 14])
    np.testing.assert_allclose(aligned.spread[:5, 0], [0, 0, 0, 0.1, 0.2])
    assert (np.diff(aligned.spread[4:, 0]) > 0).all()


def test_an_indicator_without_a_forecast_keeps_its_seasons_and_its_growth():
    gdp = series("gdp", np.outer([1, 1.05, 1.05**2], [80, 100, 100, 120]).ravel(), step=3)
    both, links = related(series("price", [1] * 36), gdp, steps=18), [Link("gdp", True, is_indicator=True)]
    np.testing.assert_allclose(both.moves(links, both.align(links).centre)[-18:], np.log(1.05))


def test_a_missing_or_ended_series_is_dropped_with_its_reason():
    links, dropped = related(series("price", [1] * 30), series("old", [1, 2])).links(["old", "absent"])
    assert not links
    assert dropped == {"old": "ended in 2020-02", "absent": "has no published values"}


@pytest.mark.parametrize("seed", range(5))
def test_the_variance_carried_through_a_linear_model_is_exact(seed):
    rng = np.random.default_rng(seed)
    slopes, spread, correlation = rng.normal(size=3), rng.random((4, 3)), np.corrcoef(rng.normal(size=(3, 9)))
    aligned = Aligned(rng.normal(size=(4, 3)), spread, np.zeros(3, int))
    path, variance = propagate(lambda levels: levels @ slopes, aligned, correlation)
    np.testing.assert_allclose(path, aligned.centre @ slopes)
    np.testing.assert_allclose(variance, [slopes @ (np.outer(s, s) * correlation) @ slopes for s in spread])
