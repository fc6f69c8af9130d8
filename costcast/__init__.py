"""Construction-material price forecasts that stay fresh unattended."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cfingest.batch import SourceError
from costcast.api import Project, RunResult
from costcast.reader import Reader
from flows.project.errors import NothingToForecastError, UsageError
from warehouse.errors import NotPublishedError, WarehouseError

if TYPE_CHECKING:
    from costcast.forecasting import ForecastWarning, forecast
    from costcast.frames import InputError

    __version__: str

__all__ = [
    "ForecastWarning",
    "InputError",
    "NotPublishedError",
    "NothingToForecastError",
    "Project",
    "Reader",
    "RunResult",
    "SourceError",
    "UsageError",
    "WarehouseError",
    "__version__",
    "forecast",
]

# Imported on first use, so that quick commands do not pay for the models.
_LAZY = {"forecast": "forecasting", "ForecastWarning": "forecasting", "InputError": "frames"}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("costcast")
    if name not in _LAZY:
        raise AttributeError(f"module 'costcast' has no attribute '{name}'")
    return getattr(import_module(f"costcast.{_LAZY[name]}"), name)
