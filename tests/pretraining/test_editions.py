from importlib.resources import files

import numpy as np
import pytest

from cfmodels import editions
from cfmodels.ensemble.weights import prior
from cfmodels.frames import to_panel
from cfmodels.series import to_month
from pretraining import network
from pretraining.__main__ import CUTS
from pretraining.combination import MODELS, Trial, learn_combination
from pretraining.examples import collect
from pretraining.members import learn_members
from tests.cfmodels.panels import table_of, walks


@pytest.mark.parametrize(
    ("origin", "name"),
    [("1995-11", ""), ("1995-12", "1995-12"), ("2015-11", "2011-12"), ("2040-01", CUTS[-1])],
)
def test_an_origin_gets_the_newest_edition_that_ends_by_it(origin, name):
    assert editions.edition_at(to_month(origin)).name == name


def test_a_year_counts_from_its_end_and_an_indicator_does_not_move_the_origin():
    annual = to_panel(table_of(np.zeros((1, 1)), start="2015-01"), 12)
    assert editions.edition_for(annual.values(), 12).name == "2015-12"
    table = table_of(np.zeros((3, 2)), start="2015-11")
    table.iloc[1:, 0] = np.nan
    assert editions.edition_for(to_panel(table, s1={"is_target": False}).values(), 1).name == "2011-12"


def test_the_shipped_files_are_the_scripts_and_are_small():
    assert [edition.name for edition in editions.shipped()] == CUTS
    assert sum(len((files(editions) / f"{cut}{editions.SUFFIX}").read_bytes()) for cut in CUTS) < 5e6


def test_without_an_edition_the_members_count_alike():
    plain = prior(("drift", "pooled", "pinn"), editions.NO_EDITION)
    np.testing.assert_allclose(plain.weights, 1 / 3)
    np.testing.assert_allclose(plain.widths, 1)


@pytest.mark.slow
def test_an_edition_is_the_same_whatever_came_after_its_cut(monkeypatch):
    monkeypatch.setattr(network, "STEPS", 5)

    def learn(changed_from):
        table = walks(0, months=150, count=36)
        table.loc[changed_from:] *= np.random.default_rng(1).uniform(1, 2, table.loc[changed_from:].shape)
        return learn_members(
            collect(dict.fromkeys(("us", "uk", "world"), table), range(15)), to_month("2019-12")
        )

    honest = learn("2030-01")
    np.testing.assert_equal(learn("2020-01"), honest)
    assert not np.array_equal(learn("2019-01")["hybrid/head.weight"], honest["hybrid/head.weight"])


def test_prior_weights_go_to_the_member_that_was_right_by_the_cut():
    rng = np.random.default_rng(0)
    trials = []
    for origin in range(200):
        actual, centres = rng.normal(0, 0.02, 36), rng.normal(0, 0.02, (36, len(MODELS)))
        centres[:, MODELS.index("hybrid")] = np.where(origin + np.arange(1, 37) <= 60, actual, -actual)
        trials.append(Trial(origin, centres[..., None] + [-0.03, 0, 0.03], actual))
    assert (learn_combination(trials, 60)["weights/hybrid"] > 0.7).all()
    assert (learn_combination(trials, 236)["weights/hybrid"] < 0.2).all()
    assert learn_combination(trials, 0) == {}
