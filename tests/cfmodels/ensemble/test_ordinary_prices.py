"""Prices as buyers have them, through the whole ensemble: frozen, stepped, or late."""

import numpy as np
import pytest

from cfmodels import ensemble
from tests.cfmodels.panels import QUICK, request_of, table_of, walks

P10, P90 = 1, -2


def published(table, name="s0", **fields):
    request = request_of(table, (*QUICK, "hybrid"), **fields)
    return ensemble.forecast(request, ensemble.train(request)).published[name]


def width(forecast):
    return np.log(forecast.quantiles[:, P90] / forecast.quantiles[:, P10])


@pytest.mark.parametrize("moves", [{30: 0.18}, {3: -0.1}, {5: 0.02, 9: 0.05}])
def test_a_price_that_has_long_stood_still_stays_put_with_a_range_around_it(moves):
    changes = np.zeros((72, 1))
    changes[list(moves), 0] = list(moves.values())
    table = table_of(changes)
    found = published(table, horizon=36)
    assert found.median[:6] == pytest.approx(table["s0"].iloc[-1], rel=1e-4)
    assert (np.diff(found.quantiles) > 0).all()
    assert width(found)[11] > 0.005


@pytest.mark.parametrize(("years", "rise"), [(5, 0.08), (4, 0.08), (10, 0.03), (5, -0.05)])
def test_a_price_that_takes_the_same_step_each_july_takes_it_again(years, rise):
    changes = np.zeros((12 * years + 12, 1))
    changes[12::12] = np.log1p(rise)
    table = table_of(changes, start="2012-07")
    found = published(table)
    assert found.median == pytest.approx(table["s0"].iloc[-1] * (1 + rise), rel=0.01)
    assert width(found)[0] < 0.6 * abs(rise)


@pytest.mark.parametrize("months", [25, 37, 61])
def test_one_flat_february_does_not_narrow_the_next(months):
    changes = np.random.default_rng(0).normal(0, 0.02, (months, 1))
    changes[-12] = 0.002
    usual = width(published(table_of(changes)))[0]
    changes[-12] = 0
    assert width(published(table_of(changes)))[0] == pytest.approx(usual, rel=0.15)


@pytest.mark.parametrize("rise", [0.07, -0.07, 0.5])
def test_a_late_price_takes_no_more_than_its_peers_moved_and_says_so(rise):
    table = walks(1, months=48, count=3, common=0.9)
    table["renamed"] = table["s0"]
    alone = published(table.iloc[:-1])
    table.iloc[-1] = table.iloc[-2] * (1 + rise)
    table.iloc[-1, 0] = np.nan
    late = published(table)
    taken = np.log(late.median / alone.median) / np.log1p(rise)
    assert (taken > 0.05).all()
    assert (taken < 1.05).all()
    assert "1 period behind" in late.note
    assert "renamed" in late.note
    assert alone.note is None
