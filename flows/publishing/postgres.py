"""The public views as tables in PostgreSQL, changed in one transaction.

Rows are deleted and written again, and a table is never dropped or truncated. So readers do not wait, each
sees one whole run, and users' own views, grants and indexes stay.
"""

import io
from collections.abc import Iterable
from itertools import product
from typing import Any

import psycopg
import pyarrow.csv
from psycopg.sql import SQL, Composable, Identifier

from cfingest.databases import CONNECT_SECONDS, database_url, driver_message
from flows.publishing.target import PublishError, Target, check_owner
from flows.publishing.views import BATCH_ROWS, Selection, View
from warehouse.queries import statements

TYPES = {
    "boolean": "boolean",
    **dict.fromkeys(["tinyint", "smallint", "integer", "utinyint", "usmallint"], "integer"),
    **dict.fromkeys(["bigint", "uinteger"], "bigint"),
    **dict.fromkeys(["ubigint", "hugeint", "decimal"], "numeric"),
    "float": "real",
    "double": "double precision",
    "date": "date",
    "timestamp": "timestamp",
}
"""By DuckDB's type. Any other becomes text."""
KEYS = {
    "forecasts": ("series", "period"),
    "model_forecasts": ("series", "period", "model"),
    "forecast_history": ("series", "run_id", "period"),
    "forecast_paths": ("series", "period", "path"),
    "history": ("series", "period"),
    "series": ("series",),
    "accuracy": ("series", "model", "horizon", "kind"),
    "alerts": ("alert_id",),
    "runs": ("run_id",),
    "sources": ("source",),
    "publication": ("run_id",),
    "jobs": ("job",),
    "_prices": ("series", "month"),
    "_price_versions": ("series", "month", "precedence"),
}
"""Any other table gets an index on `series`, if it has that column."""


def write_postgres(target: Target, selection: Selection, project: str) -> None:
    url = database_url(target.url)
    if url.get_backend_name() != "postgresql":
        raise PublishError("`url` must start with postgresql://")
    options: dict[str, Any] = {
        "connect_timeout": CONNECT_SECONDS,
        "tcp_user_timeout": 120_000,  # milliseconds, so that a dead network cannot hold up the run
        "keepalives_idle": 30,
        "application_name": "costcast",
        **url.translate_connect_args(username="user", database="dbname"),
        **url.query,
        "client_encoding": "utf8",
    }
    try:
        with psycopg.connect(**options, prepare_threshold=None) as connection:  # commits at its end
            Schema(connection, target.schema_name, project).write(
                [*selection.public_views(), *selection.price_tables()]
            )
    except psycopg.Error as error:
        raise PublishError(driver_message(error, target.url)) from None


class Schema:
    def __init__(self, connection: psycopg.Connection[Any], name: str, project: str) -> None:
        self.connection, self.name, self.project = connection, name, project

    def write(self, views: list[View]) -> None:
        self._run("begin")
        made = self._open_register()
        for view in views:
            count, fingerprint = view.measure()
            if view.name not in made:
                self._create(view)
            elif made[view.name] != fingerprint or self._count(view.name) != count:
                self._describe(view)
                self._fill(view)
            else:
                continue
            self._register(view.name, fingerprint)
        for name in made.keys() - {view.name for view in views}:  # what another version published goes stale
            self._execute("DELETE FROM {table}", name)
            self._register(name, None)
        self._run("create_functions")
        for from_type, to_type in product([SQL("text"), SQL("timestamptz")], repeat=2):
            self._run("create_overloads", from_type=from_type, to_type=to_type)

    def _open_register(self) -> dict[str, str | None]:
        """The tables that are ours, with the fingerprints of their content."""
        ((has_schema, has_register, function),) = self._run("look")
        if not has_schema:  # IF NOT EXISTS would need the right to make one
            self._execute("CREATE SCHEMA {schema}")
        if not has_register:
            if function:
                raise _not_ours(f"a function {function}")
            self._run("create_register")
        made = {}
        for name, project, fingerprint in self._run("read_register"):
            check_owner(project, self.project)
            made[name] = fingerprint
        return made

    def _create(self, view: View) -> None:
        if self._run("columns", view.name).fetchall():
            raise _not_ours(f"a table or view {view.name}")
        self._execute("CREATE TABLE {table} ()", view.name)
        self._describe(view)
        self._copy(view, Identifier(self.name, view.name))  # an index is built far quicker than it is filled
        if view.name in KEYS:
            self._execute(
                "ALTER TABLE {table} ADD PRIMARY KEY ({key})", view.name, key=_names(KEYS[view.name])
            )
        elif "series" in view.rows.columns:
            self._execute("CREATE INDEX ON {table} (series)", view.name)

    def _describe(self, view: View) -> None:
        """Add the columns that the table lacks, at its end, which no view on it notices."""
        present = {name for (name,) in self._run("columns", view.name)}
        self._execute("COMMENT ON TABLE {table} IS {text}", view.name, text=view.comment)
        for name, kind in zip(view.rows.columns, view.rows.types, strict=True):
            column = Identifier(name)
            if name not in present:
                kind_name = SQL(TYPES.get(kind.id, "text"))
                self._execute(
                    "ALTER TABLE {table} ADD {column} {kind}", view.name, column=column, kind=kind_name
                )
            comment = view.column_comments.get(name)
            self._execute(
                "COMMENT ON COLUMN {table}.{column} IS {text}", view.name, column=column, text=comment
            )

    def _fill(self, view: View) -> None:
        ((is_referenced,),) = self._run("is_referenced", view.name)
        if not (is_referenced and view.name in KEYS):
            self._execute("DELETE FROM {table}", view.name)
            self._copy(view, Identifier(self.name, view.name))
            return
        # A user's foreign key would refuse the deletion, or pass it on to their own rows.
        columns = _names(view.rows.columns)
        new_values = SQL(", ").join(Identifier("excluded", name) for name in view.rows.columns)
        self._run("stage", view.name, columns=columns)
        self._copy(view, Identifier("costcast_stage"))
        self._run("merge", view.name, columns=columns, key=_names(KEYS[view.name]), new_values=new_values)

    def _copy(self, view: View, table: Identifier) -> None:
        cells = [
            # PostgreSQL's text cannot hold the character 0.
            f'"{name}"' if kind.id in TYPES else f"""replace("{name}"::VARCHAR, chr(0), '')"""
            for name, kind in zip(view.rows.columns, view.rows.types, strict=True)
        ]
        statement = SQL("COPY {} ({}) FROM STDIN (FORMAT csv)").format(table, _names(view.rows.columns))
        with self.connection.cursor().copy(statement) as copy:
            for batch in view.rows.select(", ".join(cells)).to_arrow_reader(BATCH_ROWS):
                content = io.BytesIO()
                pyarrow.csv.write_csv(batch, content, pyarrow.csv.WriteOptions(include_header=False))
                copy.write(content.getvalue())

    def _count(self, name: str) -> int:
        ((count,),) = self._execute("SELECT count(*) FROM {table}", name)
        return count

    def _register(self, name: str, fingerprint: str | None) -> None:
        self._run("register", name, name=name, project=self.project, fingerprint=fingerprint)

    def _run(self, query: str, table: str = "", /, **parts: Any) -> psycopg.Cursor[Any]:
        return self._execute(statements("postgres", "flows.publishing")[query], table, **parts)

    def _execute(self, text: str, table: str = "", /, **parts: Any) -> psycopg.Cursor[Any]:
        """A part is quoted as a value, unless it is an `Identifier` or `SQL`."""
        parts |= {"schema": Identifier(self.name), "schema_name": self.name}
        if table:
            name = Identifier(self.name, table)
            parts |= {"table": name, "table_name": name.as_string(self.connection)}
        return self.connection.execute(SQL(text).format(**parts))


def _names(columns: Iterable[str]) -> Composable:
    return SQL(", ").join(map(Identifier, columns))


def _not_ours(thing: str) -> PublishError:
    return PublishError(f"it has {thing} that Costcast did not make. Rename that, or choose another `schema`")
