import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from cfmodels.forecaster import Forecast, Skip
from cfmodels.frames import to_panel, to_request
from cfmodels.models.hybrid import Hybrid, arima, decomposition, endings

pytestmark = pytest.mark.slow


def request_for(**prices):
    table = pd.DataFrame({name: pd.Series(values) for name, values in prices.items()})
    table.index = pd.period_range("2000-01", periods=len(table), freq="M").astype(str)
    return to_request(to_panel(table), horizon=12)


def walk(seed, months=150, momentum=0.0):
    changes = lfilter([1], [1, -momentum], np.random.default_rng(seed).normal(0, 0.01, months))
    return 100 * np.exp(changes.cumsum())


def run(request):
    training = Hybrid().train(request, None)
    trained = tuple(name for name in request.names if not isinstance(training.by_series[name], Skip))
    return {**training.by_series, **Hybrid().forecast(replace(request, names=trained), training)}


@pytest.fixture(scope="module")
def training():
    return Hybrid().train(request_for(**{f"s{seed}": walk(seed, momentum=0.8) for seed in range(8)}), None)


def with_weights(training, **weights):
    settings = {"weights": training.shared.settings["weights"] | weights}
    return replace(training, shared=replace(training.shared, settings=settings))


def test_with_momentum_each_part_beats_the_drift_and_both_beat_either(training):
    def error(**weights):
        misses = []
        for known in range(150, 222, 6):
            prices = {f"s{seed}": walk(seed, known + 2, momentum=0.8) for seed in range(8)}
            request = request_for(**{name: values[:known] for name, values in prices.items()})
            forecasts = Hybrid().forecast(request, with_weights(training, **weights))
            misses += [np.log(forecasts[name].median[:2] / prices[name][known:]) for name in prices]
        return np.abs(misses).mean()

    halves, drift = (error(gru=0), error(arima=0)), error(gru=0, arima=0)
    assert error() < min(halves) <= max(halves) < 0.95 * drift


def test_between_trainings_nothing_is_searched_for_again(training, monkeypatch):
    request = request_for(s0=walk(0, momentum=0.8))
    monkeypatch.delattr(decomposition, "choose_mode_count")
    monkeypatch.delattr(arima, "fit")
    assert isinstance(Hybrid().forecast(request, training)["s0"], Forecast)


def test_a_component_that_has_turned_smooth_gets_its_own_arima(training):
    request = request_for(s0=walk(0, momentum=0.8))
    learned = training.by_series["s0"]
    bare = replace(training, by_series={"s0": replace(learned, settings={**learned.settings, "arima": {}})})
    found, wanted = (Hybrid().forecast(request, stored)["s0"].median for stored in (bare, training))
    np.testing.assert_array_equal(found, wanted)


def test_a_given_gru_is_kept_and_serves_a_new_series(training):
    request = request_for(new=walk(20, months=48))
    added = Hybrid().train(request, training.shared)
    assert added.shared is training.shared
    assert Hybrid().forecast(request, added)["new"].median[0] == pytest.approx(
        walk(20, months=48)[-1], rel=0.05
    )


def test_a_forecast_does_not_depend_on_the_other_series_asked_for(training):
    request = request_for(s0=walk(0), s1=walk(1))
    alone = Hybrid().forecast(replace(request, names=("s1",)), training)
    np.testing.assert_array_equal(alone["s1"].quantiles, Hybrid().forecast(request, training)["s1"].quantiles)


def test_an_odd_length_is_forecast_from_its_newest_price():
    prices = np.append(100 + np.sin(np.arange(48)), 130)
    assert run(request_for(odd=prices))["odd"].median[0] == pytest.approx(130, rel=0.05)


def test_two_fresh_processes_agree():
    script = """
import numpy as np
from cfmodels.frames import to_request
from cfmodels.series import Series
from cfmodels.models.hybrid import Hybrid
t = np.arange(60)
prices = 100 + 0.5 * t + 3 * np.sin(t) + 2 * np.sin(t / 4)
prices.flags.writeable = False
request = to_request({"a": Series("a", 1, 0, prices, np.zeros(60, bool))})
print(Hybrid().forecast(request, Hybrid().train(request, None))["a"].median.tolist())
"""
    first, second = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("prices", "reason"),
    [
        (walk(0, 35), "needs at least 36 months in a row, has 35"),
        (np.concatenate([walk(0), [np.nan], walk(1, 20)]), "has 20"),
        (np.repeat([100.0, 110.0], 40), "moved fewer than 3 times"),
        (100 * 1.01 ** np.arange(80), "one steady rate"),
        (np.append(np.full(60, 100.0), [101, 103, 102]), "too few past price moves"),
    ],
)
def test_an_unfit_series_is_skipped_with_its_reason(prices, reason):
    skip = run(request_for(unfit=prices))["unfit"]
    assert reason in skip.reason
    assert not skip.is_failure


@pytest.mark.parametrize(
    "prices",
    [
        walk(0, 36),
        np.repeat(100 * 1.04 ** np.arange(10), 12),
        np.tile([100.0, 101.0], 40),
        np.linspace(100, 200, 80),
        np.append(walk(1, 60), 10 * walk(2, 30)),
        1e-9 * walk(3, 60),
    ],
    ids=["shortest", "yearly list price", "sawtooth", "straight line", "rebased", "tiny unit"],
)
def test_an_awkward_series_gets_a_sane_forecast(prices):
    forecast = run(request_for(awkward=prices))["awkward"]
    assert forecast.median[0] == pytest.approx(prices[-1], rel=0.06)
    assert forecast.median[-1] == pytest.approx(prices[-1], rel=0.5)


def test_a_past_ending_knows_nothing_later_and_never_learns_an_imputed_price(monkeypatch):
    monkeypatch.setattr(decomposition, "MODE_COUNTS", range(3, 4))
    series = request_for(a=walk(0)).panel["a"]
    is_imputed = np.arange(150) == 102
    changed = replace(series, values=np.append(walk(0)[:100], 2 * walk(1, 50)), is_imputed=is_imputed)
    (lesson,), (other,) = endings.study(series, [100])[1], endings.study(changed, [100, 103])[1]
    np.testing.assert_array_equal(lesson.gru_inputs, other.gru_inputs)
    assert np.flatnonzero(np.isnan(other.actual_paths)).tolist() == [2]


def test_the_sample_of_past_endings_is_capped():
    series = request_for(a=walk(0, 300)).panel["a"]
    chosen = endings.choose_lessons([replace(series, name=str(number)) for number in range(200)])
    assert sum(map(len, chosen.values())) == endings.MAX_LESSONS


def test_details_add_up_to_the_last_120_prices(training):
    prices = walk(0, momentum=0.8)
    request = replace(request_for(s0=prices), wants_details=True)
    details = pd.DataFrame(Hybrid().forecast(request, training)["s0"].details).set_index("kind")
    for kind in ("component", "hp"):
        totals = details.loc[kind].groupby("period")["value"].sum()
        assert totals.index.tolist() == request.panel["s0"].months[-120:].tolist()
        np.testing.assert_allclose(totals, prices[-120:])
    entropy = details.loc["entropy"]
    assert (entropy["note"] == "GRU").tolist() == (entropy["value"] > 0.5).tolist()
    assert {"K", "residue order", "gru weight", "arima weight"} <= set(details.loc["setting", "term"])


def test_loading_the_member_imports_no_heavy_library():
    heavy = "{'torch', 'numba', 'PyEMD', 'statsmodels'}"
    script = f"import sys, cfmodels.models.hybrid; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
