import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfingest.bills.bill import CURVES
from cfmodels.costing import batches
from cfmodels.costing.escalation import escalate
from cfmodels.costing.lines import spend_shares
from cfmodels.costing.prices import NoPriceError, Step
from tests.cfmodels.costing.bills import bill, costs, prices


def test_four_percent_to_a_midpoint_18_months_on_adds_60_596():
    line = {"cost": 1e6, "annual_rate": 0.04, "start": 6, "end": 30, "curve": "midpoint"}
    estimate = escalate(bill(line), {})
    assert costs(estimate.total)[0].round().tolist() == [1_060_596] * 3
    assert estimate.implied_rates == pytest.approx(0.04)


def test_cash_flow_weights_the_ratios():
    lines = [{"cost": cost, "series": "a", "start": at, "end": at} for at, cost in enumerate((20, 50, 30), 1)]
    assert costs(escalate(bill(*lines), {"a": prices([200, 204, 210, 220])}).total)[0] == pytest.approx(105.9)


def test_chinas_price_reserve_matches_its_published_example():
    years = [{"cost": 10_000, "annual_rate": 0.05, "start": month, "end": month} for month in (18, 30)]
    assert (costs(escalate(bill(*years), {}).by_line)[:, 0] - 10_000).round(2).tolist() == [759.30, 1297.26]


def test_percentiles_of_independent_items_do_not_add():
    draws = np.random.default_rng(0).normal(100, 10, (2, 1, 200_000))
    market = {"a": prices([100], draws[0]), "b": prices([100], draws[1])}
    estimate = escalate(bill({"series": "a"}, {"series": "b"}), market)
    assert costs(estimate.total)[0][1] == pytest.approx(211.9, abs=0.1)
    assert costs(estimate.by_line)[:, 1].sum() == pytest.approx(216.8, abs=0.1)


def test_risk_is_shared_by_variance_and_a_certain_line_has_none():
    draws = np.random.default_rng(0).normal(100, 10, (2, 1, 50_000))
    market = {"a": prices([100], draws[0]), "b": prices([100], draws[1])}
    lines = bill({"series": "a", "cost": 300}, {"series": "b"}, {"cost": 1e6})
    assert escalate(lines, market).risk_shares == pytest.approx([0.9, 0.1, 0], abs=0.01)


def test_an_unpublished_price_month_is_divided_out_on_each_path():
    market = {"a": prices([100], [[50, 100, 400], [55, 110, 440]])}
    estimate = escalate(bill({"series": "a", "price_month": 1, "start": 2, "end": 2}), market)
    assert costs(estimate.total)[0] == pytest.approx(110)
    assert not estimate.risk_shares.any()


@pytest.mark.parametrize(
    ("curve", "end", "shares"),
    [
        ("even", 4, [0.25] * 4),
        ("s-curve", 4, [5 / 32, 11 / 32, 11 / 32, 5 / 32]),
        ("midpoint", 4, [0, 0.5, 0.5, 0]),
        ("midpoint", 3, [0, 1, 0, 0]),
        ("midpoint", 1, [1, 0, 0, 0]),
    ],
)
def test_a_curve_spreads_the_cost(curve, end, shares):
    assert spend_shares(bill({"curve": curve, "end": end}), np.arange(1, 5))[0] == pytest.approx(shares)


def test_a_fixed_price_holds_and_then_catches_up():
    estimate = escalate(bill({"series": "a", "end": 2, "fixed_until": 1}), {"a": prices([100, 110, 120])})
    assert costs(estimate.by_month)[:, 0] == pytest.approx([50, 60])


def test_months_that_no_ratio_needs_may_lie_beyond_the_series():
    lines = bill(
        {"series": "a", "start": 0, "end": 2, "curve": "midpoint"},
        {"series": "a", "end": 9, "fixed_until": 9},
    )
    assert costs(escalate(lines, {"a": prices([100, 110])}).total)[0] == pytest.approx(210)


@pytest.mark.parametrize(
    ("line", "month"), [({"end": 5}, 5), ({"price_month": -1}, -1), ({"start": 2, "end": 2}, 2)]
)
def test_a_month_without_a_positive_value_names_its_line(line, month):
    actuals = [100, 110, 0 if month == 2 else 120]
    with pytest.raises(NoPriceError) as caught:
        escalate(bill({}, {"series": "a"}, {"series": "a", **line}), {"a": prices(actuals)})
    assert (caught.value.line, caught.value.month) == (2, month)


def test_waiting_is_dearer_on_the_paths_that_beat_the_carrying_cost():
    market = {"a": prices([100] * 6, [[99, 105, 107, 120]])}
    line = {"series": "a", "start": 6, "end": 6, "carrying_cost": 0.12}
    estimate = escalate(bill(line, {**line, "start": 0, "end": 0}, {"series": "a"}), market, now=0)
    np.testing.assert_allclose(estimate.break_even, [0.06, np.nan, np.nan])
    np.testing.assert_allclose(estimate.chance_dearer, [0.5, np.nan, np.nan])


def test_a_doubt_about_the_price_month_touches_all_its_spending():
    market = {"a": prices([1, 1, 1], doubts=[1, 0, 2])}
    assert escalate(bill({"series": "a", "end": 2}, {"cost": 300}), market).doubted == {1: 0.125, 3: 0.125}


def test_steps_compound_and_cancel_in_a_later_price():
    market = {"a": prices([100] * 4).stepped(Step(2, 0.25)).stepped(Step(3, 1.0))}
    lines = bill(
        {"series": "a", "end": 3, "cost": 3}, {"series": "a", "price_month": 3, "start": 3, "end": 3}
    )
    assert costs(escalate(lines, market).by_line)[:, 0] == pytest.approx([1 + 1.25 + 2.5, 100])


@given(st.integers(0, 10**6))
def test_any_bill_matches_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    values = {name: rng.uniform(50, 150, (10, 7)) for name in "ab"}
    for name, known in (("a", 3), ("b", 5)):
        values[name][:known] = values[name][:known, :1]
    market = {
        "a": prices(values["a"][:3, 0], values["a"][3:]),
        "b": prices(values["b"][:5, 0], values["b"][5:]),
    }
    lines, looped = [], np.zeros((6, 10, 7))
    for index in range(6):
        start, end = sorted(rng.integers(10, size=2))
        name, base, fixed = rng.choice(["a", "b", ""]), rng.integers(10), rng.integers(-9, 9)
        line = {"series": str(name), "start": start, "end": end, "price_month": base, "fixed_until": fixed}
        lines.append(line | {"cost": rng.uniform(-50, 200), "curve": rng.choice(CURVES), "annual_rate": 0.1})
        shares = spend_shares(bill(lines[-1]), np.arange(10))[0]
        assert shares.sum() == pytest.approx(1)
        for month in range(10):
            ratio = values[name][month] / values[name][base] if name else 1.1 ** ((month - base) / 12)
            looped[index, month] = lines[-1]["cost"] * shares[month] * (ratio if month > fixed else 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "CHUNK", 2)
        estimate = escalate(bill(*lines), market)
    for found, outcomes in (
        (costs(estimate.total)[0], looped.sum(axis=(0, 1))),
        (costs(estimate.by_line), looped.sum(axis=1)),
        (costs(estimate.by_month), looped.sum(axis=0)[estimate.months]),
        (estimate.to_date, looped.sum(axis=0).cumsum(axis=0)[estimate.months]),
    ):
        np.testing.assert_allclose(found, np.quantile(outcomes, [0.5, 0.8, 0.9], axis=-1).T, atol=1e-9)


def test_two_legs_follow_the_tender_index_and_then_the_cost_index():
    market = {"tender": prices([100, 102, 104, 104]), "inputs": prices([50, 50, 50, 53])}
    (tendered,) = costs(escalate(bill({"series": "tender", "start": 2, "end": 2}), market).total)[:, 0]
    built = {"cost": tendered, "series": "inputs", "price_month": 2, "start": 3, "end": 3}
    assert costs(escalate(bill(built), market).total) == pytest.approx(100 * 1.04 * 1.06)


def test_enrs_basket_is_weighted_by_its_base_costs():
    market = {"steel": prices([200, 220]), "cement": prices([80, 76]), "lumber": prices([10, 15])}
    quotes = {"steel": 25 * 60, "cement": 1.128 * 150, "lumber": 1.088 * 500}
    lines = bill(*({"series": name, "cost": cost} for name, cost in quotes.items()))
    assert costs(escalate(lines, market).total) == pytest.approx(1500 * 1.1 + 169.2 * 0.95 + 544 * 1.5)


def test_buying_early_is_judged_from_todays_price_and_not_the_base_months():
    market = {"a": prices([100, 100, 150], [[149, 151, 152, 160]])}
    estimate = escalate(bill({"series": "a", "start": 3, "end": 3, "carrying_cost": 0.12}), market, now=2)
    assert (*estimate.break_even, *estimate.chance_dearer) == pytest.approx((0.01, 0.5))


def test_the_break_even_agrees_with_silvers_rule_for_an_announced_rise():
    rise, carrying_cost = 0.1, 0.2
    months = round(24 * rise / carrying_cost)  # of stock, of which this month's is needed anyway
    estimate = escalate(bill({"end": months - 1, "carrying_cost": carrying_cost}), {}, now=0)
    assert estimate.break_even == pytest.approx(rise)


@pytest.mark.parametrize(
    ("ordered", "now", "by_month"),
    [
        (0.5, 0, [12.5 * ratio + 11.25 for ratio in (1, 2, 3, 4)]),
        (0.5, 3, [22.5, 22.5, 75, 100]),
        (0.75, 3, [22.5, 22.5, 37.5 + 11.25, 50 + 11.25]),
        (1.0, 9, [22.5] * 4),
    ],
)
def test_orders_cover_the_past_first_and_then_all_later_months_alike(ordered, now, by_month):
    lines = bill({"series": "a", "end": 4, "ordered": ordered, "order_cost": 90 * ordered})
    estimate = escalate(lines, {"a": prices([1, 1, 2, 3, 4])}, now=now)
    assert costs(estimate.by_month)[:, 0] == pytest.approx(by_month)


def test_an_order_fixes_the_price_and_not_the_exchange_rate():
    lines = bill({"series": "a", "exchange": (("rate", 1.0),), "ordered": 1.0, "order_cost": 90.0})
    estimate = escalate(lines, {"a": prices([1]), "rate": prices([2], [[1, 3]])}, levels=[0, 1])
    assert (*estimate.committed, *costs(estimate.total)[0]) == (180, 90, 270)
