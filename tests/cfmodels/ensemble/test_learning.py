from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfmodels import ensemble
from cfmodels.ensemble import validation
from cfmodels.ensemble.learning import Learner
from cfmodels.ensemble.weights import stack
from cfmodels.evaluation.backtest import backtest
from cfmodels.evaluation.scores import summarise
from cfmodels.forecaster import Forecast
from cfmodels.models.ranges import lognormal_quantiles
from cfmodels.series import Origin
from tests.cfmodels.panels import QUICK, request_of, walks


def record_of(request):
    return ensemble.track_record(ensemble.train(request, None))


def walk_with(spread):
    def forecast(request):
        band = lognormal_quantiles(
            np.zeros(request.horizon), spread * np.sqrt(np.arange(1, request.horizon + 1))
        )
        return {series.name: Forecast(series.values[-1] * band) for series in request.series}

    return forecast


@given(st.integers(0, 10_000))
def test_stacked_weights_are_shares_that_beat_any_random_ones(seed):
    rng = np.random.default_rng(seed)
    errors, start = rng.normal(size=(30, 4)) * rng.uniform(0.5, 2, 4), rng.dirichlet(np.ones(4))
    weights = stack(errors.T @ errors, start, 20.0)

    def loss(candidates):
        return ((candidates @ errors.T) ** 2).sum(axis=-1) + 20 * ((candidates - start) ** 2).sum(axis=-1)

    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1)
    assert loss(weights) <= 1.001 * loss(rng.dirichlet(np.ones(4), 200)).min()


def test_a_member_that_has_been_right_earns_weight_and_one_that_has_been_wrong_loses_it(stand_in):
    table = walks(0, months=96, count=6)

    def seer(direction):
        def forecast(request):
            found = {}
            for series in request.series:
                ahead = np.log(
                    table[series.name].to_numpy()[len(series.values) :][: request.horizon] / series.values[-1]
                )
                found[series.name] = Forecast(
                    series.values[-1] * lognormal_quantiles(direction * ahead, 0 * ahead)
                )
            return found

        return forecast

    stand_in("pooled", walk_with(0.02))
    stand_in("hybrid", seer(1))
    stand_in("ets", seer(-1))
    request = request_of(table.iloc[:60], ("pooled", "hybrid", "ets"))
    learned = ensemble.train(request, None)["ensemble"].by_series["s0"]
    weights = dict(zip(learned.settings["models"], learned.arrays["weights"][0], strict=True))
    assert weights["hybrid"] > 0.4
    assert weights["ets"] == 0


@pytest.mark.parametrize(
    ("spread", "low", "high"), [(0.008, 1.5, 2.8), (0.02, 0.95, 1.05), (0.05, 0.35, 0.7)]
)
def test_ranges_that_were_too_narrow_or_too_wide_are_corrected(stand_in, spread, low, high):
    stand_in("pooled", walk_with(spread))
    trainings = ensemble.train(request_of(walks(1, months=100, count=10), ("pooled",)), None)
    assert low < trainings["ensemble"].by_series["s0"].arrays["widths"][0] < high


def test_the_ensembles_own_record_uses_no_error_that_was_not_yet_known():
    trials = validation.validate(request_of(walks(2, months=60)), 1)
    periods = trials.ends[..., None] + trials.months_ahead
    altered = replace(trials, actual=np.where(periods > trials.origins[7], 0.3, trials.actual))
    honest, other = (Learner(found, np.ones(3, bool)).bands for found in (trials, altered))
    np.testing.assert_array_equal(other[:8], honest[:8])
    assert not np.array_equal(other[8:], honest[8:])


def test_the_record_agrees_with_a_backtest_and_leaves_out_filled_values():
    request = request_of(walks(3, months=30, count=1), ("drift",), horizon=36)
    filled = np.arange(30) == 16
    request = replace(request, panel={"s0": replace(request.panel["s0"], is_imputed=filled)})
    origins = [Origin(1, int(month)) for month in validation.validate(request, 1).origins]
    rows = backtest(request, "drift", origins).dropna().query("horizon == 1")
    record = record_of(request).set_index(["model", "horizon"]).loc["drift"]
    error = (rows["p50"] - rows["actual"]).abs()
    assert record.loc[1, "n"] == len(rows) == len(origins) - 1
    assert record.loc[1, "mape"] == pytest.approx(100 * (error / rows["actual"]).mean(), rel=1e-5)
    assert record.loc[1, "skill"] == pytest.approx(summarise(rows)["skill"].iloc[-1], abs=1e-5)
    assert record.index.max() == 24


def test_a_second_training_takes_every_past_forecast_from_the_cache(stand_in):
    request = request_of(walks(4, months=30), (*QUICK, "hybrid"))
    stand_in("hybrid", walk_with(0.02))
    first = record_of(request)
    stand_in("hybrid", lambda request: 1 / 0)
    assert record_of(request).equals(first)
    assert "hybrid" not in set(record_of(replace(request, cache={}))["model"])


def test_a_large_project_validates_slow_members_on_a_sample(stand_in, monkeypatch):
    monkeypatch.setattr(validation, "SAMPLE", 2)
    stand_in("ets", walk_with(0.02))
    counts = record_of(request_of(walks(5, months=20, count=5), ("drift", "ets"))).groupby("model")["series"]
    assert counts.nunique().to_dict() == {"drift": 5, "ensemble": 5, "ets": 2, "last_price": 5}


def test_only_origins_beyond_the_slow_members_reach_may_be_forecast_roughly(stand_in):
    rough = {}

    def forecast(request):
        rough[request.panel["s0"].end] = request.roughly
        return walk_with(0.02)(request)

    stand_in("hybrid", forecast)
    request = request_of(walks(5, months=90, count=1), ("hybrid",))
    ensemble.forecast(request, ensemble.train(request))
    newest = request.panel["s0"].end
    assert {rough[month] for month in rough if month >= newest - 45} == {()}
    assert {rough[month] for month in rough if month < newest - 65} == {("s0",)}


def test_a_clear_trend_is_marked_as_skill():
    record = record_of(request_of(walks(6, months=120, count=4, drift=0.02), ("drift",)))
    assert record.query("model == 'ensemble' and horizon == 6")["has_skill"].all()


@pytest.mark.slow
def test_on_random_walks_the_ensemble_claims_no_skill_and_keeps_its_coverage():
    tables = []
    for seed in range(3):
        request = request_of(walks(seed, months=200, count=10, common=0.2), (*QUICK, "ets", "theta", "arima"))
        record = record_of(request).query("model == 'ensemble'")
        assert record["has_skill"].mean() < 0.01
        end = request.panel["s0"].end
        tables.append(
            summarise(backtest(request, "ensemble", [Origin(1, end - 12 - 5 * i) for i in range(15)]))
        )
    overall = np.mean([table.iloc[-1][["skill", "coverage_80"]] for table in tables], axis=0)
    assert abs(overall[0]) < 0.04
    assert 0.75 < overall[1] < 0.85
