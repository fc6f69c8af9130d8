import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfmodels.drift import Z90, Record, detect, detect_each

SIGMA = 0.01
CALM = np.random.default_rng(0).normal(0, SIGMA, 60)
MILD = np.tile([SIGMA, -SIGMA], 12)


def record(before, after, spread=SIGMA, expected=0.0):
    """Prices with these log changes. Each one of `after` was forecast the month before."""
    actual = 100 * np.exp(np.r_[0, before, after].cumsum())
    unforecast = np.full(len(before) + 1, np.nan)
    p50 = np.r_[unforecast, actual[len(before) : -1] * np.exp(expected)]
    reach = np.exp(Z90 * spread)
    horizon = np.r_[unforecast, np.ones(len(after))]
    return Record(np.arange(len(actual)) * horizon, horizon, actual, p50 / reach, p50, p50 * reach)


def alerts(signals):
    is_open = np.array([signals.is_shock, signals.bias != 0, signals.volatility != 0])
    return (np.diff(is_open.astype(int)) == 1).sum()


@pytest.mark.parametrize("sign", [1, -1])
def test_step_is_one_shock_and_no_bias(sign):
    signals = detect(record(CALM, np.r_[sign * 20 * SIGMA, MILD]))
    assert np.flatnonzero(signals.is_shock).tolist() == [61]
    assert alerts(signals) == 1


def test_earlier_shock_does_not_hide_the_next_although_it_widened_the_range():
    assert detect(record(np.r_[CALM, 20 * SIGMA, 0.001], [6 * SIGMA], spread=2.8 * SIGMA)).is_shock[-1]


@pytest.mark.parametrize("sign", [1, -1])
def test_new_trend_opens_one_bias_which_resolves_after_it(sign):
    signals = detect(record(CALM, np.r_[np.full(6, sign * 1.5 * SIGMA), MILD]))
    assert signals.bias[61 + 4] == sign
    assert signals.bias[-1] == 0
    assert np.count_nonzero(np.diff(signals.bias)) == 2


@pytest.mark.parametrize("season", [0, 8 * SIGMA])
@pytest.mark.parametrize("trend", [0, 2 * SIGMA])
def test_steady_series_raise_under_one_alert_in_60_months(trend, season):
    pattern = trend + season * np.sin(np.arange(3060) * np.pi / 6)
    changes = pattern + np.random.default_rng(1).normal(0, SIGMA, len(pattern))
    assert 0 < alerts(detect(record(changes[:60], changes[60:], expected=pattern[60:]))) < 3000 / 60


def test_a_price_that_returns_to_its_level_is_judged_against_that_level():
    levels = np.r_[CALM, 3 * SIGMA]
    falls_back, stays_up = (
        detect(record(np.diff(levels), [change * SIGMA], spread=0.8 * SIGMA)).is_shock[-1]
        for change in (-4, 1.5)
    )
    assert (falls_back, stays_up) == (False, True)


def test_yearly_step_is_no_shock_until_it_is_far_larger_than_before():
    year = np.r_[np.zeros(11), 0.03]
    assert alerts(detect(record(np.tile(year, 2), np.tile(year, 4), spread=0))) == 0
    assert detect(record(np.tile(year, 4), 5 * year, spread=0)).is_shock[-1]


@pytest.mark.parametrize(("move", "is_shock"), [(0, False), (0.01, False), (0.1, True)])
def test_price_that_never_moved_is_shocked_only_by_a_large_move(move, is_shock):
    assert alerts(detect(record(np.zeros(30), np.r_[np.zeros(14), move], spread=0))) == is_shock


@pytest.mark.parametrize(("size", "side"), [(2, 1), (0.15, -1)])
def test_ranges_that_stop_fitting_open_volatility_until_they_fit_again(size, side):
    signals = detect(record(CALM, np.r_[size * MILD[:12], MILD]))
    assert signals.volatility[60 + 12] == side
    assert signals.volatility[-1] == 0
    assert alerts(signals) == 1


def ahead(changes, horizons, origins):
    """After a calm history, prices that were all forecast to stay at the price of their origin."""
    base = record(CALM, changes)
    count = len(changes)
    base.origin[-count:], base.horizon[-count:] = origins, horizons
    base.p50[-count:] = base.actual[origins]
    reach = np.exp(Z90 * SIGMA * np.sqrt(base.horizon))
    return base._replace(p10=base.p50 / reach, p90=base.p50 * reach)


def test_step_among_months_that_arrive_together_counts_in_its_own_month_only():
    signals = detect(ahead([0.002, 0.08, 0.002, -0.002], [1, 2, 3, 4], [60] * 4))
    assert signals.is_shock[-4:].tolist() == [False, True, False, False]


def test_month_after_a_gap_is_not_charged_with_an_earlier_shock():
    assert detect(ahead([0.08, 0.002], [1, 2], [60, 61])).is_shock[-2:].tolist() == [True, False]


@given(st.lists(st.just(0.0) | st.floats(-0.5, 0.5), min_size=2, max_size=40), st.integers(0, 60))
def test_signals_are_finite_and_never_changed_by_later_values(changes, history):
    whole, part = (detect(record(CALM[:history], changes[:count])) for count in (None, len(changes) // 2))
    for later, earlier in zip(whole, part, strict=True):
        assert np.isfinite(later).all()
        np.testing.assert_allclose(later[: len(earlier)], earlier)


def test_records_that_are_judged_together_give_what_each_gives_alone(monkeypatch):
    monkeypatch.setattr("cfmodels.drift.BATCH", 7)
    rng = np.random.default_rng(1)
    records = [
        record(CALM[: rng.choice([0, 5, 60])], rng.normal(trend * SIGMA, size * SIGMA, rng.integers(1, 40)))
        for trend in (0, 2, -2)
        for size in (0.1, 1, 4) * 3
    ]
    alone = [detect(own) for own in records]
    assert {(s.bias[-1], s.volatility[-1]) for s in alone} >= {(1, 1), (-1, 1), (0, -1), (0, 0)}
    for together, expected in zip(detect_each(records), alone, strict=True):
        np.testing.assert_array_equal(together, expected)
