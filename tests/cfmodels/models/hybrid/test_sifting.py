import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PyEMD import CEEMDAN, EMD

from cfmodels.models.hybrid.decomposition import MAX_COMPONENTS, NOISE, TRIALS, ceemdan
from cfmodels.models.hybrid.sifting import SIFTS, Sifter

pytestmark = pytest.mark.slow  # compiles the sifter on a fresh checkout


@given(
    seed=st.integers(0, 10_000),
    size=st.integers(10, 200),
    is_walk=st.booleans(),
    cap=st.sampled_from([-1, 1, 3]),
)
def test_any_signal_gives_the_modes_of_the_librarys_sifter(seed, size, is_walk, cap):
    noise = np.random.default_rng(seed).normal(size=size)
    signal = noise.cumsum() if is_walk else noise
    wanted = EMD(FIXE=SIFTS).emd(signal, max_imf=cap)
    np.testing.assert_allclose(Sifter().emd(signal, max_imf=cap), wanted, atol=1e-8)


def test_flat_tops_turn_where_the_librarys_do():
    # None starts at the second point, where the library overlooks one.
    signal = np.repeat([0.0, 1, 2, -1, 3, 0.5, 4, -2, 1, 0], [1, 1, 3, 2, 4, 1, 5, 2, 3, 1])
    np.testing.assert_allclose(
        Sifter().emd(signal, max_imf=1), EMD(FIXE=SIFTS).emd(signal, max_imf=1), atol=1e-8
    )


@pytest.mark.parametrize("signal", [np.arange(20.0), np.ones(20), np.array([1.0, 2.0])])
def test_a_signal_without_waves_is_all_residue(signal):
    np.testing.assert_array_equal(Sifter().emd(signal), [signal])


def test_ceemdan_is_the_same_on_either_sifter():
    signal = np.random.default_rng(1).normal(size=100)
    library = CEEMDAN(TRIALS, NOISE, parallel=False, seed=0, FIXE=SIFTS)
    np.testing.assert_allclose(ceemdan(signal), library(signal, max_imf=MAX_COMPONENTS), atol=1e-8)
