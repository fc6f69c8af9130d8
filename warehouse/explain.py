"""What explanations read from a snapshot, beside the report's queries. `only` is a series, or None."""

from datetime import date, datetime
from typing import NamedTuple

from warehouse.queries import Database, query


class ReasonRow(NamedTuple):
    series: str
    reason: str
    amount: float


class MemberRow(NamedTuple):
    series: str
    model: str
    weight: float
    forecast: float
    description: str


class PreviousForecast(NamedTuple):
    series: str
    published_at: datetime
    origin: date
    last_price: float
    known_period: date | None  # None before any actual, and then so are the next two
    expected: float
    actual: float
    period: date
    forecast: float


class OutcomeRow(NamedTuple):
    series: str
    period: date
    origin: date
    forecast: float
    actual: float
    place: str


class DetailRow(NamedTuple):
    """A row of `model_details`. Its kind says which of the fields from `period` on are None."""

    series: str
    model: str
    kind: str
    term: str
    period: date
    value: float
    x: float
    y: float
    low: float
    high: float
    note: str


class SkipRow(NamedTuple):
    series: str
    model: str
    reason: str
    is_failure: bool


class InputRow(NamedTuple):
    series: str
    feeds: str


@query
def reason_rows(db: Database, *, only: str | None) -> list[ReasonRow]: ...


@query
def market_rows(db: Database, *, only: str | None) -> list[tuple[str, str]]: ...


@query
def member_rows(db: Database, *, only: str | None) -> list[MemberRow]: ...


@query
def previous_forecasts(db: Database, *, only: str | None) -> list[PreviousForecast]: ...


@query
def outcome_rows(db: Database, *, only: str | None) -> list[OutcomeRow]: ...


@query
def detail_rows(db: Database, *, only: str | None) -> list[DetailRow]: ...


@query
def skip_rows(db: Database, *, only: str | None) -> list[SkipRow]: ...


@query
def input_rows(db: Database, *, only: str | None) -> list[InputRow]: ...
