import numpy as np
import pytest

from cfmodels.models.pinn.laws import fit_mlr, fit_vecm


def test_the_regression_ignores_an_outlier_and_gives_no_negative_slope():
    rng = np.random.default_rng(0)
    raw = rng.normal(0, 0.02, (100, 4))
    price = raw @ [0.4, -0.1, 0, 0] + rng.normal(0, 0.001, 100)
    price[raw[:, 0].argmax()] += 1
    assert fit_mlr(raw, price, np.ones(100)).slopes == pytest.approx([0.4, 0, 0, 0], abs=0.03)


def test_a_pair_that_needs_no_lag_is_still_tested_with_one():
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.normal(size=120))
    price = np.diff(x + rng.normal(0, 0.1, 120))
    vecm = fit_vecm(price, np.diff(x)[:, None], inputs=1)
    assert (vecm.lag, vecm.rank) == (1, 1)
    # Without the error correction, the last period's noise would add to this period's: 0.14.
    assert np.nanstd(price - vecm.fitted) < 0.115


def test_columns_that_would_make_the_vecm_singular_stay_out_of_it():
    price, cement = np.random.default_rng(0).normal(size=(2, 60))
    stepped_once = np.eye(60)[-1]
    changes = np.column_stack([2 * price, np.zeros(60), cement, price - cement, stepped_once])
    assert fit_vecm(price, changes, inputs=5).columns == [2]
    assert fit_vecm(price, changes[:, :2], inputs=2) is None
