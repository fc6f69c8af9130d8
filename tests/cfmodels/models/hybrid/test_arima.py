import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.estimators.hannan_rissanen import hannan_rissanen
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.stattools import adfuller

from cfmodels.models.hybrid.arima import LONG_ORDER, Arima, adf_statistic, fit

SHOCKS = np.random.default_rng(3).normal(size=400)


@pytest.mark.parametrize(
    "model",
    [Arima([0.6], 0, []), Arima([1.2, -0.5], 0, [0.4]), Arima([0.5, 0.2], 1, [-0.3]), Arima([], 1, [])],
    ids=str,
)
def test_a_model_forecasts_as_statsmodels_does(model):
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
    wave = np.sin(np.arange(150) / 5) * 0.998 ** np.arange(150) + 1e-4 * SHOCKS[:150]
    np.testing.assert_allclose(fit(wave[:144]).forecast(wave[:144], 6), wave[144:], atol=0.1)


@pytest.mark.parametrize("root", [0.5, 1.0])
def test_the_adf_statistic_is_statsmodels(root):
    component = lfilter([1], [1, -root], SHOCKS[:60])
    wanted = adfuller(component, 1, "n", autolag=None, result_object=True).statistic
    assert adf_statistic(component) == pytest.approx(wanted)


def test_the_estimates_are_those_of_statsmodels():
    component = lfilter([1, 0.6], [1, -1.3, 0.6], SHOCKS)
    wanted, _ = hannan_rissanen(component, 2, 1, demean=False, initial_ar_order=LONG_ORDER, unbiased=False)
    model = fit(component)
    assert [*model.ar, *model.ma] == pytest.approx([*wanted.ar_params, *wanted.ma_params], abs=0.05)


@pytest.mark.parametrize("component", [np.zeros(30), np.arange(30.0), 1.3 ** np.arange(30)])
def test_a_flat_straight_or_explosive_component_gets_a_stable_model(component):
    model = fit(component)
    assert model.is_stable
    assert np.isfinite(model.forecast(component, 60)).all()
