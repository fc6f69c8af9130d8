"""The series that a user's names and wildcards stand for."""

from collections.abc import Collection, Iterable

from cfingest.names import matching
from cfreport.wording import unknown
from warehouse.errors import UnknownSeriesError


def find_series(
    patterns: Iterable[str], known: Collection[str], error: type[Exception] = UnknownSeriesError
) -> list[str]:
    """Sorted, and each once. A name or wildcard that matches none is an `error`."""
    found = set()
    for pattern in patterns:
        if not (names := matching(pattern, known)):
            raise error(unknown("series", pattern, known))
        found.update(names)
    return sorted(found)
