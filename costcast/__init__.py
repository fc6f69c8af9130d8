"""Construction-material price forecasts that stay fresh unattended."""

from costcast.reader import Reader
from warehouse.errors import NotPublishedError

__all__ = ["NotPublishedError", "Reader"]
