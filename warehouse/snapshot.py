"""The read-only file that people query: writing it, and opening its newest version."""

import shutil
from datetime import datetime
from pathlib import Path

import duckdb

from warehouse.errors import NotPublishedError
from warehouse.files import replacing
from warehouse.queries import CONFIG, Queries, literal, text

SNAPSHOT = "forecasts.duckdb"


def write_snapshot(db: Queries, path: Path, *, run_id: int, moment: datetime, reuse_figures: bool) -> None:
    """With `reuse_figures`, prices and forecasts are copied from the present file, which is far quicker."""
    with replacing(path, mode=0o444) as draft:
        if reuse_figures:
            shutil.copyfile(path, draft)
        db.connection.execute(text("publish.attach").format(path=literal(draft)))
        try:
            with db.transaction():
                if not reuse_figures:
                    db.run("publish.figures")
                db.run("publish.state", run_id=run_id, moment=moment, freshness=db.arrow("sources.freshness"))
            db.run("publish.flush")
        finally:
            db.run("publish.detach")
        if not reuse_figures:
            _name_for_people(draft)
        # A client that opened the old file for writing leaves a log, which would be replayed onto this one.
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)


def _name_for_people(draft: Path) -> None:
    with duckdb.connect(draft, config=CONFIG) as connection, Queries(connection).transaction():
        known_at = text("timeline.define").replace("known_at", "data.known_at")
        connection.execute(known_at.replace("FROM versions", "FROM data.versions"))
        connection.execute(text("public.create"))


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
