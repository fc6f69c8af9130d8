"""For deciding whether a day's quotes call for publishing anything again."""

from collections.abc import Sequence

from warehouse.queries import Database, query


@query
def standing_quantiles(db: Database) -> list[tuple[str, str, list[list[float]]]]: ...


@query
def replace_bases(db: Database, *, names: Sequence[str], bases: Sequence[str]) -> None: ...


@query
def monthly_state(db: Database) -> tuple[int | None, ...]: ...
