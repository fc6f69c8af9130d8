"""The paper's steps before the GRU: CEEMDAN, sample entropy, VMD of the rough part, ARIMA of the smooth.

A decomposition sees the prices up to one month and nothing later, in training as in use.
"""

from dataclasses import dataclass

import numpy as np
from PyEMD import CEEMDAN
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter, lfiltic
from vmdpy import VMD

from cfmodels.models.hybrid import arima
from cfmodels.models.hybrid.inputs import WINDOW
from cfmodels.models.hybrid.sifting import Sifter
from cfmodels.series import Floats

CLIP = 4.0  # mean moves
EXTENSION, EXTENSION_LAGS = 8, 3
TRIALS = 6
NOISE = 0.2  # of the signal's standard deviation
MAX_COMPONENTS = 3
ENTROPY_THRESHOLD = 0.5
MODE_COUNTS = (2, 3, 4)
BANDWIDTH_PENALTY = 200
TOLERANCE = 0.5


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Apart from clipped jumps, a month's log change is `drift + scale * the sum of the components`."""

    drift: float
    scale: float
    components: dict[str, Floats]
    entropy: dict[str, float]
    modes: Floats  # K rows and a remainder, which add up to the rough components
    smooth: Floats  # the sum of the others
    arima: arima.Arima

    def smooth_forecast(self, steps: int) -> Floats:
        """ARIMA's forecast of the smooth part, kept within what that part has been."""
        reach = np.abs(self.smooth).max()
        return self.arima.forecast(self.smooth, steps).clip(-reach, reach)


def decompose(prices: Floats) -> Decomposition:
    """The signal is extended before it is decomposed, and the extension is cut off afterwards."""
    changes = np.diff(np.log(prices[-WINDOW - 1 :]))
    scale = np.abs(changes).sum() / np.count_nonzero(changes)
    clipped = np.clip(changes / scale, -CLIP, CLIP)
    size = len(changes)
    rows = ceemdan(extend(clipped - clipped.mean()))
    names = [*(f"imf{number}" for number in range(1, len(rows))), "residue"]
    entropy = np.array([sample_entropy(row[:size]) for row in rows])
    # A wave often moves between neighbouring components from one month to the next; their sum is steadier.
    is_rough = entropy > ENTROPY_THRESHOLD
    smooth = rows[~is_rough, :size].sum(axis=0)
    return Decomposition(
        scale * clipped.mean(),
        scale,
        dict(zip(names, rows[:, :size], strict=True)),
        dict(zip(names, entropy.tolist(), strict=True)),
        sparsest_modes(rows[is_rough].sum(axis=0))[:, :size],
        smooth,
        arima.fit(smooth),
    )


def extend(signal: Floats) -> Floats:
    """Append an autoregression's forecast, since CEEMDAN and VMD are at their worst at a signal's end."""
    covariances = np.correlate(signal, signal, "full")[len(signal) - 1 :][: EXTENSION_LAGS + 1]
    covariances[0] *= 1 + EXTENSION_LAGS / len(signal)  # a ridge penalty, which fades as the signal lengthens
    polynomial = np.append(1, -solve_toeplitz(covariances[:-1], covariances[1:]))
    ahead, _ = lfilter([1], polynomial, np.zeros(EXTENSION), zi=lfiltic([1], polynomial, signal[::-1]))
    return np.append(signal, ahead)


def ceemdan(signal: Floats, max_components: int = MAX_COMPONENTS) -> Floats:
    """A row for each component, fastest first, and then the residue. The rows add up to the signal."""
    method = CEEMDAN(TRIALS, NOISE, ext_EMD=Sifter(), parallel=False, seed=0)
    return method(signal, max_imf=max_components)


def sample_entropy(signal: Floats, tolerance: float = 0.2) -> float:
    """Minus the log of the chance that two stretches alike for two points are alike for a third."""
    is_near = np.abs(signal[:, None] - signal) <= tolerance * signal.std()
    for_two = is_near[:-2, :-2] & is_near[1:-1, 1:-1]
    alike, still_alike = (
        np.count_nonzero(pairs) - len(pairs) for pairs in (for_two, for_two & is_near[2:, 2:])
    )
    return float(np.log(alike / still_alike)) if still_alike else np.inf


def vmd(signal: Floats, count: int) -> Floats:
    """A row for each of `count` modes, slowest first, and then the remainder. They add up to the signal."""
    size = signal.std()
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


def sparsest_modes(signal: Floats) -> Floats:
    """VMD with the paper's K: the number of modes that has the highest sparsity index."""
    if not signal.any():
        return np.zeros((MODE_COUNTS[0] + 1, len(signal)))
    return max((vmd(signal, count) for count in MODE_COUNTS), key=lambda rows: sparsity_index(rows[:-1]))
