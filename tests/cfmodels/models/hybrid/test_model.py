import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import lfilter
from statsmodels.tsa.filters.hp_filter import hpfilter

from cfmodels.editions import shipped
from cfmodels.forecaster import LEVELS, Learned
from cfmodels.frames import to_panel, to_request
from cfmodels.models.hybrid import Hybrid, network
from cfmodels.models.hybrid.decomposition import decompose
from cfmodels.models.hybrid.details import HP_LAMBDA, hp_trend
from cfmodels.models.hybrid.inputs import gather
from cfmodels.models.pooled.signals import Signals
from cfmodels.models.pooled.table import tabulate
from pretraining.network import Network

UNADAPTED = Learned({"edition": "2015-12"})


def request_for(last="2018-06", **prices):
    table = pd.DataFrame(prices)
    table.index = pd.period_range(end=last, periods=len(table), freq="M").astype(str)
    return to_request(to_panel(table), horizon=12)


def walk(seed, months=150, momentum=0.0):
    changes = lfilter([1], [1, -momentum], np.random.default_rng(seed).normal(0, 0.01, months))
    return 100 * np.exp(changes.cumsum())


def run(request, shared=None):
    return Hybrid().forecast(request, Hybrid().train(request, shared))


def inputs_of(prices):
    signals = Signals(tabulate(request_for(a=prices).panel, 1))
    return gather(signals, signals.table.last_places(["a"]), np.arange(1, 13), [decompose(prices)])


def predict(weights, inputs):
    outputs = network.run(weights, inputs)
    return network.quantiles(np, outputs.centre, outputs.shape, inputs)


def test_what_the_network_reads_at_a_month_is_the_same_whatever_came_later():
    def read(months):
        prices = {f"s{seed}": walk(seed, momentum=0.5)[:months].round(seed) for seed in range(3)}
        last = str(pd.Period("2000-01") + months)
        signals = Signals(tabulate(request_for(last, **prices).panel, 1))
        return gather(signals, (np.array([30, 79, 79]), np.arange(3)), np.arange(1, 37), [None] * 3)

    for then, later in zip(read(80), read(150), strict=True):
        np.testing.assert_allclose(then, later, atol=1e-9)


def test_numpy_gives_the_quantiles_that_torch_was_trained_on():
    weights, inputs = shipped()[-1].part("hybrid"), inputs_of(walk(0))
    model = Network(inputs).double().eval()
    model.load_state_dict({name: torch.tensor(weights[name]) for name in model.state_dict()})
    tensors = inputs._make(torch.tensor(field) for field in inputs)
    outputs = model(tensors)
    wanted = network.quantiles(torch, outputs.centre, outputs.shape, tensors).detach().numpy()
    np.testing.assert_allclose(predict(weights, inputs), wanted, atol=1e-9)


def test_the_components_and_arima_each_reach_the_forecast():
    weights, inputs = shipped()[-1].part("hybrid"), inputs_of(walk(0, momentum=0.8))
    no_arima = inputs.horizon_terms.copy()
    no_arima[..., 0] = 0
    for less in (inputs._replace(components=0 * inputs.components), inputs._replace(horizon_terms=no_arima)):
        assert np.abs(predict(weights, less) - predict(weights, inputs)).max() > 0.001


def test_with_24_months_it_beats_the_last_price_where_prices_have_momentum():
    errors, moves = [], []
    for seed in range(30):
        prices = walk(seed, 25, momentum=0.8)
        errors.append(np.log(run(request_for(a=prices[:24]))["a"].median[0] / prices[24]))
        moves.append(np.log(prices[24] / prices[23]))
    assert np.abs(errors).mean() < 0.9 * np.abs(moves).mean()


def test_adapting_to_a_long_project_unlike_the_corpus_lowers_its_errors():
    def prices(months):  # each month mostly undoes the last
        return {f"s{seed}": walk(seed, months, momentum=-0.8) for seed in range(20)}

    def pinball(shared):
        errors = []
        for months in (200, 212, 224):
            found = run(request_for(**prices(months)), shared)
            errors += [
                np.log(later[months:, None] / found[n].quantiles) for n, later in prices(months + 12).items()
            ]
        return np.maximum(LEVELS * errors, (LEVELS - 1) * errors).mean()

    shared = Hybrid().train(request_for(**prices(200)), None).shared
    assert pinball(shared) < 0.98 * pinball(UNADAPTED)


def test_a_short_project_is_not_adapted_to():
    assert not Hybrid().train(request_for(a=walk(0, 48)), None).shared.arrays


def test_a_training_from_before_a_new_edition_gives_way_to_it():
    older = Hybrid().train(request_for("2019-11", a=walk(0, 149)), None).shared
    later = request_for("2019-12", a=walk(0))
    np.testing.assert_array_equal(run(later, older)["a"].quantiles, run(later)["a"].quantiles)


def test_an_origin_before_the_first_edition_gets_no_network():
    assert "origins from 1995-12" in run(request_for("1995-11", a=walk(0)))["a"].reason


def test_a_forecast_does_not_depend_on_the_other_series_asked_for():
    request = request_for(s0=walk(0), s1=walk(1))
    np.testing.assert_allclose(
        run(replace(request, names=("s1",)))["s1"].quantiles, run(request)["s1"].quantiles
    )


@pytest.mark.parametrize(
    ("prices", "reason"),
    [
        (walk(0, 23), "needs at least 24 months in a row, has 23"),
        (np.concatenate([walk(0), [np.nan], walk(1, 20)]), "has 20"),
        (np.repeat([100.0, 110.0], 40), "moved fewer than 2 times"),
        (100 * 1.01 ** np.arange(80), "one steady step"),
        (np.repeat(100 * 1.04 ** np.arange(10), 12), "one steady step"),
    ],
)
def test_an_unfit_series_is_skipped_with_its_reason(prices, reason):
    skip = run(request_for(unfit=prices))["unfit"]
    assert reason in skip.reason
    assert not skip.is_failure


@pytest.mark.parametrize(
    "prices",
    [
        walk(0, 24),
        np.append(np.full(60, 100.0), [101, 103, 102]),
        np.tile([100.0, 101.0], 40),
        np.append(100 + np.sin(np.arange(48)), 130),
        np.append(walk(1, 60), 10 * walk(2, 30)),
        1e-9 * walk(3, 60),
    ],
    ids=["shortest", "long frozen", "sawtooth", "last-month jump", "rebased", "tiny unit"],
)
def test_an_awkward_series_gets_a_sane_forecast(prices):
    forecast = run(request_for(awkward=prices))["awkward"]
    assert forecast.median[0] == pytest.approx(prices[-1], rel=0.06)
    assert forecast.median[-1] == pytest.approx(prices[-1], rel=0.5)


def test_details_add_up_to_the_prices_and_reasons_to_the_forecast():
    prices = walk(0, momentum=0.8)
    request = replace(request_for(s0=prices), wants_details=True)
    forecast = run(request)["s0"]
    np.testing.assert_allclose(sum(forecast.reasons.values()), np.log(forecast.median / prices[-1]))
    details = pd.DataFrame(forecast.details).set_index("kind")
    for kind, months in (("component", 73), ("hp", 120)):
        assert set(details.loc[kind, "period"]) == {request.panel["s0"].end}
        np.testing.assert_allclose(sum(map(np.array, details.loc[kind, "curve"])), prices[-months:])
    rough, modes = (details.loc[kind].query("note == 'GRU'") for kind in ("component", "mode"))
    np.testing.assert_allclose(*(sum(map(np.array, rows["curve"])) for rows in (rough, modes)), atol=1e-9)
    assert details.loc["setting"].set_index("term").loc["edition", "note"] == "2015-12"


def test_the_hp_trend_is_statsmodels():
    np.testing.assert_allclose(hp_trend(walk(0)), hpfilter(walk(0), HP_LAMBDA)[1])


@pytest.mark.slow
def test_training_and_forecasting_import_neither_torch_nor_statsmodels():
    script = """
import sys
import numpy as np
from cfmodels.frames import to_request
from cfmodels.models.hybrid import Hybrid
from cfmodels.series import Series
series = Series("a", 1, 500, 100 + np.sin(np.arange(120)), np.zeros(120, bool))
request = to_request({"a": series}, wants_details=True)
found = Hybrid().forecast(request, Hybrid().train(request, None))
print(bool(found["a"].details), {"torch", "statsmodels"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "True set()"
