"""What the hybrid's network reads, with every move in units of the series' typical change."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.models.pooled.signals import CENTRE_REASONS, Signals
from cfmodels.models.pooled.table import Places
from cfmodels.series import Floats

if TYPE_CHECKING:
    from cfmodels.models.hybrid.decomposition import Decomposition

MIN_MONTHS = 24
WINDOW = 72  # monthly changes that are decomposed
LAGS = 13  # months of the components that the GRU reads
CHANNELS = 6  # up to four VMD modes, their remainder, and the smooth part
LONGEST = 36  # months; the network treats later horizons as this one
DAMPING = 0.9  # a month, of ARIMA's forecast: a smooth curve says less the further it is carried
ARIMA = 0  # its place among the `by_horizon` inputs, where the calendar's terms follow
IS_SEASONAL = CENTRE_REASONS == "season"


class Inputs(NamedTuple):
    """Arrays in use, and tensors in training. The first axis runs over examples."""

    components: Any  # (example, month, channel)
    context: Any  # (example, term): the pooled model's signals, in their order, and then the drift
    by_horizon: Any  # (example, horizon, term)
    chance: Any  # (example, horizon): that the price changes at all
    moves: Any  # and how many times, if it does


def obstacle(prices: Floats, regularity: float) -> str | None:
    """Why an unbroken run of prices cannot be decomposed, if it cannot."""
    if len(prices) < MIN_MONTHS:
        return f"needs at least {MIN_MONTHS} months in a row, has {len(prices)}"
    changes = np.diff(np.log(prices[-WINDOW - 1 :]))
    if np.count_nonzero(np.abs(changes) > 1e-9) < 2:
        return f"the price moved fewer than 2 times in the last {len(changes)} months"
    if regularity > 0.5 or np.ptp(changes) < 1e-9:
        return "the price moves by one steady step, so there is nothing to decompose"
    return None


def gather(
    signals: Signals, at: Places, horizons: NDArray[np.int64], parts: Sequence["Decomposition | None"]
) -> Inputs:
    """A place that has no decomposition gets zeros for it."""
    view, count = signals.view(horizons, at), len(parts)
    components, drift, arima = np.zeros((count, LAGS, CHANNELS)), np.zeros(count), np.zeros(view.chance.shape)
    for row, part in enumerate(parts):
        if part is not None:
            size = view.size[row, 0]
            recent = np.vstack([part.modes, part.smooth])[:, -LAGS:].T * part.scale / size
            components[row][:, [*range(len(part.modes) - 1), -2, -1]] = recent.clip(-5, 5)
            drift[row] = np.clip(part.drift / size, -3, 3)
            path = np.cumsum(part.smooth_forecast(horizons.max()) * DAMPING ** np.arange(horizons.max()))
            arima[row] = (path[horizons - 1] / horizons * part.scale / size).clip(-3, 3)
    is_known = ~np.isnan(signals.table.levels)
    months, peers = is_known.cumsum(axis=0)[at], (is_known @ (1.0 * signals.table.is_target))[at[0]]
    context = [
        view.centre[:, 0, ~IS_SEASONAL],
        view.spread[:, 0, 1:-1],
        np.log(months / 60),
        peers**-0.5,
        drift,
    ]
    ahead = np.log(np.minimum(horizons, LONGEST)) / 1.5 - 1 + 0 * view.chance
    timing = [view.spread[..., -1], ahead, 1 - view.chance, np.log(view.moves / horizons) / 2]
    by_horizon = np.dstack([arima, 2 * view.centre[..., IS_SEASONAL], *timing])
    return Inputs(components, np.column_stack(context), by_horizon, view.chance, view.moves)


def without(inputs: Inputs, reason: str) -> Inputs:
    """With zeros for the inputs that stand for a reason."""
    components, context, by_horizon = (array.copy() for array in inputs[:3])
    context[:, np.flatnonzero(CENTRE_REASONS[~IS_SEASONAL] == reason)] = 0
    if reason == "momentum":
        components[:], by_horizon[..., ARIMA] = 0, 0
    if reason == "season":
        by_horizon[..., ARIMA + 1 : ARIMA + 1 + IS_SEASONAL.sum()] = 0
    return Inputs(components, context, by_horizon, inputs.chance, inputs.moves)
