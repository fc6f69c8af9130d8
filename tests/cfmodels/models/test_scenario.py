from functools import cache

import numpy as np
import pytest

from cfmodels.forecaster import NotApplicableError, Skip, Training
from cfmodels.models.scenario import what_if
from cfmodels.registry import load
from tests.cfmodels.markets import job_for, market

LINKS = ("cement", "water")
TABLE = market().assign(water=3.0, concrete=lambda t: t.concrete / t.sand**0.2)
JOB = job_for(TABLE, inputs=LINKS, drivers=LINKS)
either = pytest.mark.parametrize("model", [pytest.param("pinn", marks=pytest.mark.slow), "svr"])


@cache
def training(model):
    return load(model).train(JOB, None)


def ask(model, **changes):
    return what_if(JOB, model, training(model), "concrete", changes)


@either
@pytest.mark.parametrize("share", [-0.03, 0.03, 0.1])
def test_a_lasting_change_is_passed_on_at_its_cost_share(model, share):
    answer = ask(model, cement=share)
    passed_on = np.log(answer.scenario.median / answer.baseline.median) / np.log1p(share)
    np.testing.assert_allclose(passed_on, 0.4, atol={"pinn": 0.06, "svr": 0.2}[model])
    np.testing.assert_array_equal(
        answer.baseline.quantiles, load(model).forecast(JOB, training(model))["concrete"].quantiles
    )


@either
def test_only_a_change_larger_than_any_seen_is_called_an_extrapolation(model):
    assert ask(model, cement=0.02).warnings == []
    (warning,) = ask(model, cement=0.5).warnings
    assert warning.startswith("cement moves by +50.0% in a period, outside")


@either
def test_a_screened_out_series_changes_nothing_and_says_why(model):
    answer = ask(model, water=0.5)
    np.testing.assert_array_equal(answer.scenario.quantiles, answer.baseline.quantiles)
    assert "because it is constant" in answer.warnings[0]


def test_a_model_that_explains_nothing_says_so():
    request = job_for(market().assign(other=market(seed=1).sand), drivers=("other",))
    answer = what_if(request, "svr", load("svr").train(request, None), "concrete", {"other": 0.01})
    assert "worse than its last value" in answer.warnings[-1]


@pytest.mark.parametrize(
    ("model", "series", "changes", "message"),
    [
        ("svr", "concrete", {"steel": 0.1}, "'steel'; choose from cement, water"),
        ("svr", "concrete", {"cement": -1.0}, "above -100%"),
        ("svr", "concrete", {"cement": np.nan}, "above -100%"),
        ("svr", "concrete", {"cement": 0.1}, "cannot answer for concrete: too short"),
        ("pinn", "sand", {}, "sand has no `inputs`"),
    ],
)
def test_a_question_that_cannot_be_answered_names_the_cause(model, series, changes, message):
    with pytest.raises(NotApplicableError, match=message):
        what_if(JOB, model, Training({"concrete": Skip("too short")}), series, changes)
