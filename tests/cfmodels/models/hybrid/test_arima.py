import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

from cfmodels.models.hybrid.arima import Arima, fit

SHOCKS = np.random.default_rng(3).normal(size=400)


@pytest.mark.parametrize(
    "model",
    [Arima([0.6], 0, []), Arima([1.2, -0.5], 0, [0.4]), Arima([0.5, 0.2], 1, [-0.3]), Arima([], 1, [])],
    ids=str,
)
def test_stored_parameters_forecast_as_statsmodels_does(model):
    component = SHOCKS[:144].cumsum()
    theirs = ARIMA(component, order=(len(model.ar), model.differences, len(model.ma)), trend="n")
    wanted = theirs.filter([*model.ar, *model.ma, 1.0]).forecast(12)
    np.testing.assert_allclose(model.forecast(component, 12), wanted, atol=1e-6)


def test_a_stationary_process_gives_back_its_order_and_parameters():
    model = fit(lfilter([1], [1, -1.2, 0.6], SHOCKS))
    assert str(model) == "ARIMA(2,0,0)"
    assert model.ar == pytest.approx([1.2, -0.6], abs=0.1)


def test_a_unit_root_is_differenced():
    model = fit(lfilter([1], [1, -0.7], SHOCKS).cumsum())
    assert str(model) == "ARIMA(1,1,0)"
    assert model.ar == pytest.approx([0.7], abs=0.1)


def test_a_smooth_wave_is_carried_on():
    wave = np.sin(np.arange(150) / 5) + 1e-4 * SHOCKS[:150]
    np.testing.assert_allclose(fit(wave[:144]).forecast(wave[:144], 6), wave[144:], atol=0.1)
