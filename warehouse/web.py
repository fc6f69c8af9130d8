"""What `costcast web` reads from a snapshot. The rows stay on the connection, to be fetched in batches."""

from warehouse.queries import Database, query


@query
def select_view(db: Database, *, view: str) -> None: ...


@query
def select_series(db: Database, *, view: str, names: list[str]) -> None: ...
