"""Empirical mode decomposition for the `ext_EMD` hook of EMD-signal's CEEMDAN.

Away from the ends it gives what the library's `EMD(spline_kind="linear", FIXE=SIFTS)` gives, in a small
part of the time. Straight envelopes, held level beyond the last extremum, cannot overshoot at the newest
month as cubic ones do.
"""

from functools import lru_cache

import numpy as np

from cfmodels.series import Floats

SIFTS = 2


class Sifter:
    def emd(self, signal: Floats, times: Floats | None = None, max_imf: int = -1) -> Floats:
        """A row for each intrinsic mode function, fastest first, and then the residue."""
        return _sift_noise(signal.tobytes()) if max_imf < 0 else _sift(signal, max_imf)


@lru_cache(maxsize=1024)
def _sift_noise(noise: bytes) -> Floats:
    """CEEMDAN asks for every mode only of its noise, which a fixed seed makes the same each time."""
    values = np.frombuffer(noise)
    return _sift(values, len(values).bit_length())


def _sift(signal: Floats, max_imf: int) -> Floats:
    modes: list[Floats] = []
    while len(modes) < max_imf and (mode := _fastest_mode(signal)) is not None:
        modes.append(mode)
        signal = signal - mode
    return np.array([*modes, signal])


def _fastest_mode(signal: Floats) -> Floats | None:
    """None if the signal has too few extrema to be more than a trend."""
    times = np.arange(float(len(signal)))
    for _ in range(SIFTS):
        is_rising = signal[1:] > signal[:-1]
        turns = (is_rising[1:] != is_rising[:-1]).nonzero()[0] + 1
        if len(turns) < 3:
            return None
        heights = signal[turns]  # maxima and minima alternate
        envelopes = np.interp(times, turns[::2], heights[::2]) + np.interp(times, turns[1::2], heights[1::2])
        signal = signal - envelopes / 2
    return signal
