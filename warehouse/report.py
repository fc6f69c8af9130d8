"""What the report, the workbook and `explain` read from a snapshot. `only` is a series, or None for all."""

from datetime import datetime
from typing import Any, TypedDict

from warehouse.queries import Database, query


class Publication(TypedDict):
    run_id: int
    as_of: datetime
    version: str


@query
def publication(db: Database) -> Publication: ...


@query
def source_rows(db: Database) -> list[dict[str, Any]]: ...


@query
def series_rows(db: Database, *, only: str | None) -> list[dict[str, Any]]: ...


@query
def forecast_rows(db: Database, *, only: str | None) -> list[tuple[Any, ...]]: ...


@query
def accuracy_rows(db: Database, *, only: str | None) -> list[dict[str, Any]]: ...


@query
def alert_rows(db: Database, *, only: str | None) -> list[dict[str, Any]]: ...


@query
def history_rows(db: Database, *, only: str | None) -> list[dict[str, Any]]: ...


@query
def member_rows(db: Database, *, only: str | None) -> list[dict[str, Any]]: ...


@query
def earlier_forecasts(db: Database, *, only: str | None) -> list[dict[str, Any]]: ...


@query
def outcome_rows(db: Database, *, only: str | None) -> list[dict[str, Any]]: ...
