"""Turning a typed function into the query of the same name in the .sql file beside its module."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib.resources import files
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, cast, get_args, get_origin, is_typeddict

import duckdb

CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "python_enable_replacements": False}

Declared = TypeVar("Declared", bound=Callable[..., Any])


class Database:
    """A connection to the warehouse or to a snapshot: the first argument of every query."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection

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


def query(declared: Declared) -> Declared:
    """Runs the statements after `-- name: FUNCTION`, and returns the result of the last.

    A keyword argument is a `$parameter` or, if it is a frame, a table of that name. The declared return type
    says how the result is read: as a `"DataFrame"` or a `"Table"`, as a `list` of rows, or else as the first
    row, if there is one. A row is a `TypedDict`, a `NamedTuple`, a tuple or a single value.
    """

    @wraps(declared)
    def run(db: Database, **arguments: Any) -> Any:
        tables = [name for name, value in arguments.items() if hasattr(value, "columns")]
        for name in tables:
            db.connection.register(name, arguments[name])
        result = _execute(db.connection, text_of(declared), arguments, declared.__annotations__["return"])
        for name in tables:
            db.connection.unregister(name)
        return result

    return cast(Declared, run)


def text_of(declared: Callable[..., Any]) -> str:
    return statements(declared.__module__.removeprefix("warehouse."))[declared.__name__]


@cache
def statements(topic: str, package: str = "warehouse") -> Mapping[str, str]:
    """The named parts of `TOPIC.sql`."""
    content = (files(package) / f"{topic}.sql").read_text(encoding="utf-8")
    _, *parts = re.split(r"^-- name: (\w+)$", content, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def literal(path: Path) -> str:
    """A path as SQL text, for ATTACH, which takes no parameters."""
    return str(duckdb.ConstantExpression(str(path)))


def _execute(
    connection: duckdb.DuckDBPyConnection, text: str, arguments: Mapping[str, Any], declared: Any
) -> Any:
    for statement in connection.extract_statements(text):
        parameters = {name: arguments[name] for name in statement.named_parameters}
        if declared == "Table":  # one statement, whose result this way is not copied
            return connection.sql(statement, params=parameters).to_arrow_table()
        result = connection.execute(statement, parameters)
    if declared is None:
        return None
    if declared == "DataFrame":
        return result.df()
    is_list = get_origin(declared) is list
    row_type = get_args(declared)[0] if is_list or NoneType in get_args(declared) else declared
    columns, rows = [column[0] for column in result.description], cast(list[Any], result.fetchall())
    if is_typeddict(row_type) or get_origin(row_type) is dict:
        rows = [dict(zip(columns, row, strict=True)) for row in rows]
    elif hasattr(row_type, "_fields"):
        if list(row_type._fields) != columns:
            raise TypeError(f"{row_type.__name__} does not have the query's columns, {columns}")
        rows = list(map(row_type._make, rows))
    elif get_origin(row_type) is not tuple:
        rows = [value for (value,) in rows]
    return rows if is_list else next(iter(rows), None)
