"""Any JSON service, picked apart by JMESPath."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from cfingest.batch import MONTHS_IN, Batch, Context, Frequency, SourceError
from cfingest.parsing.cells import CellError
from cfingest.parsing.period_columns import parse_periods
from cfingest.parsing.periods import Period
from cfingest.secrets import redact, show_address
from cfingest.sources.collector import Collector, Observation
from cfingest.sources.json_calls import Call, Expression, search
from cfingest.sources.remote import RemoteSource, Text, check_url

if TYPE_CHECKING:
    from cfingest.http.client import Client

MAX_ISSUES = 5000


class Listing(Call):
    """A request whose records each lead to a further request, such as a bulletin's list of issues."""

    fields: dict[str, Expression] = Field(min_length=1)


class Entry(NamedTuple):
    series: str
    period: str
    value: Any
    unit: str


class JsonSource(RemoteSource, Call):
    kind: Literal["json"] = "json"
    each: tuple[Listing, ...] = Field((), max_length=3)
    period: Expression
    values: dict[Text, Expression] = Field(default_factory=dict)  # fixed names, each with its field
    series: Expression | None = None  # or a name that each record gives, with `value`
    value: Expression | None = None
    unit: Expression | None = None
    frequency: Frequency | None = None
    decimal: Literal[".", ","] = "."
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    tax_basis: Literal["included", "excluded"] | None = None
    recheck_days: int = Field(35, ge=0)

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        for url in (self.url, *(listing.url for listing in self.each)):
            check_url(url, self.base_url)
        if bool(self.values) == bool(self.value) or (self.values and self.series):
            raise ValueError("give either `values`, or `value` with or without `series`")
        return self

    @property
    def home(self) -> str:
        return self.address(self.url)

    def read(self, client: "Client", context: Context) -> Batch | None:
        collector = Collector(context)
        found: dict[str, list[tuple[Observation, str]]] = defaultdict(list)
        last_periods: dict[str, str] = context.memory.setdefault("issues", {})
        newest = date.fromisoformat(max(last_periods.values(), default=str(context.today)))
        recent = str(newest - timedelta(self.recheck_days))
        finished = {}

        def read_issue(fields: dict[str, Any]) -> None:
            issue = redact(json.dumps(fields, ensure_ascii=False, sort_keys=True))
            if last_periods.get(issue, recent) < recent:
                return
            records = self.read_records(
                client.fetch, self.home, {"today": str(context.today)} | fields, context.is_trial
            )
            entries = [entry for record in records for entry in self._entries(record, fields)]
            rows = self._parse(entries, f"{self._place} for {issue}" if fields else self._place)
            for entry, row in zip(entries, rows, strict=True):
                found[entry.series].append((row, entry.unit))
            if fields:
                finished[issue] = str(max(row.period for row in rows))

        collector.read_requests(self._issues(client, context), read_issue)
        unread = len(collector.failures)
        collector.read_each(found, lambda name: self._add(collector, name, found[name]))
        if len(collector.failures) == unread:  # or the issues would be lost to the series that failed
            last_periods |= finished
        return collector.batch("part" if self.each else "span")

    @property
    def _place(self) -> str:
        return show_address(self.home)

    def _issues(self, client: "Client", context: Context) -> list[dict[str, Any]]:
        issues: list[dict[str, Any]] = [{}]
        for listing in self.each:
            issues = [
                known | {name: search(expression, record) for name, expression in listing.fields.items()}
                for known in issues[: 1 if context.is_trial else None]
                for record in listing.read_records(
                    client.request,
                    self.address(listing.url),
                    {"today": str(context.today)} | known,
                    context.is_trial,
                )
            ]
            if not 0 < len(issues) <= MAX_ISSUES or any(None in issue.values() for issue in issues):
                raise SourceError(
                    f"{listing.url} must list 1 to {MAX_ISSUES} records with {', '.join(listing.fields)}; "
                    "correct `each`"
                )
        return issues

    def _entries(self, record: Any, fields: Mapping[str, Any]) -> Iterator[Entry]:
        record = {**fields, **record} if isinstance(record, dict) else record
        name = _text(search(self.series, record)) if self.series else self.name
        unit = _text(search(self.unit, record)) if self.unit else ""
        periods = search(self.period, record)
        for series, expression in (self.values or {name: self.value or ""}).items():
            values = search(expression, record)
            if not isinstance(periods, list):
                yield Entry(series, _text(periods), values, unit)
            elif isinstance(values, list) and len(values) == len(periods):
                yield from (
                    Entry(series, _text(period), value, unit)
                    for period, value in zip(periods, values, strict=True)
                )
            else:
                raise SourceError(
                    f"{self._place}: `{self.period}` and `{expression}` differ in length for {series}"
                )

    def _parse(self, entries: list[Entry], place: str) -> list[Observation]:
        import numpy as np

        from cfingest.parsing.numbers import parse_numbers

        if not entries:
            raise SourceError(f"{place}: no records came; check the request, `records` and `where`")
        is_typed = np.array([isinstance(entry.value, int | float) for entry in entries])
        cells = ["" if entry.value is None else str(entry.value).strip() for entry in entries]
        try:
            numbers = parse_numbers(cells, self.decimal, is_typed=is_typed, missing=self.missing)
            periods = parse_periods([entry.period for entry in entries], self.day_first)
        except CellError as error:
            raise SourceError(f"{place}: {entries[error.index].series}: {error}") from None
        rows = []
        for entry, period, value, is_provisional in zip(
            entries, periods, numbers.values.tolist(), numbers.is_provisional.tolist(), strict=True
        ):
            if period is None:
                raise SourceError(f"{place}: `{self.period}` gives {entry.period[:40]!r}, which is no period")
            if not entry.series:
                raise SourceError(f"{place}: `{self.series}` gives no name for a record of {entry.period}")
            rows.append(
                Observation(*self._widen(period), None if math.isnan(value) else value, None, is_provisional)
            )
        if all(row.value is None for row in rows):
            raise SourceError(f"{place}: no record has a value; the fields' names may have changed")
        return rows

    def _widen(self, period: Period) -> Period:
        """Services often date a month or a quarter by one of its days."""
        if self.frequency is None or self.frequency == "day":
            return period
        day, months = period[0], MONTHS_IN[self.frequency]
        return date(day.year, (day.month - 1) // months * months + 1, 1), self.frequency

    def _add(self, collector: Collector, name: str, rows: list[tuple[Observation, str]]) -> None:
        units = sorted({unit for row, unit in rows if unit and row.value is not None})
        if len(units) > 1:
            raise SourceError(
                f"{self._place}: {name} comes in {' and '.join(units)}; make the unit part of `series`"
            )
        if self.values or any(row.value is not None for row, _ in rows):  # lists name unpriced items too
            unit = units[0] if units else None
            collector.add(name, (row for row, _ in rows), self._place, unit=unit, tax_basis=self.tax_basis)


def _text(found: Any) -> str:
    """A field, or a list of fields, as one line."""
    parts = found if isinstance(found, list) else [found]
    return " ".join(word for part in parts if part is not None for word in str(part).split())
