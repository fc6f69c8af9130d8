import numpy as np
import pytest

from pretraining.alterations import SHARES, as_published, blended


def levels(seed=0):
    """Four walks. The first moves once a year, and the second starts late."""
    found = np.random.default_rng(seed).normal(0, 0.01, (96, 4)).cumsum(axis=0)
    found[:, 0] = np.repeat(found[::12, 0], 12)
    found[:20, 1] = np.nan
    return found


@pytest.mark.parametrize("alter", SHARES)
def test_no_month_depends_on_a_later_one(alter):
    other = np.vstack([levels()[:60], levels(1)[60:]])
    ours, theirs = (alter(np.random.default_rng(0), given) for given in (levels(), other))
    np.testing.assert_array_equal(ours[:60], theirs[:60])
    assert np.isnan(ours[:20, 1]).all()
    assert np.isfinite(ours[22:]).all()
    assert np.array_equal(ours, levels(), equal_nan=True) == (alter is as_published)


@pytest.mark.parametrize("alter", [alter for alter in SHARES if alter is not blended])
def test_a_list_price_still_moves_only_when_it_is_reviewed(alter):
    changes = np.diff(alter(np.random.default_rng(0), levels())[:, 0])
    assert not changes[np.arange(1, 96) % 12 > 0].any()
