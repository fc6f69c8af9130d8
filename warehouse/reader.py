"""The snapshot's macros, as the Python reader calls them."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, NamedTuple

from warehouse.queries import Database, query

if TYPE_CHECKING:
    from pandas import DataFrame


class Escalation(NamedTuple):
    factor: float
    is_forecast: bool  # either price is a median forecast
    from_price: float
    from_status: str  # final, provisional, imputed or forecast
    to_price: float
    to_status: str


@query
def alerts_about(db: Database, *, names: Sequence[str]) -> "DataFrame": ...


@query
def history_as_of(db: Database, *, day: date | str) -> "DataFrame": ...


@query
def escalation(
    db: Database, *, series: str, from_period: date | str, to_period: date | str
) -> Escalation: ...


@query
def escalation_as_of(
    db: Database, *, series: str, from_period: date | str, to_period: date | str, as_of: date | str
) -> Escalation: ...
