"""Storing observations, holding them back and withdrawing them."""

from datetime import date, datetime
from typing import TYPE_CHECKING, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow import Table


class VanishedRow(TypedDict):
    series: str
    source: str
    frequency: str
    period: date


class HeldValue(VanishedRow):
    feed_id: int
    value: float
    is_provisional: bool
    kind: str
    reason: str
    unit: str | None
    tax_basis: str | None


class StoredLoad(TypedDict):
    load_id: int
    run_id: int
    source: str
    loaded_at: datetime
    row_count: int


@query
def stored_values(db: Database, *, source: str) -> "DataFrame": ...


@query
def retracted_values(db: Database, *, source: str) -> list[tuple[int, date, float]]: ...


@query
def append_observations(
    db: Database, *, given: "Table", run_id: int, source: str, moment: datetime
) -> None: ...


@query
def record_rebase(db: Database, *, feed_id: int, run_id: int, factor: float) -> None: ...


@query
def waiting_periods(db: Database, *, source: str) -> list[tuple[int, date]]: ...


@query
def settle_periods(db: Database, *, given: "Table") -> None: ...


@query
def hold_values(db: Database, *, given: "Table") -> None: ...


@query
def record_vanished(db: Database, *, given: "Table") -> None: ...


@query
def held_values(db: Database) -> list[HeldValue]: ...


@query
def vanished_rows(db: Database) -> list[VanishedRow]: ...


@query
def retract_stored(
    db: Database,
    *,
    series: str | None,
    first: date | None,
    last: date | None,
    load_id: int | None,
    only_vanished: bool,
    reason: str,
    run_id: int,
    moment: datetime,
) -> int: ...


@query
def retract_held(
    db: Database, *, series: str | None, first: date | None, last: date | None, reason: str
) -> int: ...


@query
def stored_loads(db: Database) -> list[StoredLoad]: ...
