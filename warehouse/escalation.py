"""The snapshot's `price_at`, `escalation` and `escalation_details`."""

from warehouse.queries import Database, query


@query
def create_escalation(db: Database) -> None: ...
