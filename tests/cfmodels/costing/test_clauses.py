import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfmodels.costing.clauses import Clause, Releases
from cfmodels.costing.escalation import escalate
from tests.cfmodels.costing.bills import bill, prices

# Each of six months came out on the 15th of the next, and today is 20 July.
RELEASES = Releases(
    np.arange(6),
    np.arange(1, 7).astype("datetime64[M]").astype("datetime64[D]") + 14,
    np.ones(6),
    np.datetime64("1970-07-20"),
)


def clause(form=None, weights=(("a", 1.0),), **terms):
    return Clause(
        "clause", form, weights, np.datetime64("1970-02-28"), {"a": RELEASES, "b": RELEASES}, **terms
    )


@pytest.mark.parametrize(
    ("terms", "months"),
    [
        ({}, [3, 9]),
        ({"lag_days": 42}, [2, 8]),
        ({"lag_days": 62}, [1, 7]),
        ({"form": "nec_x1"}, [2, 8]),
        ({"form": "nec_x1", "lag_days": 20}, [1, 8]),
    ],
)
def test_the_index_month_follows_the_lag_or_the_releases(terms, months):
    assert clause(**terms).index_months("a", np.array([3, 9])).tolist() == months


@pytest.mark.parametrize(("form", "factors"), [("fidic", [0.2, 0.2, 0.1]), ("nec_x1", [0.1, 0.1, 0.1])])
def test_late_work_gets_the_lower_factor_or_under_nec_the_frozen_one(form, factors):
    market = prices([100, 100, 110, 120, 130, 110])
    found = clause(form, completion=3).factors(np.arange(3, 6), 1, lambda _, months: market.at(months, 1)[0])
    assert found[:, 0] == pytest.approx(factors)


def test_a_band_pays_on_the_futures_beyond_it_though_the_median_is_inside():
    market = {"a": prices([100, 100], [[80, 100, 130]])}
    lines = bill({"series": "a", "start": 2, "end": 2, "clause": clause(band=0.05)})
    found = escalate(lines, market, levels=[0, 0.5, 1]).total.percentiles
    assert (*found["recovered"][0], *found["net"][0]) == pytest.approx([-15, 0, 25, 95, 100, 105])


def test_a_target_is_adjusted_by_what_inflation_added_to_the_cost():
    lines = bill({"series": "a", "start": 4, "end": 4, "clause": clause("nec_x1", is_target=True)})
    found = escalate(lines, {"a": prices([100, 100, 125, 125, 125])}).total.percentiles
    assert found["net"] == pytest.approx(100)


@given(
    st.sampled_from(
        [{}, {"band": 0.1}, {"trigger": 0.1}, {"form": "gb50500_band", "band": 0.05}, {"form": "nec_x1"}]
    ),
    st.fixed_dictionaries({"cap": st.sampled_from([0.05, np.inf]), "completion": st.sampled_from([None, 3])}),
    st.booleans(),
    st.integers(0, 1000),
)
def test_a_certificates_terms_add_up_to_the_factor_that_is_forecast(form, limits, is_target, seed):
    values = dict(zip("ab", np.random.default_rng(seed).uniform(70, 140, (2, 6)), strict=True))
    terms = clause(weights=(("a", 0.5), ("b", 0.3)), is_target=is_target, **form, **limits)
    factors = terms.factors(np.arange(2, 6), 90, lambda name, months: values[name][months, None])
    worked = [terms.terms(month, 90, lambda name, at: values[name][at]) for month in range(2, 6)]
    assert [sum(term.factor for term in month) for month in worked] == pytest.approx(factors[:, 0])
