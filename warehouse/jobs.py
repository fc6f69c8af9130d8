"""Tracked jobs and their pricings."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pyarrow import Table


class TrackedJob(NamedTuple):
    job: str
    inputs: str
    valid_until: date | None
    error: str | None


class Pricing(NamedTuple):
    job: str
    run_id: int
    priced_at: datetime
    currency: str | None
    budget: float
    p50: float
    p80: float
    chance_over_budget: float
    recovered_p50: float | None
    bill_sha256: str
    orders_sha256: str | None
    settings: str


@query
def tracked_jobs(db: Database) -> list[TrackedJob]: ...


@query
def track_job(
    db: Database, *, job: str, inputs: str, valid_until: date | None, error: str | None
) -> None: ...


@query
def follow_settings(
    db: Database, *, jobs: Sequence[str], clauses: Sequence[str], terms: Sequence[str]
) -> None: ...


@query
def newest_pricings(db: Database) -> list[Pricing]: ...


@query
def last_pricing(db: Database, *, job: str) -> Pricing | None: ...


@query
def first_p80(db: Database, *, job: str, currency: str | None) -> float | None: ...


@query
def expected_prices(db: Database, *, job: str) -> list[tuple[str, list[int], list[float]]]: ...


@query
def add_pricing(
    db: Database,
    *,
    job: str,
    run_id: int,
    pricing: "Table",
    lines: "Table",
    prices: "Table",
    causes: Sequence[str],
    amounts: Sequence[float],
) -> None: ...


@query
def copy_jobs(db: Database) -> None: ...


@query
def create_job_views(db: Database) -> None: ...


@query
def published_clauses(db: Database) -> list[tuple[str, str]]: ...
