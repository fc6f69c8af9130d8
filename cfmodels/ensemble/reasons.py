"""Why a published forecast differs from the last price, as a few named amounts in the price's own unit."""

from collections.abc import Mapping

import numpy as np

from cfmodels.forecaster import Forecast
from cfmodels.series import Floats

TREND = "trend"  # also takes whatever no other reason explains


def amounts(
    last_price: float, published: Forecast, members: Mapping[str, Forecast], weights: Mapping[str, Floats]
) -> dict[str, Floats]:
    """For each reason, an amount a period. They sum to the published median less the last price.

    Each member's reasons count by its weight, unless the published forecast gives its own.
    """
    shares = [(published, 1.0)] if published.reasons else [(members[m], weights[m]) for m in weights]
    found: dict[str, Floats] = {}
    for forecast, weight in shares:
        scale = weight * _logarithmic_mean(forecast.median, last_price) if forecast.reasons else 0.0
        for reason, log_change in forecast.reasons.items():
            found[reason] = found.get(reason, 0.0) + scale * np.nan_to_num(log_change, posinf=0, neginf=0)
    found = {reason: amount for reason, amount in found.items() if reason != TREND and amount.any()}
    return {TREND: published.median - last_price - sum(found.values()), **found}


def _logarithmic_mean(prices: Floats, last_price: float) -> Floats:
    """Turns parts of a log change into parts of the change in price, with no remainder and in no order."""
    change = np.log(prices / last_price)
    return last_price * np.divide(np.expm1(change), change, out=np.ones(len(change)), where=change != 0)
