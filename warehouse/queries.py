"""Running the named queries of sql/*.sql. `runs.start` is the one after `-- name: start` in runs.sql."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

if TYPE_CHECKING:
    import pandas as pd

CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "python_enable_replacements": False}


@cache
def text(name: str) -> str:
    file, query = name.split(".")
    content = (files("warehouse") / "sql" / f"{file}.sql").read_text(encoding="utf-8")
    _, *parts = re.split(r"^-- name: (\w+)$", content, flags=re.MULTILINE)
    return parts[parts.index(query) + 1]


def literal(path: Path) -> str:
    """A path as SQL text, for ATTACH, which takes no parameters."""
    return str(duckdb.ConstantExpression(str(path)))


class Queries:
    """A connection. A keyword argument is a `$parameter` or, if it is a data frame, a table of that name."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

    def run(self, name: str, /, **given: Any) -> list[tuple[Any, ...]]:
        """Run every statement of a query, and return the rows of the last."""
        with self._executed(name, given) as result:
            return result.fetchall()

    def value(self, name: str, /, **given: Any) -> Any:
        rows = self.run(name, **given)
        return rows[0][0] if rows else None

    def records(self, name: str, /, **given: Any) -> list[dict[str, Any]]:
        with self._executed(name, given) as result:
            columns = [column[0] for column in result.description]
            return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]

    def frame(self, name: str, /, **given: Any) -> "pd.DataFrame":
        with self._executed(name, given) as result:
            return result.df()

    def arrow(self, name: str, /, **given: Any) -> Any:
        return self.connection.sql(text(name), params=given).to_arrow_table()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            with suppress(duckdb.Error):  # a full disk has closed the database: the first error matters
                self.connection.rollback()
            raise
        self.connection.commit()

    @contextmanager
    def _executed(self, name: str, given: dict[str, Any]) -> Iterator[duckdb.DuckDBPyConnection]:
        tables = [key for key, value in given.items() if hasattr(value, "columns")]
        for key in tables:
            self.connection.register(key, given[key])
        for statement in self.connection.extract_statements(text(name)):
            self.connection.execute(statement, {key: given[key] for key in statement.named_parameters})
        yield self.connection
        for key in tables:
            self.connection.unregister(key)
