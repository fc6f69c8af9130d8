"""What stops a command, and how any error is put into one line."""

from cfingest.secrets import conceal

FAILED, WRONG_CALL, PARTLY_FAILED = 1, 2, 3  # exit statuses
PACKAGES = ("costcast", "flows", "cfingest", "cfmodels", "cfreport", "warehouse")


class UsageError(Exception):
    """The user asked for something that cannot be done as asked. Commands exit with status 2."""


class NothingToForecastError(Exception):
    """A project has no data at all, so there is nothing to publish."""


class ServiceError(Exception):
    """`costcast serve` or a cluster cannot start, or cannot stay up."""


def one_line(error: BaseException) -> str:
    """The message without secrets. The class is named for errors that were not written for users."""
    is_ours = type(error).__module__.partition(".")[0] in PACKAGES
    return conceal(" ".join((str(error) if is_ours else f"{type(error).__name__}: {error}").split()))
