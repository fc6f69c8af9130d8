"""The stored format's version."""

from warehouse.queries import Database, query


@query
def stored_format(db: Database) -> int: ...


@query
def record_format(db: Database, *, version: int) -> None: ...


@query
def bytes_in_use(db: Database) -> int: ...
