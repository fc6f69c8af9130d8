"""Every version of every value, in memory, so that a long backtest need not hold the writer's lock."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING

import duckdb

from warehouse.queries import CONFIG, Database, query, statements

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow import Table


def define_known_at(db: Database, *, in_snapshot: bool = False) -> None:
    """A snapshot keeps the macro, in its schema `data`. Elsewhere it lasts as long as the connection."""
    text = statements("timeline")["define_known_at"]
    if in_snapshot:
        text = text.replace("known_at", "data.known_at").replace("FROM versions", "FROM data.versions")
    db.connection.execute(text if in_snapshot else text.replace("CREATE MACRO", "CREATE TEMP MACRO"))


@query
def versions_for_models(db: Database) -> "Table": ...


@query
def quote_versions(db: Database) -> "Table": ...


@query
def copy_versions(db: Database, *, given: "Table") -> None: ...


@query
def values_at(db: Database, *, moment: datetime) -> "DataFrame": ...


@query
def first_available(db: Database, *, period: date, names: Sequence[str]) -> datetime | None: ...


class Timeline:
    def __init__(self, db: Database) -> None:
        self._copy = Database(duckdb.connect(config=CONFIG))
        copy_versions(self._copy, given=versions_for_models(db))
        define_known_at(self._copy)

    def at(self, moment: datetime) -> "DataFrame":
        """series, period, value and available_at as they stood at a moment, sorted, with gaps left open."""
        return values_at(self._copy, moment=moment)

    def first_available(self, period: date, names: Sequence[str]) -> datetime | None:
        return first_available(self._copy, period=period, names=names)
