import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyEMD import EMD

from cfmodels.models.hybrid.sifting import SIFTS, Sifter


@given(seed=st.integers(0, 10_000))
def test_away_from_the_ends_a_mode_is_that_of_the_librarys_sifter(seed):
    signal = np.random.default_rng(seed).normal(size=120)
    wanted = EMD(spline_kind="linear", FIXE=SIFTS).emd(signal, max_imf=1)
    np.testing.assert_allclose(Sifter().emd(signal, max_imf=1)[:, 25:-25], wanted[:, 25:-25], atol=1e-8)


@pytest.mark.parametrize("signal", [np.arange(20.0), np.ones(20), np.array([1.0, 2.0])])
def test_a_signal_without_waves_is_all_residue(signal):
    np.testing.assert_array_equal(Sifter().emd(signal), [signal])
