"""What pricing a bill reads from the snapshot."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, NotRequired, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pyarrow import Table


class PricedSeries(TypedDict):
    series: str
    title: str
    code: NotRequired[str | None]
    specification: NotRequired[str | None]
    role: str
    unit: str | None
    tax_basis: str | None
    period_months: int
    note: str | None
    follows: NotRequired[str | None]  # as a bill spells a blend


class IndexValue(NamedTuple):
    series: str
    month: int
    value: float
    status: str
    method: str | None  # how it was worked out, if it is not the source's own
    published: datetime
    versions: list[list[float]]  # each one's value and its source's rank; none for an imputed value
    moments: list[datetime]  # when each version came out
    statuses: list[str]  # of each version
    is_estimated: bool  # the first moment was worked out from lag_days

    def version_at(self, moment: datetime) -> int:
        """Which of the versions counted then: the first, for a moment before it."""
        count = bisect_right(self.moments, max(moment, self.moments[0]))
        return max(reversed(range(count)), key=lambda at: self.versions[at][1])

    @property
    def first_value(self) -> float:
        return self.versions[self.version_at(datetime.min)][0]


class PublishedRun(TypedDict):
    run_id: int
    published_at: datetime
    as_of: datetime
    version: str
    fingerprint: str | None
    settings: str


@query
def published_series(db: Database) -> list[PricedSeries]: ...


@query
def monthly_values(db: Database, *, wanted: "Table") -> "Table": ...


@query
def joint_paths(db: Database, *, wanted: "Table") -> "Table": ...


@query
def index_values(db: Database, *, wanted: "Table") -> list[IndexValue]: ...


@query
def rescalings(db: Database) -> list[tuple[str, float, datetime]]: ...


@query
def published_run(db: Database) -> PublishedRun: ...


@query
def series_warnings(db: Database, *, names: Sequence[str]) -> list[str]: ...
