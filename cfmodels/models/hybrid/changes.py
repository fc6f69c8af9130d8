"""What the hybrid decomposes: monthly log changes, less their drift, in units of their recent size."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter, lfiltic

from cfmodels.models.baselines import DRIFT_MONTHS
from cfmodels.series import Floats

WINDOW = 144
SCALE_HALF_LIFE = 18
LONG_RUN_SHARE = 0.2  # keeps the scale from vanishing while a price stands still
CLIP = 4.0
EXTENSION = 24
EXTENSION_LAGS = 13


@dataclass(frozen=True, eq=False)
class Changes:
    """Apart from clipped jumps, a month's log change is `drift + scale * signal`."""

    drift: float
    scale: Floats
    signal: Floats


def standardise(prices: Floats) -> Changes:
    changes = np.diff(np.log(prices[-DRIFT_MONTHS:]))
    surprises = changes - changes.mean()
    long_run = np.abs(surprises).mean()
    kept = 0.5 ** (1 / SCALE_HALF_LIFE)
    recent, _ = lfilter([1 - kept], [1, -kept], np.abs(surprises), zi=[kept * long_run])
    scale = LONG_RUN_SHARE * long_run + (1 - LONG_RUN_SHARE) * recent
    return Changes(changes.mean(), scale[-WINDOW:], np.clip(surprises / scale, -CLIP, CLIP)[-WINDOW:])


def autocorrelation(signals: Floats, lag: int) -> Floats:
    """About zero, along the last axis. A signal of zeros has none."""
    shared = np.vecdot(signals[..., lag:], signals[..., : signals.shape[-1] - lag])
    return shared / (np.vecdot(signals, signals) + 1e-12)


def extend(signal: Floats) -> Floats:
    """Append an autoregression's forecast, since CEEMDAN and VMD are at their worst at a signal's end."""
    correlations = np.array([autocorrelation(signal, lag) for lag in range(EXTENSION_LAGS + 1)])
    correlations[0] += EXTENSION_LAGS / len(signal)  # a ridge, which fades as the signal lengthens
    polynomial = np.append(1, -solve_toeplitz(correlations[:-1], correlations[1:]))
    ahead, _ = lfilter([1], polynomial, np.zeros(EXTENSION), zi=lfiltic([1], polynomial, signal[::-1]))
    return np.append(signal, ahead)
