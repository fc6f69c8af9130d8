"""What the hybrid's network reads, with every move in units of the series' typical change."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.models.hybrid import context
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
STATE = 4  # numbers in which the GRU sums up the components
IS_SEASONAL = CENTRE_REASONS == "season"
# What each term is published as: `terms`, the GRU's state, and `horizon_terms`, in that order.
REASONS = np.array(
    [
        *CENTRE_REASONS[~IS_SEASONAL],
        *context.SPANS.values(),
        *["momentum"] * (STATE + 1),
        *CENTRE_REASONS[IS_SEASONAL],
    ]
)


class Inputs(NamedTuple):
    """Arrays in use, and tensors in training. The first axis runs over examples.

    A term says which way a price may go. The context says what kind of price it is.
    """

    components: Any  # (example, month, channel)
    terms: Any  # (example, term)
    horizon_terms: Any  # (example, horizon, term): ARIMA's forecast, and then the calendar's terms
    context: Any  # (example, feature)
    horizon_context: Any  # (example, horizon, feature): how far ahead it is comes first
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
    view = signals.view(horizons, at)
    components, arima = np.zeros((len(parts), LAGS, CHANNELS)), np.zeros(view.chance.shape)
    for row, part in enumerate(parts):
        if part is not None:
            size = view.size[row, 0]
            recent = np.vstack([part.modes, part.smooth])[:, -LAGS:].T * part.scale / size
            components[row][:, [*range(len(part.modes) - 1), -2, -1]] = recent.clip(-5, 5)
            path = np.cumsum(part.smooth_forecast(horizons.max()) * DAMPING ** np.arange(horizons.max()))
            arima[row] = (path[horizons - 1] / horizons * part.scale / size).clip(-3, 3)
    ahead = np.log(np.minimum(horizons, LONGEST)) / 1.5 - 1 + 0 * view.chance
    timing = [ahead, view.spread[..., -1], 1 - view.chance, np.log(view.moves / horizons) / 2]
    return Inputs(
        components,
        np.column_stack([view.centre[:, 0, ~IS_SEASONAL], context.past_changes(signals, at)]),
        np.dstack([arima, 2 * view.centre[..., IS_SEASONAL]]),
        np.column_stack([view.spread[:, 0, 1:-1], context.series_features(signals, at)]),
        np.dstack([*timing, context.seasonal_activity(signals, at, horizons)]),
        view.chance,
        view.moves,
    )
