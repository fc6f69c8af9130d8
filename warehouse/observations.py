"""Storing observations, holding them back and withdrawing them."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, Literal, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow import Table


Scope = Literal["value", "series", "load"]
"""A held row that has one stays out until its source changes that value, its series, or anything at all."""


class VanishedRow(TypedDict):
    series: str
    source: str
    frequency: str
    period: date


class ReadValue(VanishedRow):
    value: float


class HeldValue(ReadValue):
    feed_id: int
    is_provisional: bool
    kind: str
    reason: str
    unit: str | None
    tax_basis: str | None
    scope: Scope | None
    quantity: float | None
    factor: float | None


class StoredLoad(TypedDict):
    load_id: int
    run_id: int
    source: str
    loaded_at: datetime
    row_count: int


@query
def stored_versions(db: Database, *, source: str) -> "DataFrame": ...


@query
def earlier_versions(db: Database, *, source: str) -> list[tuple[int, date, float]]: ...


@query
def unit_conversions(db: Database, *, source: str) -> list[tuple[int, str | None, str | None, float]]: ...


@query
def append_observations(
    db: Database, *, given: "Table", run_id: int, source: str, moment: datetime
) -> None: ...


@query
def retire_quotes(db: Database, *, feed_ids: Sequence[int], run_id: int, moment: datetime) -> None: ...


@query
def record_rebases(db: Database, *, given: "Table", run_id: int) -> None: ...


@query
def record_conversions(db: Database, *, given: "Table", run_id: int) -> None: ...


@query
def record_correction(db: Database, *, source: str) -> None: ...


@query
def held_of_source(db: Database, *, source: str) -> "DataFrame": ...


@query
def vanished_of_source(db: Database, *, source: str) -> list[tuple[int, list[date]]]: ...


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
def retract_values(
    db: Database,
    *,
    series: str | None,
    first: date | None,
    last: date | None,
    load_id: int | None,
    only_vanished: bool,
    scope: Scope,
    reason: str,
    run_id: int,
    moment: datetime,
) -> int: ...


@query
def retract_held(
    db: Database, *, series: str | None, first: date | None, last: date | None, scope: Scope, reason: str
) -> int: ...


@query
def backdate_corrections(db: Database, *, moment: datetime) -> None: ...


@query
def stored_loads(db: Database) -> list[StoredLoad]: ...
