"""Trainings and forecasts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow import Table


class StoredTraining(TypedDict):
    model: str
    series: str | None
    settings: str | None
    skip_reason: str | None
    is_failure: bool
    weights_file: str


class StandingForecast(TypedDict):
    series: str
    run_id: int
    digest: str
    fallback: str | None
    note: str | None


@query
def stored_trainings(db: Database) -> list[StoredTraining]: ...


@query
def replace_trainings(db: Database, *, given: "Table") -> None: ...


@query
def weights_files(db: Database) -> list[str]: ...


@query
def replace_track_record(db: Database, *, given: "DataFrame") -> None: ...


@query
def rebase_counts(db: Database) -> list[tuple[str, int]]: ...


@query
def request_retrain(db: Database, *, series: str, reason: str, run_id: int) -> None: ...


@query
def requested_retrains(db: Database) -> list[str]: ...


@query
def close_retrain_requests(db: Database, *, run_id: int, untouched: Sequence[str]) -> None: ...


@query
def standing_forecasts(db: Database) -> list[StandingForecast]: ...


@query
def clear_standing(db: Database, *, kept: Sequence[str]) -> None: ...


@query
def add_forecasts(db: Database, *, given: "Table") -> None: ...


@query
def add_standing(db: Database, *, given: "Table") -> None: ...


@query
def add_members(db: Database, *, given: "Table") -> None: ...


@query
def add_reasons(db: Database, *, given: "Table") -> None: ...


@query
def add_skips(db: Database, *, given: "Table") -> None: ...


@query
def add_details(db: Database, *, given: "Table") -> None: ...


@query
def add_paths(db: Database, *, given: "Table") -> None: ...
