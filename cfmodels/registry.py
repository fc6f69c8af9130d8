"""The list of members. A member's module, and so its libraries, is imported only when it runs."""

import os
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name

from cfmodels.forecaster import Forecaster
from cfmodels.series import Series

MEMBERS = {
    "last_price": "cfmodels.models.baselines:LastPrice",
    "drift": "cfmodels.models.baselines:Drift",
    "ets": "cfmodels.models.statistical:Ets",
    "theta": "cfmodels.models.statistical:Theta",
    "arima": "cfmodels.models.statistical:Arima",
    "pooled": "cfmodels.models.pooled:Pooled",
    "hybrid": "cfmodels.models.hybrid:Hybrid",
    "pinn": "cfmodels.models.pinn:Pinn",
    "svr": "cfmodels.models.svr:Svr",
    "chronos": "cfmodels.models.chronos:Chronos",
}
DEFAULT_MEMBERS = tuple(name for name in MEMBERS if name != "chronos")
DRIVEN_MEMBERS = ("pinn", "svr")  # these run last, on the other members' forecasts of their inputs
ENSEMBLE = "ensemble"


@cache
def load(name: str) -> Forecaster:
    return resolve_name(MEMBERS[name])()


def chosen(series: Series) -> tuple[str, ...]:
    """The members that the settings ask to forecast a series."""
    if series.models is not None:
        return series.models
    is_off = {"pinn": not series.inputs, "svr": not series.drivers}  # spares importing them to ask
    return tuple(name for name in DEFAULT_MEMBERS if not is_off.get(name))


def chronos_source() -> str:
    return os.environ.get("COSTCAST_CHRONOS_MODEL") or "amazon/chronos-2"


def identity(name: str) -> str:
    """What tells a member's cached results from another's."""
    return f"{name} {chronos_source()} {find_spec('chronos') is not None}" if name == "chronos" else name
