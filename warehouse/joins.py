"""Series that several feeds write, through `aliases` or sources with a `priority`."""

from typing import TYPE_CHECKING, TypedDict

from warehouse.observations import ReadValue
from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pyarrow import Table


class JoinedFeed(TypedDict):
    series: str
    feed_id: int
    first_id: int  # the feed that sets the series' unit
    source: str
    label: str
    role: str
    unit: str | None
    tax_basis: str | None
    low: float  # the bulk of its values lies between these two
    high: float
    told_factor: float | None  # the first feed's prices times this are on this feed's terms


@query
def joined_feeds(db: Database) -> list[JoinedFeed]: ...


@query
def replace_joins(db: Database, *, given: "Table") -> None: ...


@query
def record_join_factor(db: Database, *, series: str, factor: float, run_id: int) -> list[ReadValue]: ...
