"""What pricing a bill reads from the snapshot."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pyarrow import Table


class PricedSeries(TypedDict):
    series: str
    title: str
    role: str
    period_months: int
    first_month: str
    note: str | None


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
def joint_paths(db: Database, *, wanted: "Table", last: date) -> "Table": ...


@query
def published_run(db: Database) -> PublishedRun: ...


@query
def series_warnings(db: Database, *, names: Sequence[str]) -> list[str]: ...
