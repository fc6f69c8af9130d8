import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfmodels.models.hybrid.decomposition import (
    ceemdan,
    decompose,
    extend,
    sample_entropy,
    sparsest_modes,
    vmd,
)

T = np.arange(60)
WAVES = 100 + 0.5 * T + 3 * np.sin(T) + 2 * np.sin(T / 4)


def test_vmd_keeps_the_newest_point_of_an_odd_length():
    signal = np.append(100 + np.sin(np.arange(24)), 130)
    rows = vmd(signal, 3)
    assert rows.shape == (4, 25)
    np.testing.assert_allclose(rows.sum(axis=0), signal)
    assert rows[:-1].sum(axis=0).argmax() == 24  # the modes hold the jump, not only the remainder


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_vmd_does_not_depend_on_the_unit(unit):
    np.testing.assert_allclose(vmd(unit * WAVES, 3) / unit, vmd(WAVES, 3), atol=1e-8)


@pytest.mark.parametrize("frequencies", [(0.05, 0.3), (0.04, 0.18, 0.35), (0.03, 0.14, 0.26, 0.39)])
def test_the_sparsity_index_counts_clear_tones(frequencies):
    signal = sum(np.cos(2 * np.pi * frequency * (np.arange(200) + 0.5)) for frequency in frequencies)
    assert len(sparsest_modes(signal)) - 1 == len(frequencies)


def test_ceemdan_capped_at_one_component_gives_it_and_the_remainder():
    signal = WAVES.copy()
    rows = ceemdan(signal, max_components=1)
    assert rows.shape == (2, 60)
    np.testing.assert_allclose(rows.sum(axis=0), WAVES)
    np.testing.assert_array_equal(signal, WAVES)


@given(seed=st.integers(0, 10_000))
def test_sample_entropy_follows_its_definition(seed):
    signal = np.random.default_rng(seed).integers(0, 3, 50).astype(float)

    def pairs(length):
        windows = np.array([signal[i : i + length] for i in range(len(signal) - 2)])
        return np.triu(np.abs(windows[:, None] - windows).max(axis=2) <= 0.2 * signal.std(), 1).sum()

    assert sample_entropy(signal) == pytest.approx(-np.log(pairs(3) / pairs(2)))


def prices_of(changes):
    return 100 * np.exp(np.append(0, np.cumsum(changes)))


def test_noise_goes_to_vmd_and_a_slow_wave_to_arima():
    wave = 0.03 * np.sin(np.arange(72) / 12)
    noise = np.random.default_rng(0).normal(0, 0.005, 72)
    found = decompose(prices_of(wave + noise))
    assert found.entropy["imf1"] > 0.5 > found.entropy["residue"]
    assert np.corrcoef(found.smooth, wave)[0, 1] > 0.95
    assert np.corrcoef(found.modes.sum(axis=0), noise)[0, 1] > 0.7


@given(seed=st.integers(0, 10_000), size=st.integers(23, 72), stillness=st.floats(0, 0.9))
def test_drift_modes_and_smooth_part_add_up_to_any_changes(seed, size, stillness):
    rng = np.random.default_rng(seed)
    changes = rng.choice([-0.01, 0.01, 0.02], size) * (rng.random(size) >= stillness)
    changes[size // 2 :][:2] = 0.02, -0.01
    found = decompose(prices_of(changes))
    np.testing.assert_allclose(
        found.drift + found.scale * (found.modes.sum(axis=0) + found.smooth), changes, atol=1e-9
    )


def test_the_extension_carries_on_a_zigzag():
    signal = np.tile([1.0, -1.0], 30)
    extended = extend(signal)
    np.testing.assert_array_equal(extended[:60], signal)
    np.testing.assert_allclose(extended[60:64], [1, -1, 1, -1], atol=0.2)
