"""Values that are stored, since they may be real, but that a person should look at."""

import numpy as np

from cfingest.imputation import Floats

LEAST_JUMP = np.log(1.5)
TIMES_USUAL = 10
STRAY_GAP = 24  # periods between a lone first or last value and the rest


def find_spike(prices: Floats) -> int | None:
    """The position of the newest price that jumps far beyond its habit and, unless last, comes back."""
    known = np.flatnonzero(~np.isnan(prices))
    changes = np.diff(np.log(prices[known]))
    if len(changes) < 4:
        return None
    is_jump = np.abs(changes) > max(LEAST_JUMP, TIMES_USUAL * np.median(np.abs(changes)))
    returns = is_jump[1:] & (changes[1:] * changes[:-1] < 0)
    is_new = np.append(returns, not (returns[-1] and is_jump[-2]))
    spikes = np.flatnonzero(is_jump & is_new)
    return int(known[spikes[-1] + 1]) if len(spikes) else None


def find_stray(prices: Floats) -> int | None:
    """The position of a first or last price that is years from any other, as when its year is mistyped."""
    known = np.flatnonzero(~np.isnan(prices))
    if len(known) < 3:
        return None
    return next(
        (int(known[end]) for end, near in ((-1, -2), (0, 1)) if abs(known[end] - known[near]) > STRAY_GAP),
        None,
    )
