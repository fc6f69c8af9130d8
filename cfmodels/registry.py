"""The one list of models. A model's module, and so its libraries, is imported only when it runs."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.resources import files
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from pkgutil import resolve_name

from cfmodels.forecaster import Forecaster, attempt
from cfmodels.series import Series

ENSEMBLE = "ensemble"
ENTRY_POINTS = "costcast.models"


@dataclass(frozen=True)
class Member:
    """What the rest of Costcast knows of a model. A plug-in's class may set any field after `path`."""

    path: str  # module:class
    description: str = "comes from a plug-in"  # follows the model's name in the report
    # Its say before validation, or that at 1, 6 and 24 months. The members that editions weigh have 4 in all.
    prior_weight: float | tuple[float, float, float] = 0.5
    driven_by: str | None = None  # "inputs" or "drivers": it runs last, on the others' forecasts of them
    is_quick: bool = False  # needs no search for each series, so `costcast.forecast` runs it by default


BUILT_IN = {
    "last_price": Member("cfmodels.models.baselines:LastPrice", "repeats the last price", is_quick=True),
    "drift": Member("cfmodels.models.baselines:Drift", "carries on the average trend", is_quick=True),
    "ets": Member("cfmodels.models.statistical:Ets", "smooths recent prices"),
    "theta": Member("cfmodels.models.statistical:Theta", "smooths recent prices and adds half the trend"),
    "arima": Member("cfmodels.models.statistical:Arima", "follows patterns in recent changes"),
    "pooled": Member(
        "cfmodels.models.pooled:Pooled", "learns from all the project's series together", is_quick=True
    ),
    "hybrid": Member("cfmodels.models.hybrid:Hybrid", "forecasts fast and slow swings apart", is_quick=True),
    # What raw materials did is news mainly for the next few months.
    "pinn": Member(
        "cfmodels.models.pinn:Pinn",
        "follows raw materials and the economy",
        (1.2, 0.2, 0.1),
        driven_by="inputs",
    ),
    "svr": Member("cfmodels.models.svr:Svr", "follows the series' drivers", driven_by="drivers"),
    "chronos": Member("cfmodels.models.chronos:Chronos", "is a network pretrained on other data"),
}
DEFAULT_MEMBERS = tuple(name for name in BUILT_IN if name != "chronos")


def available() -> tuple[str, ...]:
    """Every model's name, installed plug-ins included."""
    return tuple(dict.fromkeys((*BUILT_IN, *_plug_ins())))


def in_order(models: Iterable[str]) -> tuple[str, ...]:
    """Without repeats: the built-in models as listed, then plug-ins by name."""
    wanted = set(models)
    return (*(name for name in BUILT_IN if name in wanted), *sorted(wanted - set(BUILT_IN)))


def member(name: str) -> Member:
    """A plug-in that is missing or fails to load gets the defaults here, and its error when it is run."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    model, defaults = attempt(load, (name,)), Member(name)
    stated = [field.name for field in fields(Member)[1:] if hasattr(model, field.name)]
    return replace(defaults, **{key: getattr(model, key) for key in stated})


@cache
def load(name: str) -> Forecaster:
    return (resolve_name(BUILT_IN[name].path) if name in BUILT_IN else _plug_ins()[name].load())()


def chosen(series: Series) -> tuple[str, ...]:
    """The members that the settings ask to forecast a series."""
    if series.models is not None:
        return series.models
    return _defaults(bool(series.inputs), bool(series.drivers))


@cache
def _defaults(has_inputs: bool, has_drivers: bool) -> tuple[str, ...]:
    is_served = {None: True, "inputs": has_inputs, "drivers": has_drivers}
    return tuple(name for name in DEFAULT_MEMBERS if is_served[BUILT_IN[name].driven_by])


def chronos_source() -> str:
    return os.environ.get("COSTCAST_CHRONOS_MODEL") or "amazon/chronos-2"


def code_fingerprint(models: Iterable[str] = ()) -> str:
    """Changes with the models' code and shipped weights, and with any of `models` that comes from outside.

    Cached forecasts and stored trainings are valid only under the fingerprint that they were made with.
    """
    parts = [package_digest("cfmodels")]
    for name in in_order(models):
        if name == "chronos":
            parts += [chronos_source(), str(find_spec("chronos") is not None)]
        elif name not in BUILT_IN and (entry := _plug_ins().get(name)):
            code = attempt(package_digest, (entry.module.partition(".")[0],))
            parts += [entry.value, entry.dist.version if entry.dist else "", str(code)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


@cache
def _plug_ins() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS) if entry.name != ENSEMBLE}


@cache
def package_digest(package: str) -> str:
    """Of a package's code and the data that it ships."""
    spec = find_spec(package)
    if spec and spec.origin and spec.submodule_search_locations is None:  # a module on its own
        with open(spec.origin, "rb") as file:  # noqa: PTH123
            return hashlib.file_digest(file, "sha256").hexdigest()
    digest = hashlib.sha256()
    for content in _contents(files(package)):
        digest.update(content)
    return digest.hexdigest()


def _contents(folder: Traversable) -> Iterator[bytes]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir():
            yield from _contents(entry)
        elif entry.name.endswith((".py", ".safetensors", ".json")):
            yield entry.read_bytes()
