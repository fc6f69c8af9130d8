"""Alerts, their outbox, and what the checks read."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow import Table


class Alert(TypedDict):
    alert_id: str
    run_id: int
    raised_at: datetime
    kind: str
    subject: str
    series: str | None
    affected: list[str]
    severity: str
    message: str
    resolved_at: datetime | None


class OwedAlert(Alert):
    title: str | None


class StaleSeries(TypedDict):
    series: str
    source: str
    step: int
    last_period: date
    is_discontinued: bool
    is_purchase: bool  # from a ledger, where no next value is due


class Revision(TypedDict):
    series: str
    frequency: str
    period: date
    old: float
    value: float
    load_id: int
    count: int


class YearAhead(TypedDict):
    series: str
    step: int
    period: date
    p50: float


class ForecastMove(YearAhead):
    was: float


class WatchedInput(TypedDict):
    series: str
    model: str
    kind: str
    term: str
    value: float
    period: date
    y: float | None
    low: float
    high: float
    note: str | None
    step: int


class SeenRange(NamedTuple):
    subject: str
    is_newest: bool
    period: date
    low: float
    high: float


class ModelFailure(TypedDict):
    model: str
    count: int
    series: str
    reason: str


@query
def open_alerts(db: Database) -> list[Alert]: ...


@query
def add_alerts(db: Database, *, given: "Table", run_id: int, moment: datetime) -> None: ...


@query
def resolve_alerts(db: Database, *, alert_ids: Sequence[str], moment: datetime) -> None: ...


@query
def reword_alert(db: Database, *, alert_id: str, message: str, affected: Sequence[str]) -> None: ...


@query
def add_deliveries(db: Database, *, given: "Table") -> None: ...


@query
def drop_destinations(db: Database, *, kept: Sequence[str]) -> None: ...


@query
def undelivered_alerts(db: Database) -> list[Alert]: ...


@query
def owed_alerts(db: Database, *, destination: str) -> list[OwedAlert]: ...


@query
def record_delivery(db: Database, *, destination: str, moment: datetime) -> None: ...


@query
def stale_series(db: Database, *, moment: datetime) -> list[StaleSeries]: ...


@query
def changed_series(db: Database, *, since: int) -> list[str]: ...


@query
def large_revisions(db: Database, *, since: int, share: float) -> list[Revision]: ...


@query
def recent_rebases(db: Database, *, since: int) -> list[tuple[str, float]]: ...


@query
def likely_renames(db: Database) -> list[tuple[str, str]]: ...


@query
def actuals_with_forecasts(db: Database, *, since: int, wanted: "DataFrame") -> "DataFrame": ...


@query
def year_ahead_forecasts(db: Database) -> list[YearAhead]: ...


@query
def forecast_moves(db: Database) -> list[ForecastMove]: ...


@query
def watched_inputs(db: Database) -> list[WatchedInput]: ...


@query
def model_failures(db: Database) -> list[ModelFailure]: ...


@query
def seen_ranges(db: Database) -> list[SeenRange]: ...


@query
def replace_seen_ranges(db: Database, *, given: "Table") -> None: ...
