"""What the report's pages for jobs read from a snapshot."""

from datetime import datetime
from typing import NamedTuple

from warehouse.queries import Database, query


class JobRow(NamedTuple):
    job: str
    priced_at: datetime
    currency: str | None
    budget: float
    base_cost: float
    committed: float
    p50: float
    p80: float
    p90: float
    chance_over_budget: float
    recovered_p50: float | None  # None without a clause, and then so are the next two
    net_p50: float
    net_p80: float
    notes: str | None
    error: str | None


class PricingRow(NamedTuple):
    job: str
    day: int  # since 1970
    budget: float
    p50: float
    p80: float
    p90: float


class CauseRow(NamedTuple):
    job: str
    cause: str
    since_first: float
    since_previous: float


class CorrectionRow(NamedTuple):
    job: str
    series: str
    moment: datetime  # of its latest


class RiskRow(NamedTuple):
    job: str
    item: str
    series: str
    open_p50: float
    open_p80: float
    risk_share: float


@query
def job_rows(db: Database) -> list[JobRow]: ...


@query
def unpriced_jobs(db: Database) -> list[tuple[str, str]]: ...


@query
def correction_rows(db: Database) -> list[CorrectionRow]: ...


@query
def pricing_rows(db: Database) -> list[PricingRow]: ...


@query
def cause_rows(db: Database) -> list[CauseRow]: ...


@query
def risk_rows(db: Database) -> list[RiskRow]: ...
