"""Views over the stored tables, made anew for each connection."""

from warehouse.queries import Database, query


@query
def create_versions(db: Database) -> None: ...


@query
def create_forecast_record(db: Database) -> None: ...
