"""The snapshot's public views as a target gets them: whole, or cut down to some series."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import duckdb
from duckdb import CaseExpression, ColumnExpression, ConstantExpression, Expression

from flows.project.checkpoint import digest
from flows.project.names import find_series
from flows.publishing.target import PublishError
from warehouse.export import monthly_prices, price_versions, public_columns, series_titles
from warehouse.queries import Database

BATCH_ROWS = 100_000
WITHHELD = "(withheld: it names a series that is not published here)"
# With a `series` filter, a view that is not about series keeps only these columns, and any other is empty.
SHARED_COLUMNS = {
    "publication": {"run_id", "published_at", "as_of", "version"},
    "runs": {"run_id", "command", "started_at", "acted_at", "finished_at", "status", "version"},
}
ABOUT_OTHER_SERIES = {"model_details"}  # a model's account of one series holds its inputs' prices
# These describe the row's own series, even where another one happens to be called "steel" or "final".
OWN_TEXT = {"series", "title", "specification", "category", "unit", "source", "role", "frequency"}
FIXED_WORDS = {"status", "kind", "model", "severity", "tax_basis", "alert_id"}


@dataclass(frozen=True)
class View:
    name: str
    rows: duckdb.DuckDBPyRelation
    comment: str | None
    column_comments: dict[str, str | None]

    def measure(self) -> tuple[int, str]:
        """The number of rows, and a hash that changes with any row, column or comment."""
        ((count, total),) = self.rows.set_alias("record").aggregate("count(*), sum(hash(record))").fetchall()
        return count, digest(total, self.rows.columns, self.rows.types, self.comment, self.column_comments)


class Selection:
    """The series that match some patterns, or all. Nothing of the others is passed on, not even a name."""

    def __init__(self, snapshot: duckdb.DuckDBPyConnection, patterns: Sequence[str] | None) -> None:
        self.snapshot = snapshot
        self.titles = dict(series_titles(Database(snapshot)))
        self.chosen = None if patterns is None else find_series(patterns, self.titles, PublishError)

    def public_views(self) -> list[View]:
        views: dict[str, View] = {}
        for name, comment, column, column_comment in public_columns(Database(self.snapshot)):
            if name not in views:
                views[name] = View(name, self._narrow(name, self.snapshot.view(name)), comment, {})
            views[name].column_comments[column] = column_comment
        return list(views.values())

    def price_tables(self) -> list[View]:
        """What the functions `price_at` and `escalation` read."""
        db, comment = Database(self.snapshot), "Private to Costcast's functions. It may change."
        tables = {"_prices": monthly_prices(db), "_price_versions": price_versions(db)}
        return [View(name, self._narrow(name, rows), comment, {}) for name, rows in tables.items()]

    def _narrow(self, name: str, rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
        if self.chosen is None:
            return rows
        if name in SHARED_COLUMNS:
            types = zip(rows.columns, rows.types, strict=True)
            blanks = {key: ConstantExpression(None).cast(kind) for key, kind in types}
            return _replace(rows, {key: blanks[key] for key in blanks.keys() - SHARED_COLUMNS[name]})
        if "series" not in rows.columns or "job" in rows.columns or name in ABOUT_OTHER_SERIES:
            return rows.limit(0)
        rows = rows.filter(ColumnExpression("series").isin(*map(ConstantExpression, self.chosen)))
        prose = set(rows.columns) - OWN_TEXT - FIXED_WORDS
        return replace_texts(rows, prose, self._names_another, lambda column: ConstantExpression(WITHHELD))

    def _names_another(self, text: str) -> bool:
        """The longest name counts where two overlap, so that "rebar 20 mm" is no mention of "rebar"."""
        own, every_name = self._names
        return any(found.lower() not in own for found in every_name.findall(text))

    @cached_property
    def _names(self) -> tuple[set[str], re.Pattern[str]]:
        own = {text.lower() for name in self.chosen or () for text in (name, self.titles[name])}
        names = "|".join(map(re.escape, sorted({*self.titles, *self.titles.values()}, key=len, reverse=True)))
        return own, re.compile(rf"(?<![a-z0-9])(?:{names})(?![a-z0-9])", re.IGNORECASE)


def replace_texts(
    rows: duckdb.DuckDBPyRelation,
    columns: Collection[str],
    is_affected: Callable[[str], bool],
    replacement: Callable[[str], Expression],
) -> duckdb.DuckDBPyRelation:
    """Each distinct text is tested once, since a few names fill millions of rows."""
    replaced = {}
    for name, kind in zip(rows.columns, rows.types, strict=True):
        if name in columns and kind.id == "varchar":
            column = ColumnExpression(name)
            texts = rows.select(column).distinct().fetchall()
            if affected := [ConstantExpression(text) for (text,) in texts if text and is_affected(text)]:
                replaced[name] = CaseExpression(column.isin(*affected), replacement(name)).otherwise(column)
    return _replace(rows, replaced)


def _replace(rows: duckdb.DuckDBPyRelation, columns: dict[str, Expression]) -> duckdb.DuckDBPyRelation:
    return rows.select(*(columns.get(name, ColumnExpression(name)).alias(name) for name in rows.columns))
