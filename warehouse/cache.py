"""Members' past forecasts, so that none is computed twice. The file can be deleted at any time.

It is SQLite rather than the warehouse: it takes many small reads, and a backtest uses it without the lock.
"""

import sqlite3
import time
from collections.abc import Iterator, MutableMapping
from contextlib import closing, contextmanager
from pathlib import Path

from warehouse.errors import WarehouseError
from warehouse.queries import statements

CACHE = "cache.sqlite"
KEPT_DAYS = 100  # since its last use; a monthly retrain uses all that it still needs


class Cache(MutableMapping[str, bytes]):
    def __init__(self, connection: sqlite3.Connection, version: str) -> None:
        self._connection = connection
        self._fixed = {"version": version, "today": int(time.time() // 86_400)}
        connection.executescript(statements("cache")["create"])
        self._run("expire", days=KEPT_DAYS)

    def _run(self, query: str, **given: object) -> sqlite3.Cursor:
        return self._connection.execute(statements("cache")[query], {**self._fixed, **given})

    def __getitem__(self, key: str) -> bytes:
        row = self._run("get", key=key).fetchone()
        if row is None:
            raise KeyError(key)
        self._run("touch", key=key)
        return row[0]

    def __setitem__(self, key: str, value: bytes) -> None:
        self._run("put", key=key, value=value)

    def __delitem__(self, key: str) -> None:
        self._run("delete", key=key)

    def __iter__(self) -> Iterator[str]:
        return (key for (key,) in self._run("keys").fetchall())

    def __len__(self) -> int:
        return len(self._run("keys").fetchall())

    def __bool__(self) -> bool:
        return True


@contextmanager
def open_cache(state: Path, version: str) -> Iterator[Cache]:
    path = state / CACHE
    try:
        with closing(
            sqlite3.connect(path, isolation_level=None, timeout=60, check_same_thread=False)
        ) as connection:
            yield Cache(connection, version)
    except sqlite3.Error as error:
        raise WarehouseError(f"{path}: {error}. Check the disk's free space, or delete this file.") from None
