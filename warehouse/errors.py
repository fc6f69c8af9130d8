"""What can go wrong with the two database files. Each message is one line for the user."""

from pathlib import Path


class WarehouseError(Exception):
    pass


class BusyError(WarehouseError):
    """Another process kept the warehouse for longer than we would wait."""


class DamagedError(WarehouseError):
    """The warehouse is lost or unreadable. Nothing is written, since the snapshot may be the last copy."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(
            f"{path} {fault}. Restore state/ from your backup; published/ is left as it is. "
            "To start again without the record, move both folders away."
        )


class NewerFormatError(WarehouseError):
    """The warehouse was written by a later version of Costcast."""


class NotPublishedError(WarehouseError):
    """There is no snapshot to read."""


class UnknownSeriesError(WarehouseError, LookupError):
    """The snapshot has no series of that name. Commands exit with status 2."""
