"""What quotes teach about a price and its index."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import costcast
from cfmodels.evaluation.backtest import backtest
from cfmodels.following.carrying import Tie
from cfmodels.following.forecasts import follow
from cfmodels.following.priors import Prior, prior_at
from cfmodels.forecaster import Forecast
from cfmodels.frames import to_panel, to_request
from cfmodels.plan import Plan
from cfmodels.series import Origin, to_month
from tests.projects import walks

MARKET = walks("index", "other", first="2018-01") ** 3 / 1e4


def tied(quotes, index="index"):
    panel = to_panel(MARKET.assign(own=quotes))
    return Tie(panel["own"], (panel[index],), np.ones(1), Prior())


def own_range(tie):
    certain = Forecast(np.full((12, 11), tie.indexes[0].values[-1]))
    low, high = follow(tie, [certain], tie.end + 12).quantiles[-1, [1, -2]]
    return np.log(high / low)


@pytest.mark.parametrize("share", [0.5, 1, 1.4])
def test_the_pass_through_is_learned_from_the_quotes(share):
    tie = tied((MARKET["index"] ** share)[::3])
    assert tie.belief.state[1:3].sum() == pytest.approx(share, abs=0.05)


def test_the_range_narrows_as_quotes_agree_and_widens_as_they_disagree():
    quotes = MARKET["index"][-37::4]
    assert own_range(tied(quotes)) < own_range(tied(quotes[-1:])) < own_range(tied(quotes, "other"))


@pytest.mark.parametrize("seed", range(10))
def test_quotes_are_never_moved_and_a_new_one_leaves_closed_gaps_alone(seed):
    random = np.random.default_rng(seed)
    quotes = pd.Series(random.lognormal(4, 0.5, 6), sorted(random.choice(MARKET.index, 6, replace=False)))
    before, after = tied(quotes[:-1]), tied(quotes)
    assert after.carried.values[~after.carried.is_imputed].tolist() == quotes.tolist()
    assert np.isfinite(after.carried.values).all()
    closed = len(before.own.values)
    assert after.carried.values[:closed] == pytest.approx(before.carried.values[:closed])


def test_unrelated_walks_are_not_tied():
    table = walks(*(f"s{k}" for k in range(120)))
    table.iloc[np.arange(36) % 5 != 0, 20:] = np.nan
    assert len(Plan.of(to_panel(table)).ties) <= 1


def test_priors_are_not_used_before_their_data_end():
    assert prior_at(to_month("2004-11")) == Prior() != prior_at(to_month("2004-12"))
    assert prior_at(to_month("2012-11")) == prior_at(to_month("2004-12"))


@pytest.mark.parametrize("model", ["ensemble", "drift"])
def test_a_backtest_equals_a_forecast_from_that_origin_and_scores_only_quotes(model):
    table = MARKET.assign(own=(3 * MARKET["index"])[:"2024-10":5])["2022-01":]
    live = costcast.forecast(table[:"2024-01"], 6, models="drift", follows={"own": "index"})
    fields = {name: {"models": ("drift",)} for name in table}
    fields["own"]["follows"] = (("index", 1.0),)
    request = to_request(to_panel(table, **fields), horizon=6)
    request, origins = replace(request, names=("own",)), [Origin(1, to_month("2024-01"))]
    rows = backtest(request, model, origins)
    assert rows["p50"].tolist() == pytest.approx(live.query("series == 'own'")["p50"].tolist())
    assert rows["p80"].tolist() == pytest.approx(live.query("series == 'own'")["p80"].tolist(), rel=1e-6)
    assert rows["actual"].count() == 1
    assert backtest(request, "last_price", origins)["p50"].tolist() == rows["last_price"].tolist()
