"""What `explain` reads from a snapshot, beside the report's queries."""

from typing import Any

from warehouse.queries import Database, query


@query
def series_titles(db: Database) -> list[tuple[str, str]]: ...


@query
def previous_forecast(db: Database, *, series: str) -> list[dict[str, Any]]: ...


@query
def model_details(db: Database, *, series: str) -> list[dict[str, Any]]: ...


@query
def model_skips(db: Database, *, series: str) -> list[tuple[str, str, bool]]: ...


@query
def series_fed_by(db: Database, *, series: str) -> list[str]: ...


@query
def value_a_year_ago(db: Database, *, series: str) -> float | None: ...
