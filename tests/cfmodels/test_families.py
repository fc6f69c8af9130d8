"""Finding the prices that move as one, and forecasting them once."""

import numpy as np
import pandas as pd
import pytest

from cfmodels import ensemble
from cfmodels.families import find_families
from cfmodels.frames import to_panel, to_request
from cfmodels.plan import Plan
from cfmodels.series import Kinds
from tests.projects import walks


def families(table, **settings):
    return {
        name: member.family for name, member in find_families([*to_panel(table, **settings).values()]).items()
    }


def test_the_catalogue_lowers_the_bar_but_makes_no_family_alone():
    table = walks("c30", "other", "apart")
    table["c35"] = table["c30"] * 1.1 * table["other"] ** 0.4
    table["c30 with tax"] = (table["c30"] * 1.13).round(2)
    assert families(table) == {"c30": "c30", "c30 with tax": "c30"}
    listed = {name: {"kinds": Kinds("Concrete")} for name in ("c30", "c35", "apart")}
    assert families(table, **listed) == dict.fromkeys(["c30", "c30 with tax", "c35"], "Concrete")


def test_one_jump_that_two_prices_share_makes_no_family():
    table = walks("a", "b")
    table.loc["2023-06":] *= 3
    assert families(table) == {}


def test_relatives_are_found_among_more_series_than_one_block_holds():
    table = walks(*(f"a{k}" for k in range(600)))
    twins = (table.iloc[:, ::-1] * 7).round(1).set_axis([f"b{k}" for k in range(600)], axis=1)
    found = families(pd.concat([table, twins], axis=1))
    assert all(found.get(f"b{k}") in (None, f"a{599 - k}") for k in range(600))
    assert len(found) >= 1190


def test_a_new_item_takes_its_familys_forecast_and_futures():
    table = walks("old", "other")
    table["new"] = (2 * table["old"])["2024-08":]
    fields = {"models": ("drift",), "kinds": Kinds(category="bars")}
    request = to_request(to_panel(table, old=fields, new=fields, other={"models": ("drift",)}), horizon=6)
    plan = Plan.of(request.panel)
    assert plan.request(request).names == ("old", "other")
    combined = plan.forecast(request, ensemble.train(plan.request(request)))
    assert combined.published["new"].quantiles == pytest.approx(2 * combined.published["old"].quantiles)
    assert "new" in combined.members["drift"]
    futures = plan.simulate(combined.published, 200, combined.published)
    for name in futures:
        np.testing.assert_array_equal(plan.simulate(combined.published, 200, [name])[name], futures[name])
    assert np.allclose(futures["new"], 2 * futures["old"])
