import numpy as np
import pytest
import torch

from cfmodels.models.hybrid import gru
from cfmodels.models.hybrid.endings import LAGS, LEAD, TRAITS, Lessons
from cfmodels.models.hybrid.recombination import PRIOR_WEIGHTS, fit_weights, learn_shared
from cfmodels.models.networks import load_arrays, seeded, to_arrays

pytestmark = pytest.mark.slow


def tones(count, seed):
    """Endings of two modes each, and the running sum of what follows them."""
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, (count, 2, 1))
    modes = np.sin(2 * np.pi * np.arange(LAGS + LEAD) / np.array([[12], [4]]) + phases)
    return np.dstack([modes[..., :LAGS], np.zeros((count, 2, TRAITS))]), modes[..., LAGS:].sum(axis=1).cumsum(
        axis=1
    )


@pytest.fixture(scope="module")
def network():
    inputs, paths = tones(1000, seed=0)
    paths[::3, 6:] = np.nan
    return gru.fit(inputs, paths)


def test_the_gru_learns_to_carry_modes_on_from_their_sum_alone(network):
    inputs, paths = tones(100, seed=1)
    assert np.abs(network.forecast(inputs).cumsum(axis=1) - paths).mean() < 0.5 * np.abs(paths).mean()


def test_the_gru_adds_no_drift_of_its_own(network):
    inputs, _ = tones(5, seed=1)
    np.testing.assert_allclose(network.forecast(-inputs), -network.forecast(inputs), atol=1e-6)
    assert not network.forecast(0 * inputs).any()


def test_weights_as_arrays_restore_the_network(network):
    inputs, _ = tones(5, seed=1)
    restored = gru.Gru()
    load_arrays(restored, to_arrays(network))
    np.testing.assert_array_equal(restored.forecast(inputs), network.forecast(inputs))


def test_a_seeded_block_repeats_and_leaves_torch_as_it_was():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    draws = []
    for _ in range(2):
        with seeded(5):
            assert torch.get_num_threads() == 1
            draws.append(torch.rand(3))
    assert torch.equal(*draws)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_weights_follow_much_evidence_and_the_prior_under_little():
    useless, useful = np.random.default_rng(0).normal(size=(2, 10_000, LEAD))
    assert fit_weights(useless, useful, useful) == pytest.approx({"gru": 0, "arima": 1}, abs=0.07)
    assert fit_weights(useless[:9], useful[:9], useful[:9]) == pytest.approx(PRIOR_WEIGHTS, abs=0.02)


def test_a_gru_that_only_fits_noise_loses_weight():
    rng = np.random.default_rng(0)
    inputs, paths = rng.normal(size=(800, 1, LAGS + TRAITS)), rng.normal(size=(800, LEAD)).cumsum(axis=1)
    shared = learn_shared([Lessons(np.arange(800.0), inputs, 0 * paths, paths)])
    assert shared.settings["weights"]["gru"] < 0.75 * PRIOR_WEIGHTS["gru"]
