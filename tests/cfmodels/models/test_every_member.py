"""The suite that every member passes."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

from cfmodels.forecaster import LEVELS, Forecast, Learned, Skip, Training
from cfmodels.frames import cut, to_panel, to_request
from cfmodels.models.ranges import lognormal_quantiles, walk_spread
from cfmodels.registry import DEFAULT_MEMBERS, load
from cfmodels.series import Origin, to_month

NETWORKS = ("hybrid", "pinn")
ORIGIN = Origin(1, to_month("2022-12"))
LINKS = {"concrete": {"inputs": ("cement", "sand"), "drivers": ("cement", "sand")}}

pytestmark = pytest.mark.parametrize(
    "model", [pytest.param(name, marks=[pytest.mark.slow] * (name in NETWORKS)) for name in DEFAULT_MEMBERS]
)


def prices(later_factor=1.0):
    rng = np.random.default_rng(7)
    cement, sand, noise = np.exp(np.cumsum(rng.normal(0.003, 0.015, (3, 108)), axis=1))
    table = pd.DataFrame(
        {"cement": 400 * cement, "sand": 90 * sand, "concrete": 500 * cement**0.5 * sand**0.3 * noise**0.2},
        pd.period_range("2015-01", periods=108, freq="M").astype(str),
    )
    table.loc["2023-01":] *= later_factor
    return table


def job_for(model, table, origin=ORIGIN, horizon=12):
    whole = to_panel(table, **LINKS)
    panel = cut(whole, origin)
    expected = {
        name: Forecast(lognormal_quantiles(np.log([s.values[-1]] * horizon), walk_spread(s.values, horizon)))
        for name, s in panel.items()
        if len(s.values) > 1
    }
    names = tuple(name for name, series in panel.items() if load(model).applies(series))
    # `past` reaches the later months too, so a model that asks it for them is caught.
    return replace(to_request(whole), panel=panel, names=names, horizon=horizon, expected=expected)


def run(model, request):
    training = load(model).train(request, None)
    trained = tuple(name for name in request.names if not isinstance(training.by_series[name], Skip))
    return training, {**training.by_series, **load(model).forecast(replace(request, names=trained), training)}


@cache
def reference(model):
    return run(model, job_for(model, prices()))


def assert_same(found, wanted, rows=None):
    assert found.keys() == wanted.keys()
    for name, forecast in wanted.items():
        np.testing.assert_array_equal(found[name].quantiles[:rows], forecast.quantiles)


def test_quantiles_are_complete_positive_and_ordered(model):
    _, forecasts = reference(model)
    assert "concrete" in forecasts
    for name, forecast in forecasts.items():
        assert forecast.quantiles.shape == (12, len(LEVELS))
        assert (np.diff(forecast.quantiles) > 0).all()
        assert forecast.median[0] == pytest.approx(prices().loc["2022-12", name], rel=0.1)
        assert (forecast.quantiles > 0).all()


def test_a_second_run_is_the_same_whatever_came_later(model):
    request = job_for(model, prices(later_factor=10))
    before = {name: series.values.copy() for name, series in request.panel.items()}
    assert_same(run(model, request)[1], reference(model)[1])
    assert all(np.array_equal(request.panel[name].values, values) for name, values in before.items())


def test_a_longer_horizon_only_adds_periods(model):
    training, forecasts = reference(model)
    longer = load(model).forecast(job_for(model, prices(), horizon=60), training)
    assert np.isfinite(longer["concrete"].quantiles).all()
    np.testing.assert_allclose(longer["concrete"].quantiles[:12], forecasts["concrete"].quantiles, rtol=1e-6)


def test_a_stored_training_gives_the_same_forecasts(model):
    def stored(learned):
        arrays = safetensors.numpy.load(safetensors.numpy.save(dict(learned.arrays)))
        return Learned(json.loads(json.dumps(learned.settings, allow_nan=False)), arrays)

    training, forecasts = reference(model)
    again = Training(
        {name: stored(part) for name, part in training.by_series.items()}, stored(training.shared)
    )
    assert_same(load(model).forecast(job_for(model, prices()), again), forecasts)


def test_an_old_training_forecasts_from_the_newest_price(model):
    table = prices()
    table.loc["2023-01":] = table.loc["2023-01":].mul(np.linspace(1.03, 1.4, 12), axis=0)
    request = job_for(model, table, Origin(1, to_month("2023-11")))
    forecast = load(model).forecast(request, reference(model)[0])["concrete"]
    assert forecast.median[0] == pytest.approx(table.loc["2023-11", "concrete"], rel=0.1)


def test_a_constant_or_short_series_is_served_or_skipped_but_never_fails(model):
    table = prices().assign(concrete=420.0, new=np.nan)
    table.loc["2022-12", "new"] = 5.0
    _, forecasts = run(model, job_for(model, table))
    assert not [f.reason for f in forecasts.values() if isinstance(f, Skip) and f.is_failure]
    assert isinstance(forecasts.get("new", Skip("does not apply")), Skip)
    if isinstance(forecasts["concrete"], Forecast):
        np.testing.assert_allclose(forecasts["concrete"].median, 420.0, rtol=1e-6)
