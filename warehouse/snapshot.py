"""The read-only file that people query: writing it, and opening its newest version."""

import shutil
from datetime import datetime
from pathlib import Path

import duckdb

from warehouse.errors import NotPublishedError
from warehouse.escalation import create_escalation
from warehouse.files import replacing
from warehouse.following import copy_suppliers, create_supplier_view
from warehouse.jobs import copy_jobs, create_job_views
from warehouse.public import create_public_views
from warehouse.publish import (
    attach_snapshot,
    copy_figures,
    copy_state,
    copy_values,
    detach_snapshot,
    flush_snapshot,
)
from warehouse.queries import CONFIG, Database, literal
from warehouse.timeline import define_known_at

SNAPSHOT = "forecasts.duckdb"


def write_snapshot(
    db: Database, path: Path, *, run_id: int, moment: datetime, base: Path | None, has_new_quotes: bool
) -> None:
    """`base` is a snapshot with today's prices and forecasts. A copy of it is far quicker than a new one."""
    with replacing(path, mode=0o444) as draft:
        if base:
            shutil.copyfile(base, draft)
        attach_snapshot(db, draft)
        try:
            with db.transaction():
                if has_new_quotes or not base:
                    copy_values(db)
                if not base:
                    copy_figures(db)
                    copy_suppliers(db)
                copy_state(db, run_id=run_id, moment=moment)
                copy_jobs(db)
            flush_snapshot(db)
        finally:
            detach_snapshot(db)
        if not base:
            _name_for_people(draft)
        # A client that opened the old file for writing leaves a log, which would be replayed onto this one.
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)


def _name_for_people(draft: Path) -> None:
    config = CONFIG | {"max_vacuum_tasks": 0}  # or the small row groups would be written again as large ones
    with duckdb.connect(draft, config=config) as connection, (db := Database(connection)).transaction():
        define_known_at(db, in_snapshot=True)
        create_public_views(db)
        create_job_views(db)
        create_supplier_view(db)
        create_escalation(db)


def open_snapshot(path: Path) -> duckdb.DuckDBPyConnection:
    """A new in-memory connection each time: `duckdb.connect(path)` would reuse a file since replaced."""
    if not path.is_file():
        raise NotPublishedError(f"Nothing is published at {path} yet. Run `costcast run` first.")
    connection = duckdb.connect(config=CONFIG)
    connection.execute(f"ATTACH {literal(path)} AS published (READ_ONLY); USE published")
    return connection


def find_snapshot(place: Path) -> Path:
    """The snapshot of a project's folder, of a copy of its `published` folder, or the file itself."""
    return next(
        (path for path in (place, place / SNAPSHOT) if path.is_file()), place / "published" / SNAPSHOT
    )
