"""The paper's two decompositions: CEEMDAN, then VMD of the components that sample entropy finds rough."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from PyEMD import CEEMDAN
from vmdpy import VMD

from cfmodels.models.hybrid.changes import extend
from cfmodels.models.hybrid.sifting import Sifter
from cfmodels.series import Floats

TRIALS = 24
NOISE = 0.2  # of the signal's standard deviation
MAX_COMPONENTS = 4
ENTROPY_THRESHOLD = 0.5
MODE_COUNTS = range(2, 9)
BANDWIDTH_PENALTY = 2000
TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The components add up to the signal, and the modes to the rough components."""

    components: dict[str, Floats]
    entropy: dict[str, float]
    modes: Floats  # K rows and the remainder

    @property
    def smooth(self) -> dict[str, Floats]:
        return {name: row for name, row in self.components.items() if self.entropy[name] <= ENTROPY_THRESHOLD}


def decompose(signal: Floats, mode_count: int | None = None) -> Decomposition:
    """Decompose the extended signal and cut the extension off. K is searched for unless it is given."""
    size = len(signal)
    rows = ceemdan(extend(signal))
    names = [*(f"imf{number}" for number in range(1, len(rows))), "residue"]
    entropy = np.array([sample_entropy(row[:size]) for row in rows])
    # A wave often moves between neighbouring components from one month to the next; their sum is steadier.
    rough = rows[entropy > ENTROPY_THRESHOLD].sum(axis=0)
    modes = vmd(rough, mode_count or choose_mode_count(rough))
    return Decomposition(
        dict(zip(names, rows[:, :size], strict=True)),
        dict(zip(names, entropy.tolist(), strict=True)),
        modes[:, :size],
    )


def ceemdan(signal: Floats, max_components: int = MAX_COMPONENTS) -> Floats:
    """A row for each component, fastest first, and then the residue. The rows add up to the signal."""
    method = CEEMDAN(TRIALS, NOISE, ext_EMD=Sifter(), parallel=False, seed=0)
    return method(signal, max_imf=max_components)


@njit(cache=True)
def sample_entropy(signal: Floats, length: int = 2, tolerance: float = 0.2) -> float:
    """Minus the log of the chance that two stretches alike for `length` points are alike for one more."""
    reach = tolerance * signal.std()
    alike, still_alike = 0, 0
    for i in range(len(signal) - length):
        for j in range(i + 1, len(signal) - length):
            run = 0
            while run <= length and abs(signal[i + run] - signal[j + run]) <= reach:
                run += 1
            alike += run >= length
            still_alike += run > length
    return np.log(alike / still_alike) if still_alike else np.inf


def vmd(signal: Floats, count: int) -> Floats:
    """A row for each of `count` modes, slowest first, and then the remainder. They add up to the signal."""
    size = signal.std()
    if size == 0:
        return np.vstack([np.zeros((count, len(signal))), signal])
    # vmdpy drops the newest point of an odd length, and its tolerance depends on the signal's scale.
    padding = len(signal) % 2
    even = np.concatenate([signal[:padding], signal]) / size
    modes, _, centres = VMD(even, BANDWIDTH_PENALTY, 0, count, 0, 1, TOLERANCE)
    modes = size * modes[np.argsort(centres[-1]), padding:]
    return np.vstack([modes, signal - modes.sum(axis=0)])


def sparsity_index(modes: Floats) -> float:
    """How peaked the modes' spectra are on average, each weighed by its energy against the strongest."""
    spectra = np.abs(np.fft.rfft(modes))
    energy = (modes**2).sum(axis=1)
    return float(np.mean((spectra**2).mean(axis=1) / spectra.mean(axis=1) ** 2 * energy / energy.max()))


def choose_mode_count(signal: Floats) -> int:
    """The paper's K: the number of modes with the highest sparsity index."""
    if not signal.any():
        return MODE_COUNTS[0]
    return max(MODE_COUNTS, key=lambda count: sparsity_index(vmd(signal, count)[:-1]))
