from dataclasses import replace

import numpy as np
import pytest

from cfmodels import ensemble
from cfmodels.ensemble.reasons import amounts
from cfmodels.forecaster import LEVELS, Detail, Forecast
from tests.cfmodels.panels import request_of, walks


def forecast(median, **reasons):
    parts = {reason: np.array([part]) for reason, part in reasons.items()}
    return Forecast(np.full((1, len(LEVELS)), float(median)), reasons=parts)


def test_members_reasons_count_by_their_weights_and_the_rest_is_trend():
    rise = np.log(1.2)
    members = {"a": forecast(120, season=0.75 * rise, inputs=0.25 * rise, markets=0.0), "b": forecast(104)}
    found = amounts(100, forecast(112), members, dict.fromkeys(members, np.array([0.5])))
    assert {name: part[0] for name, part in found.items()} == pytest.approx(
        {"trend": 2, "season": 7.5, "inputs": 2.5}
    )


def test_reasons_that_cancel_are_still_shown():
    found = amounts(100, forecast(100, season=0.02, momentum=-0.02), {}, {})
    assert {name: part[0] for name, part in found.items()} == {"trend": 0, "season": 2, "momentum": -2}


def test_a_member_that_explains_itself_shows_its_past_predictions(stand_in):
    def rising(request):
        rise = 1.01 ** np.arange(1, request.horizon + 1)[:, None] * np.ones(len(LEVELS))
        return {
            s.name: Forecast(s.values[-1] * rise, details=[Detail("setting", "rate")]) for s in request.series
        }

    stand_in("arima", rising)
    request = request_of(walks(0, months=30, count=1), ("drift", "arima"))
    members = ensemble.forecast(replace(request, wants_details=True), ensemble.train(request)).members
    rows, series = members["arima"]["s0"].details[1:], request.panel["s0"]
    assert [row.period for row in rows][-20:] == series.months[-20:].tolist()
    for row in rows:
        position = row.period - series.start
        assert row.value == series.values[position]
        assert row.y == pytest.approx(series.values[position - int(row.x)] * 1.01**row.x)
    assert not members["drift"]["s0"].details
