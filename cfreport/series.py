"""Each series as the snapshot has it: its history, its forecast, its record and its open alerts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

from cfreport.wording import figure, period_text
from warehouse import report
from warehouse.queries import Database
from warehouse.report import AccuracyRow, AlertRow, ForecastRow

HEADLINE_MONTHS = (3, 6, 12)

Row = TypeVar("Row", bound=tuple[Any, ...])


@dataclass
class PublishedSeries:
    name: str
    title: str
    role: str
    unit: str | None
    tax_basis: str | None
    frequency: str
    step: int  # the months in a period
    source: str
    last_period: date | None
    is_stale: bool
    note: str | None
    last_value: float | None
    origin: date | None
    base: float  # the value at the origin, from which changes are counted
    is_fallback: bool
    this_month: int  # of the snapshot's as-of date
    history: dict[int, float]  # by month number
    statuses: dict[int, str]  # of the values that are not final
    forecast: list[ForecastRow]
    accuracy: list[AccuracyRow]
    alerts: list[AlertRow]
    material: str | None = None  # that it moves with, if it is a supplier's price

    @property
    def is_behind(self) -> bool:
        """Newer data could not be forecast, so an older forecast stands."""
        return bool(self.origin and self.last_period and self.origin < self.last_period)

    @property
    def is_carried(self) -> bool:
        """An index has carried the price on from its last quote, and the forecast starts there."""
        return bool(self.origin and self.last_period and self.origin > self.last_period)

    @cached_property
    def is_expired(self) -> bool:
        return bool(self.forecast) and self.is_past(self.headline)

    @cached_property
    def headline(self) -> ForecastRow:
        """A year ahead, or as far as the forecast goes."""
        return self.forecast[: 12 // self.step][-1]

    @property
    def backtest(self) -> AccuracyRow | None:
        """The record at the furthest tested horizon within a year."""
        tested = [row for row in self.accuracy if row.kind == "backtest" and row.months <= 12]
        return tested[-1] if tested else None

    def ahead(self, months: int) -> ForecastRow | None:
        horizon, rest = divmod(months, self.step)
        return self.forecast[horizon - 1] if not rest and horizon <= len(self.forecast) else None

    def months_ahead(self, row: ForecastRow) -> int:
        return row.horizon * self.step

    def is_past(self, row: ForecastRow) -> bool:
        return month_number(row.period) + self.step <= self.this_month

    def when(self, period: date | None) -> str:
        return period_text(period, self.step) if period else ""

    def with_unit(self, value: float) -> str:
        if not self.unit:
            return figure(value)
        is_base = "=" in self.unit or self.unit[0].isdigit()  # such as 2020 = 100
        return f"{figure(value)} ({self.unit})" if is_base else f"{figure(value)} {self.unit}"


def read_series(db: Database, only: str | None = None) -> list[PublishedSeries]:
    """Every series in the order of its title, or the one called `only`, whose role may then be any."""
    this_month = month_number(report.publication(db)["as_of"])
    forecasts = grouped(report.forecast_rows(db, only=only))
    accuracy = grouped(report.accuracy_rows(db, only=only))
    alerts = defaultdict(list)
    for alert in report.alert_rows(db):
        for name in {alert.series, *alert.affected}:
            alerts[name].append(alert)
    materials = dict(report.supplier_materials(db)) if report.has_view(db, "suppliers") else {}
    history, statuses = {}, {}
    for row in report.history_rows(db, only=only):
        history[row.series] = dict(zip(row.months, row.values, strict=True))
        statuses[row.series] = dict(zip(row.marked_months, row.statuses, strict=True))
    return [
        PublishedSeries(
            **facts,
            this_month=this_month,
            history=history.get(facts["name"], {}),
            statuses=statuses.get(facts["name"], {}),
            forecast=forecasts[facts["name"]],
            accuracy=accuracy[facts["name"]],
            alerts=alerts[facts["name"]],
            material=materials.get(facts["name"]),
        )
        for facts in report.series_rows(db, only=only)
    ]


def grouped(rows: Iterable[Row]) -> defaultdict[str, list[Row]]:
    """Rows grouped by their first field."""
    groups: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row[0]].append(row)
    return groups


def month_number(day: date) -> int:
    """Months since January 1970, as warehouse/report.sql and the charts count them."""
    return 12 * (day.year - 1970) + day.month - 1
