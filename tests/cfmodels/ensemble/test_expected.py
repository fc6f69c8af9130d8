from dataclasses import replace

import numpy as np

from cfmodels.ensemble.expected import expect
from cfmodels.forecaster import LEVELS, Forecast
from tests.cfmodels.panels import request_of, walks


def request_with(indicator):
    table = walks(0, months=len(indicator), count=1).assign(output=indicator)
    return request_of(table, settings={"s0": {"indicators": ("output",)}, "output": {"is_target": False}})


def test_a_seasonal_indicator_that_goes_below_zero_repeats_its_year():
    year = np.array([-5.0, 0, 3, 9, 4, 1, 7, 2, -1, 6, 8, 12])
    np.testing.assert_allclose(expect(request_with(np.tile(year, 3)), {})["output"].median, year)


def test_an_indicator_with_one_value_stays_there():
    assert (expect(request_with([np.nan, np.nan, 0.0]), {})["output"].quantiles == 0).all()


def test_a_given_future_comes_first_and_is_carried_on_where_it_ends():
    given = {"output": Forecast(np.full((4, len(LEVELS)), 80.0))}
    known = {"output": Forecast(np.full((12, len(LEVELS)), 60.0))}
    future = expect(replace(request_with([50.0] * 20), expected=given), known)["output"]
    np.testing.assert_allclose(future.median, [80] * 12)
