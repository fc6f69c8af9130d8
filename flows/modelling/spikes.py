"""Keeping spikes from the models. They stay in `history`, and are judged anew from what each moment knew."""

import numpy as np

from cfingest.outliers import find_spikes, find_wild_quotes
from cfmodels.series import Bools, Quotes
from flows.modelling.calendar import LaidOut


def without_spikes(laid: LaidOut) -> tuple[LaidOut, Bools]:
    """The series with a straight line in place of each spike, and where those were."""
    if laid.cumulative:
        return laid, np.zeros(len(laid.values), bool)
    is_spike = find_spikes(laid.values, 12 // laid.step)
    if not is_spike.any():
        return laid, is_spike
    values, sound = laid.values.copy(), np.flatnonzero(~is_spike & ~np.isnan(laid.values))
    values[is_spike] = np.interp(np.flatnonzero(is_spike), sound, values[sound])
    return laid._replace(values=values), is_spike


def without_wild_quotes(laid: LaidOut, quotes: Quotes) -> tuple[LaidOut, Quotes]:
    """The quotes less their spikes, and the months that had one as the mean of the rest."""
    is_wild = find_wild_quotes(quotes.values)
    if not is_wild.any():
        return laid, quotes
    values, positions = laid.values.copy(), quotes.days.astype("M8[M]").astype(int) - laid.start
    for position in np.unique(positions[is_wild & (positions >= 0) & (positions < len(values))]):
        is_in = positions == position
        rest = quotes.values[is_in & ~is_wild]
        # In a mean by quantity, a small lot at a high price has hardly counted, and the month stays as it is.
        if len(rest) and abs(values[position] - rest.mean()) > abs(
            values[position] - quotes.values[is_in].mean()
        ):
            values[position] = rest.mean()
    return laid._replace(values=values), Quotes(quotes.days[~is_wild], quotes.values[~is_wild])
