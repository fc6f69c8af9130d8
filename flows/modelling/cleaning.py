"""From a series' values as they were given to the values that models lean on."""

import numpy as np

from cfingest.imputation import to_flows
from cfmodels.series import Quotes, Series
from flows.modelling.calendar import LaidOut
from flows.modelling.spikes import without_spikes, without_wild_quotes
from flows.project.settings import Gaps


def clean(laid: LaidOut, quotes: Quotes | None, gaps: Gaps, *, is_price: bool) -> Series:
    """Spikes are replaced and short gaps filled, both marked as imputed. A running total becomes flows."""
    is_price = is_price and not laid.cumulative
    if is_price and quotes:
        laid, quotes = without_wild_quotes(laid, quotes)
    laid, is_imputed = without_spikes(laid)
    filled = laid.fill(gaps)
    values = filled.values
    is_imputed[list(filled.methods)] = True
    if laid.cumulative:
        values = to_flows(values, *laid.in_year, laid.cumulative)
        count = np.flatnonzero(~np.isnan(values))[-1] + 1
        values, is_imputed, quotes = values[:count], is_imputed[:count], None
    is_target = is_price and bool(np.nanmin(values) > 0)
    return Series(laid.name, laid.step, laid.start, values, is_imputed, is_target, quotes=quotes)
