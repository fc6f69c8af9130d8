"""How a service fails, and reading it part by part so that one bad series or document costs no other."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from cfingest.batch import SourceError
from cfingest.secrets import excerpt

Part = TypeVar("Part")

MAX_UNANSWERED = 2  # in a row: one may be a broken part, more are an outage


class UnavailableError(SourceError):
    """The service gave no proper answer, so a later try may succeed."""


class StopError(UnavailableError):
    """We are blocked, or out of quota or time. Nothing more is asked in this run."""


def read_each(parts: Iterable[Part], read: Callable[[Part], None]) -> list[SourceError]:
    """Read the parts until the service stops answering, and return the failures."""
    failures = []
    unanswered = 0
    try:
        for part in parts:
            try:
                read(part)
                unanswered = 0
            except SourceError as error:
                unanswered = unanswered + 1 if isinstance(error, UnavailableError) else 0
                if isinstance(error, StopError) or unanswered == MAX_UNANSWERED:
                    raise
                failures.append(error)
    except SourceError as error:
        failures.append(error)
    return failures


def raise_first(failures: Sequence[SourceError]) -> None:
    """Fail a fetch that has failures and nothing to show. The error's type says whether to try again soon."""
    if failures:
        more = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
        for kind in (StopError, UnavailableError, SourceError):
            for failure in failures:
                if isinstance(failure, kind):
                    raise kind(f"{failure}{more}")


@contextmanager
def expecting(layout: str, place: str) -> Iterator[None]:
    """Name the failure of code that picks apart a reply of a documented layout."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, csv.Error) as error:
        cause = f"{type(error).__name__}: {excerpt(str(error))}"
        raise SourceError(
            f"{place}: the reply is not {layout} ({cause}); its layout may have changed"
        ) from None
