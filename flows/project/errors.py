"""What stops a command, and how any error is put into one line."""

import difflib
from collections.abc import Collection

from cfingest.secrets import conceal

LISTED = 8


class UsageError(Exception):
    """The user asked for something that cannot be done as asked. Commands exit with status 2."""


class NothingToForecastError(Exception):
    """A project has no data at all, so there is nothing to publish."""


class ServiceError(Exception):
    """`costcast serve` cannot start, or cannot stay up."""


def unknown(what: str, name: str, valid: Collection[str]) -> str:
    """A sentence that names the bad value and the nearest valid one."""
    by_folded = {known.casefold(): known for known in valid}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {what} '{name}'. Did you mean '{by_folded[nearest[0]]}'?"
    more = f" and {len(valid) - LISTED} more" if len(valid) > LISTED else ""
    return f"unknown {what} '{name}'. Known: {', '.join(sorted(valid)[:LISTED]) or 'none'}{more}."


def one_line(error: BaseException) -> str:
    """The message without secrets. The class is named for errors that were not written for users."""
    is_ours = type(error).__module__.split(".")[0] in (
        "costcast",
        "flows",
        "cfingest",
        "cfmodels",
        "cfreport",
        "warehouse",
    )
    return conceal(" ".join((str(error) if is_ours else f"{type(error).__name__}: {error}").split()))
