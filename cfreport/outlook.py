"""Each series as the snapshot has it: its forecast, its record and its open alerts."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from cfreport.wording import period_text
from warehouse.queries import Database
from warehouse.report import accuracy_rows, alert_rows, forecast_rows, series_rows

Row = dict[str, Any]
HEADLINE_MONTHS = (3, 6, 12)


class Step(NamedTuple):
    """One period of a forecast."""

    period: date
    horizon: int
    p10: float
    p50: float
    p80: float
    p90: float
    has_skill: bool
    is_tested: bool


@dataclass
class Outlook:
    series: str
    title: str
    role: str
    unit: str | None
    tax_basis: str | None
    frequency: str
    step: int
    source: str
    last_period: date | None
    is_stale: bool
    note: str | None
    last_value: float | None
    origin: date | None = None
    base: float = float("nan")  # the value at the origin, from which changes are counted
    is_fallback: bool = False
    steps: list[Step] = field(default_factory=list)
    records: list[Row] = field(default_factory=list)
    alerts: list[Row] = field(default_factory=list)

    @property
    def is_behind(self) -> bool:
        """Newer data could not be forecast, so an older forecast stands."""
        return bool(self.origin and self.last_period and self.origin < self.last_period)

    @property
    def headline(self) -> Step:
        """A year ahead, or as far as the forecast goes."""
        return self.steps[: 12 // self.step][-1]

    @property
    def milestones(self) -> list[Step]:
        """The first and last periods, 3 and 6 months ahead, and each whole year."""
        months = {self.step, 3, 6, *range(12, 121, 12), len(self.steps) * self.step}
        return [step for step in self.steps if self.months(step) in months]

    @property
    def backtest(self) -> Row | None:
        """The record at the furthest tested horizon within a year."""
        tested = [row for row in self.records if row["kind"] == "backtest" and row["months"] <= 12]
        return tested[-1] if tested else None

    def ahead(self, months: int) -> Step | None:
        horizon, rest = divmod(months, self.step)
        return self.steps[horizon - 1] if not rest and horizon <= len(self.steps) else None

    def months(self, step: Step) -> int:
        return step.horizon * self.step

    def when(self, period: date | None) -> str:
        return period_text(period, self.step) if period else ""


def read_outlooks(db: Database, only: str | None = None) -> list[Outlook]:
    """Every series in the order of its title, or the one called `only`."""
    outlooks = {row["series"]: Outlook(**row) for row in series_rows(db, only=only)}
    for row in forecast_rows(db, only=only):
        outlook = outlooks[row[0]]
        outlook.origin, outlook.base, outlook.is_fallback = row[1:4]
        outlook.steps.append(Step._make(row[4:]))
    records, alerts = (by_series(read(db, only=only)) for read in (accuracy_rows, alert_rows))
    for name, outlook in outlooks.items():
        outlook.records, outlook.alerts = records[name], alerts[name]
    return list(outlooks.values())


def by_series(rows: Iterable[Row]) -> defaultdict[str, list[Row]]:
    groups: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.pop("series")].append(row)
    return groups
