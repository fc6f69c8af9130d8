import numpy as np
import pytest

from costcast import forecast
from tests.cfmodels.panels import table_of, walks


def project(rate, months):
    """A steady price among unrelated ones."""
    noise = np.random.default_rng(0).normal(0, 0.004, months)
    return walks(1, months).assign(steady=table_of(np.full((months, 1), rate / 12))["s0"] * np.exp(noise))


@pytest.mark.parametrize("rate", [0.26, -0.08])
def test_a_trend_that_has_held_every_year_is_carried_on(rate):
    prices = project(rate, 70)
    found = forecast(prices, horizon=60).query("series == 'steady'").set_index("horizon")
    for years in (1, 5):
        change = np.log(found.loc[12 * years, "forecast"] / prices["steady"].iloc[-1])
        assert change == pytest.approx(rate * years, abs=0.02 * years)


def test_a_shorter_horizon_gives_the_start_of_a_longer_one():
    short, long = (forecast(project(0.26, 70), horizon=months) for months in (5, 30))
    np.testing.assert_allclose(short["forecast"], long.query("horizon <= 5")["forecast"])
