"""Monthly averages, spliced values and filled gaps, and the catalog of series."""

from datetime import date, datetime
from typing import TYPE_CHECKING, Literal, TypedDict

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow import Table


class CatalogEntry(TypedDict):
    series: str
    title: str | None
    role: str
    unit: str | None
    tax_basis: str | None
    step: int
    cumulative: Literal["flow", "stock", "auto"] | None
    source: str
    feed_id: int
    lag_days: int
    first_period: date
    last_period: date
    missing_count: int
    material: str | None  # of a supplier's series


class Outlier(TypedDict):
    series: str
    period: date
    value: float
    kind: str
    remark: str


@query
def monthly_averages(db: Database, *, moment: datetime, tied: list[str]) -> "Table": ...


@query
def replace_derived(
    db: Database, *, given: "Table | DataFrame", kind: str, run_id: int, moment: datetime
) -> None: ...


@query
def ever_filled(db: Database) -> list[tuple[str, int]]: ...


@query
def add_earlier_fills(db: Database, *, given: "DataFrame", run_id: int) -> None: ...


@query
def has_partial_month(db: Database) -> bool: ...


@query
def own_values(db: Database, *, series: str) -> "DataFrame": ...


@query
def record_link(
    db: Database, *, series: str, successor: str, period: date, factor: float, run_id: int
) -> None: ...


@query
def series_spans(db: Database) -> "DataFrame": ...


@query
def replace_catalog(db: Database, *, given: "DataFrame") -> None: ...


@query
def read_catalog(db: Database) -> list[CatalogEntry]: ...


@query
def series_with_gaps(db: Database) -> "DataFrame": ...


@query
def splice_links(db: Database) -> list[tuple[str, str]]: ...


@query
def known_values(db: Database) -> "DataFrame": ...


@query
def stored_outliers(db: Database) -> list[Outlier]: ...


@query
def replace_outliers(db: Database, *, given: "Table") -> None: ...
