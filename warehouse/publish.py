"""Filling a new snapshot's tables from the warehouse."""

from datetime import datetime
from pathlib import Path

from warehouse.queries import Database, literal, query, statements


def attach_snapshot(db: Database, path: Path) -> None:
    db.connection.execute(statements("publish")["attach_snapshot"].format(path=literal(path)))


@query
def flush_snapshot(db: Database) -> None: ...


@query
def detach_snapshot(db: Database) -> None: ...


@query
def copy_values(db: Database) -> None: ...


@query
def copy_figures(db: Database) -> None: ...


@query
def copy_state(db: Database, *, run_id: int, moment: datetime) -> None: ...
