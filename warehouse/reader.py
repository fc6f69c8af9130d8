"""The snapshot's macros, as the Python reader calls them."""

from datetime import date
from typing import TYPE_CHECKING

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pandas import DataFrame


@query
def history_as_of(db: Database, *, day: date | str) -> "DataFrame": ...


@query
def escalation(db: Database, *, series: str, from_period: date | str, to_period: date | str) -> float: ...
