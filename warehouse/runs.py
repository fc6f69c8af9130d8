"""Runs, and the checkpoints that steps leave for the next run."""

from datetime import datetime
from typing import TypedDict

from warehouse.queries import Database, query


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
    fingerprint: str | None,
) -> None: ...


@query
def read_mark(db: Database, *, step: str) -> str | None: ...


@query
def write_mark(db: Database, *, step: str, mark: str) -> None: ...


@query
def record_size(db: Database) -> tuple[int, int, int]: ...


@query
def latest_runs(db: Database) -> list[RunRow]: ...
