"""Runs, and the checkpoints that steps leave for the next run."""

from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pyarrow import Table


class TrainedSeries(NamedTuple):
    series: str
    setup: str
    last_month: int
    length: int


class RunRow(TypedDict):
    run_id: int
    command: str
    started_at: datetime
    acted_at: datetime
    finished_at: datetime | None
    status: str
    message: str | None


@query
def last_moment(db: Database) -> datetime | None: ...


@query
def add_run(
    db: Database, *, command: str, started_at: datetime, acted_at: datetime, settings: str, version: str
) -> int: ...


@query
def finish_run(
    db: Database,
    *,
    run_id: int,
    status: str,
    message: str | None,
    finished_at: datetime,
) -> None: ...


@query
def record_fingerprint(db: Database, *, run_id: int, fingerprint: str) -> None: ...


@query
def read_checkpoint(db: Database, *, step: str) -> tuple[str, int, int] | None: ...


@query
def write_checkpoint(db: Database, *, step: str, inputs: str, run_id: int, failures: int) -> None: ...


@query
def trained_series(db: Database) -> list[TrainedSeries]: ...


@query
def replace_trained_series(db: Database, *, given: "Table") -> None: ...


@query
def record_size(db: Database) -> tuple[int, int, int]: ...


@query
def latest_runs(db: Database) -> list[RunRow]: ...
