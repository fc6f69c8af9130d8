"""What a certificate says, as a table, as CSV, in sentences and as a workbook."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from cfmodels.series import first_day, month_text
from cfreport.certificate import Entry, certificate_workbook
from cfreport.wording import LISTED, listing
from flows.pricing.audit import provenance
from flows.pricing.lines import Matched
from flows.pricing.summary import Table
from warehouse.basket import PublishedRun

CSV_FIELDS = (
    "item",
    "month",
    "clause",
    "work_value",
    "series",
    "weight",
    *("base_period", "base_value", "base_published", "base_status"),
    *("period", "value", "published", "status"),
    "adjustment",
)


@dataclass(frozen=True, eq=False)
class Certificate:
    job: str
    month: int
    matched: Matched
    run: PublishedRun
    entries: list[Entry]
    first_entries: list[Entry]  # the same, as the month could first be certified
    corrections: list[Entry]  # to earlier months: in on today's values, and out on those first certified
    notes: list[str]
    estimated_releases: set[tuple[str, date, date]]  # a series, a period, and its day as lag_days gives it

    @property
    def adjustment(self) -> float:
        return sum(entry.adjustment for entry in self.entries)

    @property
    def revision(self) -> float:
        """The part of `adjustment` that has come from values being revised or becoming final."""
        return self.adjustment - sum(entry.adjustment for entry in self.first_entries)

    def earlier_months(self) -> dict[date, float]:
        sums: dict[date, float] = {}
        for entry in self.corrections:
            sums[entry.month] = sums.get(entry.month, 0) + entry.adjustment
        return dict(sorted(sums.items()))

    def heading(self) -> str:
        currency = f", in {self.matched.currency}" if self.matched.currency else ""
        return (
            f"Price adjustment of {self.job} for {month_text(self.month)}{currency}, "
            f"on what was known on {self.run['as_of']:%Y-%m-%d}."
        )

    def table(self) -> Table:
        def evidence(series: str, period: date, published: date | None, status: str) -> str:
            is_estimate = (series, period, published) in self.estimated_releases
            release = f", {'release estimated' if is_estimate else 'out'} {published}" if published else ""
            return f"{period:%Y-%m}, {status}{release}"

        rows = [
            [
                f"{entry.item} {entry.specification}".rstrip(),
                entry.series,
                evidence(entry.series, entry.base_period, entry.base_published, entry.base_status),
                evidence(entry.series, entry.period, entry.published, entry.status),
                *(f"{value:,.7g}" for value in (entry.base_value, entry.value, entry.weight)),
                *(f"{value:z,.2f}" for value in (entry.work_value, entry.adjustment)),
            ]
            for entry in self.entries
        ]
        columns = ["item", "index", "base", "current"]
        columns += ["base value", "current value", "weight", "work", "adjustment"]
        return Table("Lines", columns, [*rows, ["total", *[""] * 7, f"{self.adjustment:z,.2f}"]], 4)

    def csv_table(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        rows = [
            {field: getattr(entry, field) for field in (*CSV_FIELDS, "specification")}
            | {"first_value": first.value, "correction": entry.adjustment - first.adjustment}
            for entry, first in zip(self.entries, self.first_entries, strict=True)
        ]
        earlier = self.earlier_months()
        rows += [
            {"item": "correction", "month": month, "correction": amount} for month, amount in earlier.items()
        ]
        statuses = {status for entry in self.entries for status in (entry.base_status, entry.status)}
        rows.append(
            {
                "item": "total",
                "month": first_day(self.month),
                "status": " and ".join(sorted(statuses - {"final"} or statuses)),
                "adjustment": float(self.adjustment),
                "correction": float(self.revision + sum(earlier.values())),
            }
        )
        columns = [*CSV_FIELDS, "first_value", "correction"]
        columns += ["specification"] if any(self.matched.bill.specifications) else []
        return columns, [tuple(row.get(column) for column in columns) for row in rows]

    def sentences(self) -> Iterator[str]:
        yield f"Adjustment for {month_text(self.month)}: {self.adjustment:z,.2f}."
        if abs(self.revision) >= 0.005:
            yield (
                f"It includes a correction of {self.revision:+z,.2f} to the "
                f"{self.adjustment - self.revision:z,.2f} that could first be certified. "
                f"Revised: {listing(sorted(set(self._revised())), LISTED)}."
            )
        if earlier := self.earlier_months():
            months = listing([f"{month:%Y-%m} {amount:+z,.2f}" for month, amount in earlier.items()], 60)
            yield (
                "Corrections to earlier months, for values that have since been revised or become final: "
                f"{months}; in all {sum(earlier.values()):+z,.2f}. Leave out any that has been paid."
            )
        yield from self.notes

    def _revised(self) -> Iterator[str]:
        for now, first in zip(self.entries, self.first_entries, strict=True):
            for period, old, new, was in (
                (now.base_period, first.base_value, now.base_value, first.base_status),
                (now.period, first.value, now.value, first.status),
            ):
                if now.period != first.period:  # late work, for which another month's index now counts
                    yield f"{now.series} from that of {first.period:%Y-%m} to that of {now.period:%Y-%m}"
                elif old != new:
                    yield f"{now.series} for {period:%Y-%m} from {old:,.7g} to {new:,.7g}"
                elif was != "final" and now.work_share != first.work_share:
                    yield f"{now.series} for {period:%Y-%m} from {was} to final"

    def workbook(self) -> bytes:
        sentences = [("" if index else "Bear in mind", text) for index, text in enumerate(self.sentences())]
        notes = [("Certificate", self.heading()), *sentences, *provenance(self.matched, self.run)]
        return certificate_workbook(self.entries, self.corrections, notes)
