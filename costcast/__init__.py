"""Construction-material price forecasts that stay fresh unattended."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from costcast.reader import Reader
from warehouse.errors import NotPublishedError

if TYPE_CHECKING:
    from costcast.forecasting import ForecastWarning, forecast
    from costcast.frames import InputError

__all__ = ["ForecastWarning", "InputError", "NotPublishedError", "Reader", "forecast"]

# Imported on first use, so that quick commands do not pay for the models.
_LAZY = {"forecast": "forecasting", "ForecastWarning": "forecasting", "InputError": "frames"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'costcast' has no attribute '{name}'")
    return getattr(import_module(f"costcast.{_LAZY[name]}"), name)
