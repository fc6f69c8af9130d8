"""The list of members. A member's module, and so its libraries, is imported only when it runs."""

from functools import cache
from pkgutil import resolve_name

from cfmodels.forecaster import Forecaster

MEMBERS = {
    "last_price": "cfmodels.naive:LastPrice",
    "drift": "cfmodels.naive:Drift",
    "ets": "cfmodels.statistical:Ets",
    "theta": "cfmodels.statistical:Theta",
    "arima": "cfmodels.statistical:Arima",
    "pooled": "cfmodels.pooled:Pooled",
    "hybrid": "cfmodels.hybrid:Hybrid",
    "pinn": "cfmodels.pinn:Pinn",
    "svr": "cfmodels.svr:Svr",
    "chronos": "cfmodels.chronos:Chronos",
}
DEFAULT_MEMBERS = tuple(name for name in MEMBERS if name != "chronos")
DRIVEN_MEMBERS = ("pinn", "svr")  # these run last, on the other members' forecasts of their inputs
ENSEMBLE = "ensemble"


@cache
def load(name: str) -> Forecaster:
    return resolve_name(MEMBERS[name])()
