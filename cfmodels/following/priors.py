"""What is believed of a price and its index before any quote has tested it."""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from cfmodels.series import Month, to_month

USUAL_VOLATILITY = 0.01  # of an index's monthly change, in logs


class Prior(NamedTuple):
    """Changes are in logs and times in months. The defaults serve origins before the first edition."""

    pass_through: float = 1.0  # the share of an index's move that reaches the price in the end
    pass_through_sd: float = 0.2
    late: float = 0.2  # the part of it that comes with a lag
    late_sd: float = 0.15
    scatter: float = 0.01  # the price's own move in a month, beside an index of the usual volatility
    scatter_power: float = 0.5  # how that grows with the index's volatility
    scatter_sd: float = 0.7  # of its log, from one price to another
    trend: float = 0.0  # the price's own, a month
    trend_sd: float = 0.08  # as a multiple of its scatter
    unrelated: float = 0.05  # the chance that the index says nothing about the price
    noise: tuple[float, ...] = (0.3, 1.0, 4.0)  # a quote's passing error, as multiples of the scatter
    noise_chances: tuple[float, ...] = (0.7, 0.2, 0.1)


# A supplier keeps its offset from the material, give or take each quote's own error.
SUPPLIER = Prior(1, 0, 0, 0, 0.002, 0, 0.7, 0, 0, 0, (4.0,), (1.0,))


def prior_at(month: Month) -> Prior:
    """The newest edition whose data end by this month. benchmarks/follows_priors.py makes them."""
    return next((prior for end, prior in _editions() if end <= month), Prior())


@cache
def _editions() -> list[tuple[Month, Prior]]:
    stored = json.loads((files(__package__) / "priors.json").read_text(encoding="utf-8"))
    return [(to_month(end), Prior(**stored[end])) for end in sorted(stored, reverse=True)]
