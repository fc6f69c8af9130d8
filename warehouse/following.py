"""Materials and their suppliers, prices that follow an index, and families."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pandas import DataFrame
    from pyarrow import Table


class Description(NamedTuple):
    series: str
    code: str | None
    specification: str | None
    category: str | None
    supplier: str | None


class Relation(NamedTuple):
    series: str
    follows: str | None
    is_automatic: bool
    family: str | None
    leader: str | None


class SupplierRow(NamedTuple):
    series: str  # the material
    supplier: str
    offset_pct: float
    period_count: int
    last_period: date
    last_price: float


class TieFigure(NamedTuple):
    series: str
    term: str
    value: float


@query
def descriptions(db: Database) -> list[Description]: ...


@query
def add_materials(
    db: Database, *, units: list[str], currencies: list[str], quantities: list[str]
) -> None: ...


@query
def describe_series(db: Database, *, series: str, title: str | None, unit: str | None) -> None: ...


@query
def release_times(db: Database, *, names: Sequence[str]) -> "DataFrame": ...


@query
def add_earlier_carries(db: Database, *, given: "DataFrame", run_id: int) -> None: ...


@query
def clear_relations(db: Database) -> None: ...


@query
def add_relations(db: Database, *, given: "Table") -> None: ...


@query
def family_names(db: Database) -> list[tuple[str, str]]: ...


@query
def tied_series(db: Database) -> list[str]: ...


@query
def copy_suppliers(db: Database) -> None: ...


@query
def create_supplier_view(db: Database) -> None: ...


@query
def published_relations(db: Database, *, only: str | None) -> list[Relation]: ...


@query
def published_suppliers(db: Database, *, only: str | None) -> list[SupplierRow]: ...


@query
def tie_figures(db: Database, *, only: str | None) -> list[TieFigure]: ...
