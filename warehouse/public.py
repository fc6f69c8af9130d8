"""The views, comments and macros that people see in the snapshot."""

from warehouse.queries import Database, query


@query
def create_public_views(db: Database) -> None: ...
