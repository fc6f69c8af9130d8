"""Sources, their feeds and their raw downloads."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pyarrow import Table


class SourceFreshness(TypedDict):
    source: str
    kind: str
    checked_at: datetime
    succeeded_at: datetime | None
    changed_at: datetime | None
    last_period: date | None
    series_count: int
    error: str | None


class Feed(NamedTuple):
    """One label of one source. The last four fields follow the settings."""

    feed_id: int
    source: str
    label: str
    frequency: str
    title: str | None
    unit: str | None
    tax_basis: str | None
    is_cumulative: bool
    code: str | None = None
    specification: str | None = None
    category: str | None = None
    material: str | None = None
    supplier: str | None = None
    series: str = ""
    role: str = "price"
    lag_days: int = 0
    priority: int = 0


@query
def source_memory(db: Database, *, source: str) -> str | None: ...


@query
def record_fetch(
    db: Database, *, source: str, kind: str, moment: datetime, error: str | None, memory: str | None
) -> None: ...


@query
def forget_read(db: Database, *, source: str) -> None: ...


@query
def drop_other_sources(db: Database, *, names: Sequence[str]) -> None: ...


@query
def source_freshness(db: Database) -> list[SourceFreshness]: ...


@query
def stored_feeds(db: Database) -> list[Feed]: ...


@query
def fed_series(db: Database) -> list[str]: ...


@query
def feed_sizes(db: Database) -> list[tuple[int, int]]: ...


@query
def replace_feeds(db: Database, *, given: "Table", moment: datetime) -> None: ...


@query
def record_downloads(db: Database, *, given: "Table", run_id: int, source: str) -> None: ...


@query
def quote_downloads(db: Database, *, since: int) -> list[tuple[str, str]]: ...


@query
def forget_downloads(db: Database, *, names: list[str]) -> None: ...


@query
def expire_downloads(db: Database, *, before: datetime) -> list[str]: ...


@query
def source_memories(db: Database) -> list[tuple[str, str | None]]: ...
