import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfmodels.models.hybrid.changes import CLIP, extend, standardise
from cfmodels.models.hybrid.decomposition import ceemdan, choose_mode_count, decompose, sample_entropy, vmd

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
    assert choose_mode_count(signal) == len(frequencies)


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


def test_noise_goes_to_vmd_and_a_slow_wave_to_arima():
    wave = 3 * np.sin(np.arange(144) / 12)
    noise = np.random.default_rng(0).normal(0, 0.5, 144)
    found = decompose(wave + noise)
    assert found.entropy["imf1"] > 0.5 > found.entropy["residue"]
    assert np.corrcoef(sum(found.smooth.values()), wave)[0, 1] > 0.95
    assert np.corrcoef(found.modes.sum(axis=0), noise)[0, 1] > 0.8


@given(seed=st.integers(0, 10_000), size=st.integers(23, 144), stillness=st.floats(0, 0.9))
def test_modes_and_smooth_components_add_up_to_any_signal(seed, size, stillness):
    rng = np.random.default_rng(seed)
    signal = rng.standard_t(3, size) * (rng.random(size) >= stillness)
    signal[size // 2] = 1
    found = decompose(signal, 3)
    assert found.modes.shape == (4, size)
    np.testing.assert_allclose(found.modes.sum(axis=0) + sum(found.smooth.values()), signal, atol=1e-9)


def test_the_extension_carries_on_a_january_rise():
    signal = np.tile(np.eye(12)[0], 10) - 1 / 12
    extended = extend(signal)
    np.testing.assert_array_equal(extended[:120], signal)
    assert set(np.argsort(extended[120:])[-2:]) == {0, 12}


def test_standardised_changes_rebuild_the_price_apart_from_a_jump():
    log_changes = np.random.default_rng(0).uniform(-0.01, 0.02, 59)
    log_changes[40] = 0.5
    changes = standardise(100 * np.exp(np.append(0, log_changes.cumsum())))
    rebuilt = changes.drift + changes.scale * changes.signal
    np.testing.assert_allclose(np.delete(rebuilt, 40), np.delete(log_changes, 40))
    assert changes.signal[40] == CLIP
