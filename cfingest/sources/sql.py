"""The result of a query on any database that SQLAlchemy knows, read as a table."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from cfingest.batch import Batch, Context, SourceError
from cfingest.databases import CONNECT_SECONDS, POSTGRES_DRIVER, database_url, driver_message
from cfingest.http.failures import UnavailableError
from cfingest.sources.base import Source
from cfingest.tables.settings import TableSettings

if TYPE_CHECKING:
    from sqlalchemy import Connection

MAX_CELLS = 20_000_000  # rows times columns
# What makes a transaction read-only, by dialect. On any other it is rolled back, as all of them are.
READ_ONLY = {
    "postgresql": ["SET TRANSACTION READ ONLY", "SET LOCAL statement_timeout = {milliseconds}"],
    "mysql": ["START TRANSACTION READ ONLY"],
    "mariadb": ["START TRANSACTION READ ONLY"],
    "oracle": ["SET TRANSACTION READ ONLY"],
    "sqlite": ["PRAGMA query_only = ON"],
}


class SqlSource(Source, TableSettings):
    kind: Literal["sql"] = "sql"
    url: str = Field(min_length=1, repr=False)
    query: str = Field(min_length=1)
    timeout: float = Field(600, gt=0, le=86_400)  # seconds that PostgreSQL may take over a statement

    def fetch(self, context: Context) -> Batch | None:
        from sqlalchemy.exc import SQLAlchemyError

        from cfingest.formats.parquet import write_parquet
        from cfingest.tables.reader import read_tables

        try:
            with self._connect(context.root) as connection:
                content = write_parquet(*self._ask(connection))
        except SQLAlchemyError as error:
            kind = UnavailableError if getattr(error, "connection_invalidated", False) else SourceError
            raise kind(f"the query failed: {self._cause(error)}") from None
        content_hash = hashlib.sha256(content).hexdigest()
        if content_hash == context.memory.get("hash"):
            return None
        context.keep(content, "the query's result")
        batch = read_tables({"the query's result": content}, self)
        if not batch.failures:  # else they are reported again at the next run
            context.memory["hash"] = content_hash
        return batch

    def _connect(self, root: Path) -> "Connection":
        from sqlalchemy import NullPool, create_engine
        from sqlalchemy.exc import DBAPIError, NoSuchModuleError

        url = database_url(self.url)
        dialect = url.get_backend_name()
        if dialect == "postgresql" and url.get_driver_name().startswith("psycopg"):
            url = url.set(query={"connect_timeout": str(CONNECT_SECONDS), **url.query})
        if dialect == "sqlite" and "uri" not in url.query:
            path = root / (url.database or "")
            if not path.is_file():  # connecting would make an empty one
                raise SourceError(f"there is no SQLite file {path}; check `url`")
            url = url.set(database=str(path))
        try:
            return create_engine(url, poolclass=NullPool).connect()
        except (ImportError, NoSuchModuleError) as error:
            remedy = POSTGRES_DRIVER if dialect == "postgresql" else "install it beside Costcast"
            raise SourceError(f"the driver for {url.drivername} is missing ({error}); {remedy}") from None
        except DBAPIError as error:
            raise UnavailableError(f"the database cannot be reached: {self._cause(error)}") from None

    def _ask(self, connection: "Connection") -> tuple[list[str], Sequence[Sequence[Any]]]:
        for statement in READ_ONLY.get(connection.dialect.name, ()):
            connection.exec_driver_sql(statement.format(milliseconds=max(1, round(1000 * self.timeout))))
        # A server-side cursor takes one statement, so the query cannot end the transaction and go on.
        options = {"stream_results": True, "no_parameters": True}
        with connection.exec_driver_sql(self.query, execution_options=options) as result:
            columns = list(result.keys())
            most_rows = MAX_CELLS // max(1, len(columns))
            rows = result.fetchmany(most_rows + 1)
        if not rows:
            raise SourceError("the query gave no rows; check `query`")
        if len(rows) > most_rows:
            raise SourceError(f"the query gives more than {MAX_CELLS:,} cells; select fewer columns or rows")
        if len(set(columns)) < len(columns):
            raise SourceError(f"two columns are named {max(columns, key=columns.count)}; rename one with AS")
        return columns, rows

    def _cause(self, error: Exception) -> str:
        return driver_message(getattr(error, "orig", None) or error, self.url)
