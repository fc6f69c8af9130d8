"""Opening the private warehouse: one writer at a time, in today's format."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path

import duckdb
import stamina
from filelock import FileLock, Timeout

from warehouse.errors import BusyError, NewerFormatError
from warehouse.format import record_format, stored_format
from warehouse.queries import CONFIG, Database
from warehouse.timeline import define_known_at
from warehouse.views import create_forecast_record, create_versions

DATABASE = "warehouse.duckdb"
LOCK = "writer.lock"


def migrations() -> list[str]:
    """The scripts that take an empty file to today's format. Format N is the first N of them."""
    scripts = sorted((files("warehouse") / "migrations").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts]


@contextmanager
def open_warehouse(state: Path, *, wait: float, scripts: Sequence[str] | None = None) -> Iterator[Database]:
    state.mkdir(mode=0o700, exist_ok=True)
    with _lock(state, wait), _connect_in_format(state, wait, scripts or migrations()) as connection:
        db = Database(connection)
        create_versions(db)
        define_known_at(db)
        create_forecast_record(db)
        yield db


def is_in_use(state: Path) -> bool:
    try:
        with _lock(state, 0):
            return False
    except BusyError:
        return True


@contextmanager
def _lock(state: Path, wait: float) -> Iterator[None]:
    try:
        held = FileLock(state / LOCK).acquire(timeout=wait)
    except Timeout:
        raise BusyError(f"database busy: another run has held {state} for {wait:g} s. Try later.") from None
    with held:
        yield


def _is_locked(error: BaseException) -> bool:
    return isinstance(error, duckdb.IOException) and "Could not set lock" in str(error)


def _connect(state: Path, wait: float) -> duckdb.DuckDBPyConnection:
    """Waits for a program that has opened the file without our lock, such as a SQL client."""
    logging.getLogger("stamina").setLevel(logging.ERROR)
    patient = stamina.retry(on=_is_locked, attempts=None, timeout=max(wait, 0.1), wait_max=1)
    try:
        return patient(duckdb.connect)(state / DATABASE, config=CONFIG)
    except duckdb.IOException as error:
        if not _is_locked(error):
            raise
        raise BusyError(
            f"database busy: another program has {state / DATABASE} open. Query the published file instead."
        ) from None


@contextmanager
def _connect_in_format(
    state: Path, wait: float, scripts: Sequence[str]
) -> Iterator[duckdb.DuckDBPyConnection]:
    with ExitStack() as stack:
        connection = stack.enter_context(_connect(state, wait))
        stored = stored_format(Database(connection))
        if stored > len(scripts):
            raise NewerFormatError(
                f"{state / DATABASE} has format {stored}, which only a newer Costcast can open. Upgrade it."
            )
        if 0 < stored < len(scripts):
            connection.close()  # a copy of an open file would lack what is in its log
            backup = state / "backups" / f"format-{stored}"
            shutil.copytree(state, backup, ignore=shutil.ignore_patterns("backups", LOCK), dirs_exist_ok=True)
            connection = stack.enter_context(_connect(state, wait))
        if stored < len(scripts):
            with (db := Database(connection)).transaction():
                for script in scripts[stored:]:
                    connection.execute(script)
                record_format(db, version=len(scripts))
        yield connection
