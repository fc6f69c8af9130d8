import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cfmodels import ensemble
from cfmodels.ensemble.combination import NO_RECORD
from cfmodels.forecaster import LEVELS, Forecast, Skip, Training
from cfmodels.frames import to_panel
from tests.cfmodels.panels import QUICK, request_of, walks


def run(request):
    return ensemble.forecast(request, ensemble.train(request, None))


def flat(request, factor=1.0):
    return {
        s.name: Forecast(np.full((s.steps(request.horizon), len(LEVELS)), factor * s.values[-1]))
        for s in request.series
    }


def test_the_published_median_is_the_weighted_mean_of_the_members():
    combined = run(request_of(walks(0), horizon=60))
    for name, forecast in combined.published.items():
        weights = combined.weights[name]
        mean = sum(weights[model] * combined.members[model][name].median for model in weights)
        np.testing.assert_allclose(sum(weights.values()), np.ones(60))
        np.testing.assert_allclose(forecast.median, mean)
        assert (np.diff(forecast.quantiles) > 0).all()


def test_a_constant_is_forecast_as_itself_and_one_value_is_skipped_while_the_rest_go_on():
    table = walks(1, months=36).assign(constant=420.0, single=np.nan, pair=np.nan)
    table.iloc[-1, -2], table.iloc[-2:, -1] = 7.0, [8.0, 9.0]
    combined = run(request_of(table))
    assert (combined.published["constant"].median == 420).all()
    assert combined.published["single"] == Skip("needs at least 2 periods")
    assert (combined.published["pair"].median == 9).all()
    assert combined.fallbacks.keys() == {"constant", "pair"}
    assert isinstance(combined.published["s0"], Forecast)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda request: flat(request, np.nan), "not finite"),
        (lambda request: flat(request, -1), "not positive"),
        (lambda request: flat(replace(request, horizon=2)), "incomplete"),
        (lambda request: {}, "incomplete"),
        (
            lambda request: {n: Forecast(f.quantiles / LEVELS) for n, f in flat(request).items()},
            "out of order",
        ),
        (lambda request: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_broken_member_is_a_published_failure_and_gets_no_weight(stand_in, answer, reason):
    stand_in("hybrid", answer)
    combined = run(request_of(walks(2, months=9, count=1), (*QUICK, "hybrid")))
    assert combined.members["hybrid"]["s0"].is_failure
    assert reason in combined.members["hybrid"]["s0"].reason
    assert combined.weights["s0"].keys() == set(QUICK)


def test_when_every_chosen_member_fails_the_last_price_is_published_with_the_reason(stand_in):
    stand_in("hybrid", lambda request: 1 / 0)
    table = walks(2, months=9, count=1)
    combined = run(request_of(table, ("hybrid",)))
    assert (combined.published["s0"].median == table["s0"].iloc[-1]).all()
    assert "hybrid failed" in combined.fallbacks["s0"]


def test_a_member_that_turns_wild_after_training_does_not_move_the_forecast(stand_in):
    request = request_of(walks(3, months=24, count=1), (*QUICK, "hybrid"))
    stand_in("hybrid", flat)
    trainings = ensemble.train(request, None)
    stand_in("hybrid", lambda request: 1 / 0)
    sober = ensemble.forecast(request, trainings).published["s0"].median
    stand_in("hybrid", lambda request: flat(request, 50))
    np.testing.assert_allclose(ensemble.forecast(request, trainings).published["s0"].median, sober, rtol=2e-3)


def test_a_driven_member_gets_its_inputs_forecasts_to_the_end_of_its_own(stand_in):
    seen = {}
    stand_in("pinn", lambda request: seen.update(request.expected) or flat(request))
    table = walks(4, months=24)
    table.iloc[-2:, 1] = np.nan
    links = {"s0": {"models": (*QUICK, "pinn"), "inputs": ("s1",), "indicators": ("growth",)}}
    request = request_of(table, settings=links)
    growth = pd.DataFrame({"growth": [1.0, -2.0, 0.0, 3.0, -1.0]}, ["2010-01"] * 5)
    request = replace(request, panel={**to_panel(growth, 3, growth={"is_target": False}), **request.panel})
    trainings = ensemble.train(request, None)
    combined = ensemble.forecast(request, trainings)
    assert len(seen["growth"].median) == 7  # from 2011-Q2 to 2012-Q4
    assert np.isfinite(seen["growth"].quantiles).all()
    longer = ensemble.forecast(replace(request, names=("s1",), horizon=14), trainings)
    np.testing.assert_array_equal(seen["s1"].quantiles, longer.published["s1"].quantiles)
    alone = ensemble.forecast(replace(request, names=("s0",)), trainings)
    assert alone.published.keys() == {"s0"}
    np.testing.assert_allclose(alone.published["s0"].quantiles, combined.published["s0"].quantiles, 1e-12)


def test_training_a_newcomer_keeps_what_is_shared_and_the_others_forecasts():
    request = request_of(walks(5, months=30))
    kept = ensemble.train(replace(request, names=("s0", "s1")), None)
    added = ensemble.train(replace(request, names=("s2",)), kept)
    for model, training in added.items():
        assert training.by_series.keys() == {"s2"}
        np.testing.assert_equal(dict(training.shared.arrays), dict(kept[model].shared.arrays))
    merged = {m: Training({**kept[m].by_series, **t.by_series}, t.shared) for m, t in added.items()}
    before, after = ensemble.forecast(request, kept).published, ensemble.forecast(request, merged).published
    assert before["s2"] == Skip("has not been trained")
    assert isinstance(after["s2"], Forecast)
    np.testing.assert_array_equal(after["s0"].quantiles, before["s0"].quantiles)


def test_a_series_whose_track_record_is_kept_is_trained_without_a_walk_through_the_past():
    request = request_of(walks(5, months=30))
    kept = ensemble.train(request)
    again = ensemble.train(replace(request, names=("s1",), past=None), kept)
    assert again["pooled"].by_series.keys() == {"s1"}
    assert again["ensemble"].by_series == {"s1": kept["ensemble"].by_series["s1"]}


@pytest.mark.parametrize(("months", "has_record"), [(18, False), (30, True)])
def test_a_short_newcomer_takes_the_projects_weights_without_a_track_record(months, has_record):
    table = walks(5, months=48)
    table.iloc[:-months, 2] = np.nan
    request = request_of(table)
    kept = ensemble.train(replace(request, names=("s0", "s1")))
    newcomer = replace(request, names=("s2",))
    added = ensemble.train(newcomer, kept)
    np.testing.assert_array_equal(
        added["ensemble"].by_series["s2"].arrays["weights"],
        kept["ensemble"].by_series["s0"].arrays["weights"],
    )
    assert ensemble.forecast(newcomer, added).fallbacks == ({} if has_record else {"s2": NO_RECORD})


@pytest.mark.parametrize(("step", "periods"), [(3, 5), (12, 2)])
def test_a_slower_series_gets_the_periods_that_cover_the_horizon(step, periods):
    combined = run(request_of(walks(6, months=12, count=1), step=step, horizon=13))
    assert combined.published["s0"].quantiles.shape == (periods, len(LEVELS))


@pytest.mark.slow
def test_importing_the_ensemble_loads_no_heavy_library():
    modules = "cfmodels.evaluation.backtest, cfmodels.paths, cfmodels.models.statistical"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "statsmodels", "sklearn", "numba"} & set(loaded.split())
