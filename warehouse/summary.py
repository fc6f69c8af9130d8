"""The table that ends a run, read from the snapshot."""

from datetime import date
from typing import NamedTuple

from warehouse.queries import Database, query


class SummaryRow(NamedTuple):
    series: str
    period_months: int
    last_period: date
    last_value: float | None
    origin: date | None  # None without a forecast, and then so are the next five
    last_price: float  # at the origin, from which the change is counted
    period: date
    forecast: float
    p10: float
    p90: float
    note: str | None


@query
def summary_rows(db: Database) -> list[SummaryRow]: ...
