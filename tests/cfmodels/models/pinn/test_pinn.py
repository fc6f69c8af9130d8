import subprocess
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from cfmodels import ensemble
from cfmodels.forecaster import Forecast
from cfmodels.frames import cut, to_panel, to_request
from cfmodels.markets.quotes import monthly_means
from cfmodels.models.pinn import Pinn
from cfmodels.models.ranges import lognormal_quantiles
from cfmodels.models.scenario import what_if
from cfmodels.series import Origin, Quotes, month_text, to_month
from tests.cfmodels.markets import by_term, daily_walks, demo_table, details, job_for, market, monthly, run

pytestmark = pytest.mark.slow
MIX = ("cement", "sand")


@pytest.fixture(scope="module")
def trained():
    request = job_for(market(), inputs=MIX)
    return request, Pinn().train(request, None)


def test_the_analyses_recover_the_true_cost_shares(trained):
    forecast = Pinn().forecast(*trained)["concrete"]
    for name, share in {"cement": 0.4, "sand": 0.2}.items():
        slope = by_term(forecast, "screening")[name]
        assert 0 < slope.low < slope.value < slope.high
        curve = [(row.x, row.y) for row in details(forecast, "partial_dependence") if row.term == name]
        assert np.polyfit(*np.transpose(curve), 1)[0] == pytest.approx(share, abs=0.05)
    for kind in ("importance", "correlation"):
        assert by_term(forecast, kind)["cement"].value > by_term(forecast, kind)["sand"].value > 0
    settings = by_term(forecast, "setting")
    assert sum(settings[f"weight_{term}"].value for term in ("mse", "mlr", "vecm")) == pytest.approx(1)
    assert settings["vecm_lag"].value >= 1
    assert settings["vecm_rank"].note == "spans the price and cement, sand"


def test_the_forecast_follows_its_inputs_forecasts_and_widens_with_them(trained):
    request, training = trained

    def forecast(growth, spread):
        path = np.log(request.panel["cement"].values[-1]) + growth * np.arange(1, 13)
        cement = Forecast(lognormal_quantiles(path, np.full(12, spread)))
        return Pinn().forecast(replace(request, expected={"cement": cement}), training)["concrete"]

    flat, rising, unsure = forecast(0, 0), forecast(0.02, 0), forecast(0, 0.2)
    assert np.log(rising.median / flat.median)[-1] == pytest.approx(0.4 * 0.24, rel=0.2)
    assert rising.reasons["inputs"] == pytest.approx(np.log(rising.median / flat.median), abs=1e-6)
    assert np.ptp(unsure.quantiles[-1]) > 3 * np.ptp(flat.quantiles[-1])
    assert flat.note.endswith("for want of a forecast: sand")


def test_an_input_withdrawn_since_the_training_is_a_skip(trained):
    request, training = trained
    panel = {name: series for name, series in request.panel.items() if name != "sand"}
    skip = Pinn().forecast(replace(request, panel=panel), training)["concrete"]
    assert (skip.reason, skip.is_failure) == ("sand has no published values", False)


def test_useless_columns_are_dropped_each_with_its_reason():
    table = market().assign(twice=lambda t: 2 * t.cement, water=3.0, rate=0.0, unrelated=market(seed=5).sand)
    table["new"] = table.sand.iloc[-5:]
    inputs = (*MIX, "twice", "water", "unrelated", "new", "absent")
    forecast = run(Pinn(), job_for(table, inputs=inputs, indicators=("rate",)))
    reasons = {
        "twice": "is collinear with cement",
        "water": "is constant",
        "rate": "is constant",
        "unrelated": "is not shown to raise the price",
        "new": "has 4 changes",
        "absent": "has no published values",
    }
    assert {row.term: row.note[: len(reasons[row.term])] for row in details(forecast, "dropped")} == reasons


@pytest.mark.parametrize(("factor", "reason"), [(2, "is collinear with the price"), (0, "is constant")])
def test_a_lone_input_that_is_a_multiple_of_the_price_or_constant_is_a_skip(factor, reason):
    table = market(60).assign(other=lambda t: factor * t.concrete if factor else 5.0)
    skip = run(Pinn(), job_for(table, inputs=("other",)))
    assert f"other {reason}" in skip.reason
    assert not skip.is_failure


def test_the_macro_branch_finds_an_indicator_that_matters():
    table = market(132).assign(money=market(132, seed=3).sand, noise=market(132, seed=4).sand)
    table["concrete"] *= np.exp(0.1 * np.log(table.money).diff(12).fillna(0).cumsum())
    forecast = run(Pinn(), job_for(table, inputs=MIX, indicators=("money", "noise")))
    curve = [(row.x, row.y) for row in details(forecast, "partial_dependence") if row.term == "money"]
    assert 0.03 < np.polyfit(*np.transpose(curve), 1)[0] < 0.12
    assert by_term(forecast, "importance")["money"].value > 3 * by_term(forecast, "importance")["noise"].value


def test_gaps_and_quarterly_late_or_late_starting_series_all_serve():
    other = market(seed=2)
    table = market().assign(late=other.cement.iloc[:-3], young=other.sand.iloc[50:] - 90)
    table.iloc[40:43] = np.nan
    table.loc[table.index[-1], "sand"] = np.nan
    request = job_for(table, inputs=MIX, indicators=("late", "young", "gdp"))
    quarters = to_panel(market(seed=3).iloc[:-6:3, :1].set_axis(["gdp"], axis=1), step=3)
    forecast = run(Pinn(), replace(request, panel={**request.panel, **quarters}))
    assert by_term(forecast, "importance").keys() == {*MIX, "late", "young", "gdp"}
    assert forecast.median[0] == pytest.approx(table.concrete.iloc[-1], rel=0.02)
    assert np.isfinite(forecast.quantiles).all()


@pytest.mark.parametrize("trained_at", ["2026-01", "2026-04"])
def test_the_demos_concrete_parts_from_its_inputs_in_february_2026_alone(trained_at):
    table = (
        demo_table("shanghai_prices").reset_index().pivot(index="period", columns="series", values="value")
    )
    table = table.reindex(market(136).index[52:])
    request = job_for(table, "concrete_c30", inputs=(*MIX, "gravel"))
    training = Pinn().train(replace(request, panel=cut(request.panel, Origin(1, to_month(trained_at)))), None)
    forecast = Pinn().forecast(request, training)["concrete_c30"]
    partings, ranges = details(forecast, "parting"), details(forecast, "input_range")
    assert [month_text(row.period) for row in partings if not row.low < row.value < row.high] == ["2026-02"]
    assert (len(partings), len(ranges)) == (6, 18)
    assert all(row.low <= row.value <= row.high for row in ranges)


def test_an_input_that_jumps_is_reported_outside_its_training_range(trained):
    table = market()
    table.loc[table.index[-1], "cement"] = 1.3 * table.cement.iloc[-2]
    forecast = Pinn().forecast(job_for(table, inputs=MIX), trained[1])["concrete"]
    (row,) = [row for row in details(forecast, "input_range") if not row.low <= row.value <= row.high]
    assert (row.term, month_text(row.period), row.value) == ("cement", table.index[-1], pytest.approx(30))


def shanghai(first):
    table = (
        demo_table("shanghai_prices").reset_index().pivot(index="period", columns="series", values="value")
    )
    return table.loc[first:]


@pytest.mark.parametrize("table", [shanghai("2024-02"), market(30, seed=1).assign(gravel=market(30).sand)])
def test_a_dearer_input_never_makes_the_product_cheaper_at_any_horizon(table):
    name, inputs = "concrete_c30" if "concrete_c30" in table else "concrete", (*MIX, "gravel")
    request = job_for(table, name, horizon=36, inputs=inputs)
    training, rng = Pinn().train(request, None), np.random.default_rng(0)
    for changed, share in product(inputs, [-0.5, -0.02, 0.001, 0.02, 0.1, 3]):
        answer = what_if(request, "pinn", training, name, {changed: share})
        assert (np.sign(share) * np.log(answer.scenario.quantiles / answer.baseline.quantiles) > -1e-6).all()

    def forecast(paths):
        expected = {
            other: Forecast(lognormal_quantiles(np.log(table[other].iloc[-1]) + path, np.zeros(36)))
            for other, path in zip(inputs, paths, strict=True)
        }
        return Pinn().forecast(replace(request, expected=expected), training)[name].median

    for _ in range(20):  # any path at all, and rises that pass again
        paths = rng.normal(0, 0.03, (3, 36)).cumsum(axis=1)
        rises = np.log(
            forecast(paths + rng.exponential(0.05, (3, 36)) * (rng.random((3, 36)) < 0.2)) / forecast(paths)
        )
        assert rises.min() > -1e-6 and rises.max() > 0


def test_an_indicator_with_a_long_history_serves_a_price_with_a_short_one():
    table = market(112).assign(cpi=market(112, seed=3).sand)
    table.iloc[:-27, :3] = np.nan
    forecast = run(Pinn(), job_for(table, inputs=MIX, indicators=("cpi",)))
    assert "cpi" in by_term(forecast, "importance")


@pytest.mark.parametrize("is_target", [True, False])
def test_an_inputs_quotes_so_far_this_month_reach_the_product(is_target):
    daily = daily_walks("cement", first="2018-01-01").cement
    concrete = to_panel(
        monthly(daily).iloc[:-1].to_frame("concrete") ** 0.4 * market(78).sand.to_numpy()[:, None] ** 0.1
    )
    concrete = replace(concrete["concrete"], inputs=("cement",), models=("drift", "pinn"))

    def request(factor):
        quotes = Quotes(
            daily.index.to_numpy("M8[D]"), np.where(daily.index < "2024-07", daily, factor * daily)
        )
        cement = replace(monthly_means("cement", quotes, is_target=is_target), models=("drift",))
        return to_request({"cement": cement, "concrete": concrete}, horizon=3)

    trainings = ensemble.train(request(1))
    calm, dearer = (
        ensemble.forecast(request(factor), trainings).members["pinn"]["concrete"] for factor in (1, 1.05)
    )
    assert np.log(dearer.median / calm.median) == pytest.approx(0.4 * np.log(1.05), rel=0.3)


def test_the_pinn_and_the_svr_forecast_without_the_libraries_that_train_them():
    code = (
        "import sys, cfmodels.models.pinn, cfmodels.models.svr, cfmodels.markets;"
        "assert not {'torch', 'sklearn', 'statsmodels', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
