"""What a `[[publish]]` target needs from the snapshot, beside the public views themselves."""

from typing import NamedTuple

from duckdb import DuckDBPyRelation

from warehouse.queries import Database, query, text_of


class PublicColumn(NamedTuple):
    view: str
    view_comment: str | None
    name: str
    comment: str | None


@query
def public_columns(db: Database) -> list[PublicColumn]: ...


@query
def series_titles(db: Database) -> list[tuple[str, str]]: ...


def monthly_prices(db: Database) -> DuckDBPyRelation:
    return db.connection.sql(text_of(monthly_prices))


def price_versions(db: Database) -> DuckDBPyRelation:
    return db.connection.sql(text_of(price_versions))
