"""What can go wrong with the two database files. Each message is one line for the user."""


class WarehouseError(Exception):
    pass


class BusyError(WarehouseError):
    """Another process kept the warehouse for longer than we would wait."""


class NewerFormatError(WarehouseError):
    """The warehouse was written by a later version of Costcast."""


class NotPublishedError(WarehouseError):
    """There is no snapshot to read."""


class UnknownSeriesError(WarehouseError, LookupError):
    """The snapshot has no series of that name. Commands exit with status 2."""
