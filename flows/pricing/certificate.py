"""The adjustment that a job's clauses give for one month's work, with the evidence for each index value."""

from collections.abc import Iterator
from datetime import date, datetime, time
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cfingest.bills.bill import read_bill
from cfmodels.costing.batches import alike
from cfmodels.costing.clauses import Clause, Term
from cfmodels.costing.lines import spend_shares
from cfmodels.costing.prices import NoPriceError
from cfmodels.series import first_day, month_text
from cfreport.certificate import Entry
from cfreport.wording import LISTED, listing, unknown
from flows.pricing.basket import as_usage_error, naming_the_line, open_book
from flows.pricing.lines import Matched, match_bill
from flows.pricing.market import PriceBook
from flows.pricing.options import BasketOptions, parse_month
from flows.pricing.statement import Certificate
from flows.pricing.summary import file_notes
from flows.project.contracts import read_file
from flows.project.errors import UsageError
from flows.project.folder import load_project
from warehouse.basket import series_warnings

PUBLISHED = ("final", "provisional")  # any other status is Costcast's own estimate
VERSIONS = {"latest": "as they stand", "first": "as first published", "final": "once they are final"}


class Reading(NamedTuple):
    value: float
    published: date | None
    status: str


class Working(NamedTuple):
    """A clause's terms for one month's work, on the values that were out at a moment, or else on today's."""

    clause: Clause
    month: int
    bid_price: float
    moment: datetime | None
    terms: list[Term]
    is_waiting: bool  # for final values, so that nothing is paid yet

    @property
    def factor(self) -> float:
        return 0.0 if self.is_waiting else sum(term.factor for term in self.terms)


def certify(root: Path, name: str, month: str) -> Certificate:
    project, worked = load_project(root), parse_month(month, "--month")
    jobs = {job.name: job for job in project.settings.job}
    if name not in jobs:
        raise UsageError(f"{unknown('job', name, jobs)} Each is a [[job]] in costcast.toml.")
    options, path = BasketOptions.of_job(jobs[name]), jobs[name].bill_path(project.root)
    with as_usage_error(), open_book(project.snapshot) as book:
        matched = match_bill(
            read_bill(read_file(path), path.name, options.layout), options, book, project.settings.clause
        )
        if not any(matched.lines.clause):
            raise UsageError(f"No line of {path.name} has a clause. Name one in its `clause` column.")
        with naming_the_line(matched, book):
            return _Certifier(matched, book).certify(name, worked)


class _Certifier:
    def __init__(self, matched: Matched, book: PriceBook) -> None:
        self.matched, self.book, self.numbers = matched, book, count()
        self.versions = book.versions(matched.market)
        self.revised = {
            series for series, months in self.versions.items() if any(v.moments[1:] for v in months.values())
        }
        self.read = cache(self._read)
        self.estimates: dict[str, str] = {}  # exchange rates that no source has published, with their status

    def certify(self, job: str, month: int) -> Certificate:
        lines, bill = self.matched.lines, self.matched.bill
        months = np.arange(min(lines.start.min(), month), month + 1)
        shares, values = spend_shares(lines, months), lines.cost.copy()
        workings: dict[int, tuple[Working, Working]] = {}  # by line
        corrections = []
        for rows in alike(lines):
            if not (clause := lines.clause[rows[0]]) or not shares[rows].any():
                continue
            bid_price, due = float(lines.unit_price[rows[0]]), rows[shares[rows, -1] != 0].tolist()
            try:
                values[rows] *= self._exchange_rate(rows[0])
                workings |= dict.fromkeys(due, self._workings(clause, month, bid_price)) if due else {}
            except NoPriceError as error:
                raise NoPriceError((due or rows)[0], error.series, error.month) from None
            if self.revised.isdisjoint(dict(clause.weights)):
                continue
            items, works = listing([bill.items[line] for line in rows]), values[rows] @ shares[rows, :-1]
            for earlier, work in zip(months[:-1].tolist(), works.tolist(), strict=True):
                corrections += self._corrections(clause, earlier, bid_price, items, work) if work else []

        entries, first_entries, waiting = [], [], []
        for line, (current, first) in sorted(workings.items()):
            done = bill.items[line], bill.specifications[line], float(values[line]), float(shares[line, -1])
            entries += self._entries(current, *done)
            first_entries += self._entries(first, *done)
            if current.is_waiting:
                waiting += self._entries(current._replace(is_waiting=False), *done)
        notes = list(self._notes(month, entries, waiting))
        estimated = {
            (series, first_day(known.month), known.moments[0].date())
            for series in {entry.series for entry in entries}
            for known in self.versions[series].values()
            if known.is_estimated and known.moments
        }
        return Certificate(
            job, month, self.matched, self.book.run, entries, first_entries, corrections, notes, estimated
        )

    def _read(self, series: str, month: int, moment: datetime | None) -> Reading:
        """As it was known at a moment, or else as it stands."""
        if not (known := self.versions[series].get(month)):
            prices = self.matched.market[series]
            status = "imputed" if month in prices.months[prices.periods < 0] else "forecast"
            reading = Reading(prices.medians.at(np.array([month]), 1)[0].item(), None, status)
        elif known.status not in PUBLISHED or not known.moments:
            reading = Reading(known.value, None, known.status)
        elif moment is None or max(moment, known.moments[0]) >= known.moments[-1]:
            reading = Reading(known.value, known.published.date(), known.status)
        else:
            at = known.version_at(moment)
            reading = Reading(known.versions[at][0], known.moments[at].date(), known.statuses[at])
        if not reading.value > 0:
            raise NoPriceError(0, series, month)
        return reading

    def _workings(self, clause: Clause, month: int, bid_price: float) -> tuple[Working, Working]:
        """On the versions that the clause names, and on those that the month could first be certified on."""

        def working(moment: datetime | None) -> Working:
            terms = clause.terms(month, bid_price, lambda *wanted: self.read(*wanted, moment).value)
            is_waiting = clause.values == "final" and any(
                self.read(*wanted, moment).status != "final" for wanted in _needed(terms)
            )
            return Working(clause, month, bid_price, moment, terms, is_waiting)

        current = working(datetime.min if clause.values == "first" else None)
        needed = [self.versions[series].get(at) for series, at in _needed(current.terms)]
        released = [known.moments[0] for known in needed if known and known.moments]
        if clause.values == "first" or current.is_waiting or len(released) < len(needed):
            return current, current
        return current, working(max(*released, datetime.combine(first_day(month + 1), time())))

    def _corrections(
        self, clause: Clause, month: int, bid_price: float, items: str, work: float
    ) -> list[Entry]:
        try:
            current, first = self._workings(clause, month, bid_price)
        except NoPriceError:  # a month that cannot be certified has no certificate to correct
            return []
        if abs(work * (current.factor - first.factor)) < 0.005:
            return []
        return [
            *self._entries(current, items, "as it stands", work, 1.0),
            *self._entries(first, items, "less, as at first", work, -1.0),
        ]

    def _entries(
        self, working: Working, item: str, specification: str, value: float, share: float
    ) -> list[Entry]:
        clause, number, share = working.clause, next(self.numbers), 0.0 if working.is_waiting else share
        return [
            Entry(
                number,
                first_day(working.month),
                item,
                specification,
                clause.name,
                value,
                share,
                term.series,
                term.weight,
                *self._evidence(term.series, term.base_month, working.moment),
                *self._evidence(term.series, term.month, working.moment),
                bid_price=working.bid_price if clause.is_per_unit else None,
                band=clause.band if clause.band or clause.is_per_unit else None,
                trigger=clause.trigger or None,
                cap=clause.cap if np.isfinite(clause.cap) else None,
                is_target=clause.is_target,
                paid_move=term.paid_move,
                adjustment=value * share * term.factor if share else 0.0,
            )
            for term in working.terms
        ]

    def _evidence(
        self, series: str, month: int, moment: datetime | None
    ) -> tuple[date, float, date | None, str]:
        reading = self.read(series, month, moment)
        return first_day(month), reading.value, reading.published, reading.status

    def _exchange_rate(self, line: int) -> float:
        """A contract's rates of exchange are fixed, so work is valued at that of its price month."""
        lines, rate = self.matched.lines, 1.0
        for series, power in lines.exchange[line]:
            reading = self.read(series, month := int(lines.price_month[line]), None)
            rate *= reading.value**power
            if reading.status not in PUBLISHED:
                self.estimates[f"{series} for {month_text(month)}"] = reading.status
        return rate

    def _notes(self, month: int, entries: list[Entry], waiting: list[Entry]) -> Iterator[str]:
        if not entries:
            yield f"The bill has no work under a clause in {month_text(month)}."
        statuses, derived, is_dated_by_lag = dict(self.estimates), set(), False
        for entry in entries:
            for period, status in ((entry.base_period, entry.base_status), (entry.period, entry.status)):
                statuses[f"{entry.series} for {period:%Y-%m}"] = status
                known = self.versions[entry.series].get(np.datetime64(period, "M").astype(int))
                is_dated_by_lag |= bool(known and known.is_estimated)
                if known and known.method and status in PUBLISHED:
                    derived.add(f"{entry.series} for {period:%Y-%m} ({known.method})")
        if estimates := [
            f"{name} is {status}" for name, status in statuses.items() if status not in PUBLISHED
        ]:
            yield f"NOT FIT TO SETTLE ON. No source has published these: {listing(estimates, 60)}."
        if items := [*dict.fromkeys(entry.item for entry in waiting)]:
            yield (
                f"Not certified until their values are final: {listing(items)}. "
                f"On today's values they come to {sum(entry.adjustment for entry in waiting):z,.2f}."
            )
        if provisional := [name for name, status in statuses.items() if status == "provisional"]:
            yield f"Provisional values: {listing(provisional, LISTED)}."
        if derived:
            yield f"Worked out from published values: {listing(sorted(derived), LISTED)}."
        clauses = dict.fromkeys(filter(None, self.matched.lines.clause))
        for values, wording in VERSIONS.items():
            if names := sorted({clause.name for clause in clauses if clause.values == values}):
                yield f"Values are taken {wording} under {listing(names, LISTED)}."
        if any(entry.is_target for entry in entries):
            yield "Under NEC Options C and D, the bill's figure is taken as the month's current cost."
        if is_dated_by_lag:
            yield "The release days of a source's first load are estimates, worked out from its lag_days."
        yield from (
            f"Check first: {text}"
            for text in series_warnings(self.book.db, names=[*{e.series for e in entries}])
        )
        yield from file_notes(self.matched)


def _needed(terms: list[Term]) -> list[tuple[str, int]]:
    return [(term.series, month) for term in terms for month in (term.base_month, term.month)]
