import numpy as np
import pytest
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel

from cfmodels.forecaster import Skip
from cfmodels.models.statistical import Arima, Ets, Theta, calendar_pattern
from tests.cfmodels.panels import request_of, table_of

NOISE = np.random.default_rng(0).normal(size=200)
LEVELS = np.cumsum(0.3 + np.convolve(NOISE, [1, 0.6, 0.3])[:200])
MEMBERS = [Ets(), Theta(), Arima()]


def test_the_ets_recursion_gives_statsmodels_forecast():
    start = {"initialization_method": "known", "initial_level": LEVELS[0], "initial_trend": 0.0}
    wanted = ETSModel(LEVELS, trend="add", damped_trend=True, **start).smooth([0.8, 0.2, 0.9]).forecast(12)
    np.testing.assert_allclose(Ets().project(LEVELS, 12, {"alpha": 0.8, "beta": 0.2, "phi": 0.9})[0], wanted)


def test_the_theta_recursion_gives_statsmodels_forecast():
    wanted = ThetaModel(LEVELS, deseasonalize=False).fit().forecast(12)
    np.testing.assert_allclose(Theta().project(LEVELS, 12, Theta().estimate(LEVELS))[0], wanted, rtol=1e-4)


def test_the_arima_recursion_gives_statsmodels_forecast_and_spread():
    wanted = ARIMA(LEVELS, order=(2, 1, 1), trend="t").filter([0.3, 0.5, -0.2, 0.4, 1.0]).get_forecast(12)
    path, _, response = Arima().project(LEVELS, 12, {"ar": [0.5, -0.2], "ma": [0.4], "drift": 0.3})
    np.testing.assert_allclose(path, wanted.predicted_mean)
    np.testing.assert_allclose(np.cumsum(response**2), wanted.var_pred_mean, rtol=1e-6)


def test_noise_has_no_calendar_pattern():
    assert not calendar_pattern(np.cumsum(NOISE), np.arange(200) % 12, 12).any()


@pytest.mark.parametrize("member", MEMBERS, ids=lambda member: member.name)
def test_a_january_rise_is_forecast_for_january(member):
    changes = 0.002 * NOISE[:80, None] + 0.05 * (np.arange(80)[:, None] % 12 == 0)
    request = request_of(table_of(changes))  # ends in August
    median = member.forecast(request, member.train(request, None))["s0"].median
    assert np.argmax(np.diff(median)) + 1 == 4


@pytest.mark.parametrize("member", MEMBERS, ids=lambda member: member.name)
def test_short_straight_zigzag_and_sticky_series_are_served_or_skipped_but_never_fail(member):
    sticky = NOISE[:24] * (NOISE[24:48] > 0.3)
    changes = 0.02 * np.c_[np.ones(24), (-1.0) ** np.arange(24), sticky, np.arange(24) == 5]
    for months in (10, 24):
        request = request_of(table_of(changes[:months]))
        parts = member.train(request, None).by_series.values()
        assert [part for part in parts if isinstance(part, Skip) and part.is_failure] == []
