"""Pricing a bill on a snapshot: as it stands, under assumed steps, or under the moves of the past."""

import json
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cfingest.batch import SourceError
from cfingest.bills.bill import read_bill
from cfingest.bills.sheet import MAX_FAULTS
from cfmodels.costing.escalation import Estimate, escalate, missing_prices
from cfmodels.costing.lines import NEVER, Lines
from cfmodels.costing.prices import Market, NoPriceError, Step
from cfmodels.series import month_text
from flows.pricing.catalog import blend_text
from flows.pricing.lines import FLAT, Matched, match_bill
from flows.pricing.market import PriceBook
from flows.pricing.options import BasketOptions, Change, parse_change, parse_month
from flows.project.contracts import ClauseSettings, read_file
from flows.project.errors import UsageError
from flows.project.settings import MAX_HORIZON
from warehouse.basket import PublishedRun, series_warnings
from warehouse.queries import Database
from warehouse.snapshot import find_snapshot, open_snapshot


class Assumption(NamedTuple):
    change: Change
    series: list[str]
    month: int

    def __str__(self) -> str:
        return f"{self.change} from {month_text(self.month)}"


@dataclass(frozen=True, eq=False)
class Priced:
    matched: Matched
    options: BasketOptions
    run: PublishedRun
    groups: list[str]  # the rows of --by code or series
    baseline: Estimate
    assumptions: list[Assumption]
    scenario: Estimate | None  # with --assume or --replay
    warnings: list[str]  # open alerts about the bill's series, and values that look like slips


def find_bill(file: Path, place: Path) -> Path:
    """A relative path is also looked for in the project's folder."""
    return place / file if not file.exists() and (place / file).exists() else file


def price_file(file: Path, place: Path, options: BasketOptions) -> Priced:
    return price_bill(read_file(find_bill(file, place)), file.name, place, options)


def price_bill(content: bytes, name: str, place: Path, options: BasketOptions) -> Priced:
    """`place` is a project, a copy of its `published` folder, or the snapshot. Nothing is written."""
    with as_usage_error():
        bill = read_bill(content, name, options.layout)
        with open_book(find_snapshot(place)) as book:
            clauses = _clauses(place, book) if any(bill.clauses) else {}
            return price(match_bill(bill, options, book, clauses), options, book)


def price(matched: Matched, options: BasketOptions, book: PriceBook) -> Priced:
    assumptions = [_assumption(text, matched, book) for text in options.assume]
    labels = _group_labels(matched, options.by)
    groups = {label: number for number, label in enumerate(sorted(set(labels)))}

    def estimate(market: Market) -> Estimate:
        numbers = np.array([groups[label] for label in labels]) if labels else None
        return escalate(matched.lines, market, now=book.now, levels=options.levels, groups=numbers)

    with naming_the_line(matched, book):
        baseline = estimate(matched.market)
    market, scenario = dict(matched.market), None
    if options.replay:
        past = parse_month(options.replay, "--replay")
        market = {name: prices.replayed(matched.base, past) for name, prices in market.items()}
    for change, names, month in assumptions:
        market |= {name: market[name].stepped(Step(month, change.share, change.amount)) for name in names}
    if options.replay or assumptions:
        try:
            scenario = estimate(market)
        except NoPriceError as error:
            raise UsageError(_scenario_fault(error, matched, options)) from None
    warnings = series_warnings(book.db, names=list(matched.market))
    return Priced(matched, options, book.run, list(groups), baseline, assumptions, scenario, warnings)


@contextmanager
def open_book(snapshot: Path) -> Iterator[PriceBook]:
    with closing(open_snapshot(snapshot)) as connection:
        yield PriceBook(Database(connection))


@contextmanager
def as_usage_error() -> Iterator[None]:
    """A bad bill is a wrong call, where a bad source is a failed run."""
    try:
        yield
    except SourceError as error:
        raise UsageError(str(error)) from None


@contextmanager
def naming_the_line(matched: Matched, book: PriceBook, lines: Lines | None = None) -> Iterator[None]:
    """`lines` are those that are priced, if they are not the bill's as it stands."""
    try:
        yield
    except NoPriceError as error:
        bill, found = matched.bill, missing_prices(lines or matched.lines, matched.market, book.now)
        errors = {own.line: own for own in (*islice(found, MAX_FAULTS + 1), error)}
        faults = [
            (line, bill.items[line], _missing_price(own, matched, book)) for line, own in errors.items()
        ]
        raise bill.sheet.errors(faults) from None


def _clauses(place: Path, book: PriceBook) -> Mapping[str, ClauseSettings]:
    """Those of the settings or, for a copy of the snapshot, those that it was published with."""
    from flows.project.folder import SETTINGS, load_project
    from warehouse.jobs import published_clauses

    if (place / SETTINGS).is_file():
        return load_project(place).settings.clause
    return {name: ClauseSettings.model_validate_json(terms) for name, terms in published_clauses(book.db)}


def _group_labels(matched: Matched, by: str | None) -> list[str]:
    bill, lines = matched.bill, matched.lines
    if by == "code":
        if not any(codes := bill.codes if any(bill.codes) else bill.material_codes):
            raise UsageError("--by code needs a `code` column in the bill.")
        return [code or "no code" for code in codes]
    if by == "series":
        rated = np.where(np.isnan(lines.annual_rate), "not escalated", "flat rate").tolist()
        return [blend_text(weights) or other for weights, other in zip(lines.weights, rated, strict=True)]
    return []


def _assumption(text: str, matched: Matched, book: PriceBook) -> Assumption:
    step, when = text.rsplit("@", 1) if "@" in text.rpartition("=")[2] else (text, None)
    change = parse_change(step, "rebar=+25%@2026-03")
    named = book.catalog.named(change.name, tax=matched.bill.tax_basis)
    if not (names := [name for name in named if name in matched.market]):
        raise UsageError(f"--assume {text} would change nothing: no line of the bill follows that series.")
    month = matched.base + 1 if when is None else parse_month(when, "The @ of --assume")
    return Assumption(change._replace(name=names[0]) if len(named) == 1 else change, names, month)


def _scenario_fault(error: NoPriceError, matched: Matched, options: BasketOptions) -> str:
    prices, name = matched.market[error.series], error.series
    if options.replay:
        past, actual = parse_month(options.replay, "--replay"), prices.months[prices.actuals > 0]
        needed = error.month - matched.base + past
        if not {past, needed} <= {*actual.tolist()}:
            return (
                f"--replay {options.replay} needs the actuals of {name} from then to {month_text(needed)}, "
                f"and it has {month_text(actual[0])} to {month_text(actual[-1])}. Choose another month."
            )
    return f"--assume takes {name} to zero or below. An amount is in that series' own unit."


def _missing_price(error: NoPriceError, matched: Matched, book: PriceBook) -> str:
    name, month, lines = error.series, error.month, matched.lines
    series, prices = book.catalog.series[name], matched.market[name]
    is_base = month == lines.price_month[error.line]
    needed = f"the price month {month_text(month)}" if is_base else month_text(month)
    dates = "--base or price_date" if is_base else "its months"
    otherwise = f", {FLAT}" if name in dict(lines.weights[error.line]) else ""
    if not len(prices.months):
        return f"{name} has no finished period yet. Use another series{otherwise}."
    first, last = month_text(prices.months[0]), month_text(prices.months[-1])
    if month == NEVER:
        return f"no value of {name} was published by the clause's date. Change the base month or base_date."
    if month < prices.months[0]:
        if is_base and otherwise:
            # A clause recovers from the contract's base month, so its line's price must be of that month too.
            dated = (
                ""
                if lines.clause[error.line]
                else " give the line a price_date if its price is of a later month,"
            )
            return (
                f"{needed} is before {name} begins, in {first}. Tie it with `follows` to an index that goes "
                f"back that far,{dated} add an earlier price{otherwise}."
            )
        return f"{needed} is before {name} begins, in {first}. Change {dates}{otherwise}."
    if month <= prices.months[-1]:
        return (
            f"{name} has no value above zero for {needed}. Add one to its source, change {dates}{otherwise}."
        )
    if prices.periods[-1] < 0:
        why = series["note"] if series["role"] == "price" else 'set role = "price" for it in costcast.toml'
        return (
            f"{name} ends in {last} and has no forecast for {needed} ({why}). Use another series{otherwise}."
        )
    step = series["period_months"]
    horizon = json.loads(book.run["settings"])["horizon"] + step * ceil((month - prices.months[-1]) / step)
    remedy = (
        f"Set horizon = {horizon} or more in costcast.toml and run again"
        if horizon <= MAX_HORIZON
        else f"No horizon passes {MAX_HORIZON} months. Add newer prices, split the line there"
    )
    return f"{needed} is beyond the horizon of {name}, which ends in {last}. {remedy}{otherwise}."
