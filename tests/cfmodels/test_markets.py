from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cfmodels import markets
from cfmodels.forecaster import Forecast
from cfmodels.frames import cut, to_panel
from cfmodels.markets.quotes import cutoffs, monthly_means, unpriced_moves
from cfmodels.models.ranges import lognormal_quantiles, walk_spread
from cfmodels.series import Origin, Quotes, to_month
from tests.cfmodels.markets import daily_walks, monthly

DAILY = daily_walks("oil", "other", last="2024-07-14")


def quoted(column, is_target=False):
    quotes = Quotes(column.index.to_numpy("M8[D]"), column.to_numpy())
    return monthly_means(column.name, quotes, is_target=is_target)


def follower(daily, share=0.5, seed=1):
    """A monthly index that takes on a share of a market's move, and has a little noise of its own."""
    means = monthly(daily).iloc[:-1]
    return means**share * np.exp(np.random.default_rng(seed).normal(0, 0.005, len(means)).cumsum())


def adjusted(panel, name):
    """(shift, narrowing) of a random walk's forecast."""
    values = panel[name].values
    before = Forecast(lognormal_quantiles(np.full(12, np.log(values[-1])), walk_spread(values, 12)))
    after = markets.adjust(panel, {name: before})[name]
    shift = np.log(after.median / before.median)
    np.testing.assert_allclose(after.reasons.get("markets", 0), shift, atol=1e-12)
    return shift, np.ptp(np.log(after.quantiles), axis=1) / np.ptp(np.log(before.quantiles), axis=1)


def with_jump(column, factor, since="2024-07-01"):
    return column.where(column.index < since, column * factor)


@pytest.mark.parametrize("months", [30, 170])
def test_a_markets_unpriced_move_is_passed_on_at_the_prices_share_and_narrows_the_first_month(months):
    prices = to_panel(follower(DAILY.oil).iloc[-months:].to_frame("diesel"))
    (calm, narrowing), (jumped, _) = (
        adjusted(
            prices | {"oil": quoted(with_jump(DAILY.oil, factor)), "other": quoted(DAILY.other)}, "diesel"
        )
        for factor in (1, 1.05)
    )
    assert (jumped - calm)[:3] == pytest.approx(0.5 * np.log(1.05), rel=0.5 if months < 60 else 0.3)
    assert narrowing[0] < 0.7 < narrowing[2] < narrowing[11] < 1


def test_an_indicators_newer_month_counts_in_the_same_way():
    prices, oil = to_panel(follower(DAILY.oil).to_frame("diesel")), monthly(DAILY.oil)
    jumped, calm, not_newer = (
        adjusted(prices | to_panel(own.to_frame(), oil={"is_target": False}), "diesel")[0]
        for own in (with_jump(oil, 1.05, "2024-07"), oil, oil.iloc[:-1])
    )
    assert (jumped - calm)[0] == pytest.approx(0.5 * np.log(1.05), rel=0.2)
    assert not not_newer.any()


@pytest.mark.parametrize("months", [24, 60, 170])
def test_fifty_random_walks_cost_nothing(months):
    noise = {name: quoted(column) for name, column in daily_walks(*map(str, range(50)), seed=7).items()}
    prices = to_panel(monthly(daily_walks(*"abcdefghijklmnopqrst", seed=8)).iloc[-months - 1 : -1])
    shifts = np.array(
        [adjusted(prices | noise, name)[0] / walk_spread(prices[name].values, 12) for name in prices]
    )
    assert np.mean(shifts**2) < 0.002  # the share that they add to the squared error


def test_a_prices_own_quotes_settle_this_month_and_start_the_later_ones():
    flat = DAILY.oil.where(DAILY.index < "2024-06-01", 100.0)
    shift, narrowing = adjusted({"oil": quoted(with_jump(flat, 1.1, "2024-07-08"), True)}, "oil")
    assert shift[1:] == pytest.approx(np.log(1.1), rel=0.15)
    assert shift[0] / shift[1] == pytest.approx(1 - 0.5 * 12 / 31)  # half of 12 days were before the jump
    assert narrowing[0] < 0.5 and 0.9 < narrowing[11] < 1


def test_quotes_that_are_mere_scatter_move_a_forecast_little():
    scatter = pd.Series(np.random.default_rng(0).lognormal(4, 0.05, len(DAILY)), DAILY.index, name="sand")
    scatter.iloc[-1] = 1.15 * scatter.mean()
    shift, _ = adjusted({"sand": quoted(scatter, True)}, "sand")
    assert np.abs(shift).max() < 0.03


@pytest.mark.parametrize("slip", [-37.0, 3.0, 1e4])
@pytest.mark.parametrize("day", [-1, -4])
def test_one_wild_or_negative_quote_is_passed_over(slip, day):
    prices, wild = to_panel(follower(DAILY.oil).to_frame("diesel")), DAILY.oil.copy()
    wild.iloc[day] = slip
    found, clean = (
        adjusted(prices | {"oil": quoted(oil)}, "diesel")[0] for oil in (wild, wild.drop(wild.index[day]))
    )
    np.testing.assert_allclose(found, clean)


def test_a_season_that_an_indicator_shares_with_the_price_is_no_news():
    table = monthly(daily_walks("price", "orders")) ** 0.1
    table = table.mul(np.exp(0.1 * np.sin(np.arange(len(table)) * np.pi / 6)), axis=0)
    table.iloc[-1, 0] = np.nan
    shift, _ = adjusted(to_panel(table, orders={"is_target": False}), "price")
    assert np.abs(shift).max() < 0.005


def test_a_few_shared_periods_prove_no_link():
    prices = to_panel(follower(DAILY.oil).to_frame("diesel"))
    assert not adjusted(prices | {"oil": quoted(DAILY.oil["2023-03":])}, "diesel")[0].any()


def test_a_market_that_has_ended_says_nothing():
    prices = to_panel(follower(DAILY.oil).to_frame("diesel"))
    assert not adjusted(prices | {"oil": quoted(DAILY.oil[:"2024-05"])}, "diesel")[0].any()


def test_each_earlier_move_rests_only_on_the_quotes_up_to_the_same_day_of_its_month():
    series = quoted(DAILY.oil)
    moves = unpriced_moves(series.quotes, series.months, 1, 3)
    for back in (1, 4, 17):
        periods = series.months[:-back]
        cutoff = cutoffs(series.months, series.quotes.days[-1])[-1 - back]
        assert str(cutoff).endswith("-13")
        later = series.quotes.days >= cutoff
        changed = Quotes(series.quotes.days, np.where(later, 0, series.quotes.values))
        assert unpriced_moves(changed, series.months, 1, 3)[:, len(periods) - 1] == pytest.approx(
            moves[:, len(periods) - 1]
        )


def test_a_quarterly_price_follows_a_market_too():
    quarters = to_panel(
        (DAILY.oil[:"2024-06"] ** 0.5).resample("QS").mean().to_period("M").to_frame("fuel"), step=3
    )
    calm, jumped = (
        adjusted(quarters | {"oil": quoted(with_jump(DAILY.oil, factor))}, "fuel")[0] for factor in (1, 1.05)
    )
    assert (jumped - calm)[0] == pytest.approx(0.5 * np.log(1.05), rel=0.4)


def test_a_cut_panel_has_no_later_quote_and_the_same_fingerprint_whatever_its_quotes():
    oil = cut({"oil": quoted(DAILY.oil)}, Origin(1, to_month("2020-03")))["oil"]
    assert str(oil.quotes.days[-1]) == "2020-03-31"
    assert oil.fingerprint == replace(oil, quotes=None).fingerprint


@pytest.mark.parametrize(("last", "end"), [("2024-03-27", "2024-02"), ("2024-03-29", "2024-03")])
def test_a_frames_last_month_counts_once_no_further_quote_is_due(last, end):
    assert quoted(DAILY.oil[:last]).end == to_month(end)
