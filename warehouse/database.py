"""Opening the private warehouse: one writer at a time, whole, and in today's format."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.resources import files
from pathlib import Path

import duckdb
import stamina
from filelock import FileLock, Timeout

from warehouse.cache import CACHE
from warehouse.errors import BusyError, DamagedError, NewerFormatError
from warehouse.format import bytes_in_use, record_format, stored_format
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
def open_warehouse(
    state: Path, *, wait: float, is_expected: bool = False, scripts: Sequence[str] | None = None
) -> Iterator[Database]:
    """A warehouse that `is_expected` has been used before, so a missing one is lost and not new."""
    state.mkdir(mode=0o700, exist_ok=True)
    with _lock(state, wait):
        _is_there(state, is_expected)
        with _connect_in_format(state, wait, scripts or migrations()) as db:
            create_versions(db)
            define_known_at(db)
            create_forecast_record(db)
            yield db


@contextmanager
def check_warehouse(state: Path, *, is_expected: bool) -> Iterator[None]:
    """Raises what opening it would, and changes nothing. No run can start inside the block."""
    with ExitStack() as stack:
        if state.is_dir():
            stack.enter_context(_lock(state, 0))
        if _is_there(state, is_expected):
            _connect(state, 0, read_only=True).close()
        yield


@contextmanager
def _lock(state: Path, wait: float) -> Iterator[None]:
    try:
        held = FileLock(state / LOCK).acquire(timeout=wait)
    except Timeout:
        raise BusyError(f"database busy: another run has held {state} for {wait:g} s. Try later.") from None
    with held:
        yield


def _is_there(state: Path, is_expected: bool) -> bool:
    is_there = (state / DATABASE).exists()
    if is_expected and not is_there:
        raise DamagedError(state / DATABASE, "is missing, though the project has published forecasts")
    return is_there


def _connect(state: Path, wait: float, *, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    path = state / DATABASE
    if not path.exists():
        return duckdb.connect(path, config=CONFIG)
    _wait_for_clients(path, wait)
    try:
        connection = duckdb.connect(path, read_only=read_only, config=CONFIG)
    except duckdb.Error as error:
        raise DamagedError(path, f"cannot be opened ({error})") from None
    if bytes_in_use(Database(connection)) > path.stat().st_size:
        connection.close()
        raise DamagedError(path, "has been cut short")
    return connection


def _wait_for_clients(path: Path, wait: float) -> None:
    """A program that has opened the file without our lock, such as a SQL client, holds DuckDB's own."""
    import fcntl  # Windows lacks it, and can still read a snapshot

    logging.getLogger("stamina").setLevel(logging.ERROR)
    patient = stamina.retry(on=BlockingIOError, attempts=None, timeout=max(wait, 0.1), wait_max=1)
    try:
        with path.open("rb+") as file:
            patient(fcntl.lockf)(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise BusyError(
            f"database busy: another program has {path} open. Query the published file instead."
        ) from None


@contextmanager
def _connect_in_format(state: Path, wait: float, scripts: Sequence[str]) -> Iterator[Database]:
    with ExitStack() as stack:
        db = Database(stack.enter_context(_connect(state, wait)))
        stored = stored_format(db)
        if stored > len(scripts):
            raise NewerFormatError(
                f"{state / DATABASE} has format {stored}, which only a newer Costcast can open. Upgrade it."
            )
        if 0 < stored < len(scripts):
            db.connection.close()  # a copy of an open file would lack what is in its log
            backup = state / "backups" / f"format-{stored}"
            shutil.copytree(
                state, backup, ignore=shutil.ignore_patterns("backups", LOCK, f"{CACHE}*"), dirs_exist_ok=True
            )
            db = Database(stack.enter_context(_connect(state, wait)))
        if stored < len(scripts):
            with db.transaction():
                for script in scripts[stored:]:
                    db.connection.execute(script)
                record_format(db, version=len(scripts))
        yield db
