"""The standing forecasts with their bases, for deciding which to publish again."""

from collections.abc import Sequence

from warehouse.queries import Database, query


@query
def standing_quantiles(db: Database) -> list[tuple[str, str, list[list[float]]]]: ...


@query
def replace_bases(db: Database, *, names: Sequence[str], bases: Sequence[str]) -> None: ...
