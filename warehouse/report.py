"""What the report, the workbook and `explain` read from a snapshot. `only` is a series, or None for all."""

from datetime import date, datetime
from typing import Any, NamedTuple, TypedDict

from warehouse.queries import Database, query


class Publication(TypedDict):
    run_id: int
    as_of: datetime
    version: str


class SourceRow(NamedTuple):
    source: str
    series_count: int | None
    last_period: date | None
    succeeded_at: datetime | None
    changed_at: datetime | None
    error: str | None
    step: int | None


class ForecastRow(NamedTuple):
    series: str
    period: date
    horizon: int
    p10: float
    p50: float
    p80: float
    p90: float
    has_skill: bool
    is_tested: bool


class AccuracyRow(NamedTuple):
    series: str
    kind: str
    months: int
    n: int
    mape: float
    skill: float | None
    coverage_80: float | None


class AlertRow(NamedTuple):
    series: str | None
    severity: str
    kind: str
    raised_at: datetime
    message: str
    affected: list[str]


class HistoryRow(NamedTuple):
    series: str
    months: list[int]
    values: list[float]
    marked_months: list[int]  # those whose value is not final
    statuses: list[str]  # of the marked months


class EarlierForecast(NamedTuple):
    series: str
    origin: date
    values: list[float]


def has_view(db: Database, view: str) -> bool:
    """A snapshot that an earlier version published lacks the newer views, until the next run."""
    return view in view_names(db)


@query
def view_names(db: Database) -> list[str]: ...


@query
def publication(db: Database) -> Publication: ...


@query
def source_rows(db: Database) -> list[SourceRow]: ...


@query
def supplier_materials(db: Database) -> list[tuple[str, str]]: ...


@query
def series_rows(db: Database, *, only: str | None) -> list[dict[str, Any]]:
    """The fields of `cfreport.series.PublishedSeries`."""


@query
def forecast_rows(db: Database, *, only: str | None) -> list[ForecastRow]: ...


@query
def accuracy_rows(db: Database, *, only: str | None) -> list[AccuracyRow]: ...


@query
def alert_rows(db: Database) -> list[AlertRow]: ...


@query
def history_rows(db: Database, *, only: str | None) -> list[HistoryRow]: ...


@query
def earlier_forecasts(db: Database, *, only: str | None) -> list[EarlierForecast]: ...
