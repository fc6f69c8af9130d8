"""Pricing a bill on a snapshot, as it stands and under the user's assumptions."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cfmodels.costing.escalation import Estimate, Lines, NoPriceError, Track, escalate
from cfmodels.series import month_text
from costcast.basket.bill import Bill
from costcast.basket.months import parse_month
from costcast.basket.prices import Catalog, load_tracks
from costcast.changes import parse_change
from flows.project.errors import UsageError
from warehouse.basket import PricedSeries, PublishedRun, published_run, series_warnings
from warehouse.queries import Database
from warehouse.snapshot import open_snapshot

FLAT = "or give the line an annual_rate"


class Assumption(NamedTuple):
    series: str
    change: float
    month: int

    def __str__(self) -> str:
        return f"{self.series} {100 * self.change:+g}% from {month_text(self.month)}"


@dataclass(frozen=True, eq=False)
class Priced:
    bill: Bill
    lines: Lines  # with series as the snapshot names them
    tracks: dict[str, Track]
    run: PublishedRun
    baseline: Estimate
    assumptions: list[Assumption]
    assumed: Estimate | None
    warnings: list[str]  # open alerts about the bill's series, and values that look like slips


def price(bill: Bill, snapshot: Path, assume: Sequence[str] = ()) -> Priced:
    with closing(open_snapshot(snapshot)) as connection:
        db = Database(connection)
        catalog = Catalog(db)
        lines = _name_series(bill, catalog)
        names = [name for name in dict.fromkeys(lines.series) if name]
        assumptions = [_parse_assumption(text, bill.base, catalog, names) for text in assume]
        tracks = load_tracks(db, names, max(lines.end.max(), lines.price_month.max()))
        run = published_run(db)
        warnings = series_warnings(db, names=names)
    try:
        baseline = escalate(lines, tracks)
    except NoPriceError as error:
        name = lines.series[error.line]
        problem = _explain(error.month, lines.price_month[error.line], catalog.series[name], tracks[name])
        raise bill.sheet.error(error.line, bill.items[error.line], problem) from None
    stepped = dict(tracks)
    for name, change, month in assumptions:
        stepped[name] = replace(stepped[name], steps=(*stepped[name].steps, (month, 1 + change)))
    assumed = escalate(lines, stepped) if assumptions else None
    return Priced(bill, lines, tracks, run, baseline, assumptions, assumed, warnings)


def _name_series(bill: Bill, catalog: Catalog) -> Lines:
    cells, names = bill.lines.series.tolist(), {"": ""}
    for line, cell in enumerate(cells):
        if cell not in names:
            try:
                names[cell] = catalog.find(cell)
            except UsageError as error:
                remedy = f"Correct it, leave it blank for no escalation, {FLAT}."
                raise bill.sheet.error(line, bill.items[line], f"{error} {remedy}") from None
    return replace(bill.lines, series=np.array([names[cell] for cell in cells], object))


def _parse_assumption(text: str, base: int, catalog: Catalog, followed: list[str]) -> Assumption:
    step, when = text.rsplit("@", 1) if "@" in text.rpartition("=")[2] else (text, None)
    name, change = parse_change(step, "rebar=+25%@2026-03")
    if (name := catalog.find(name)) not in followed:
        raise UsageError(f"--assume {text} would change nothing: no line of the bill follows that series.")
    return Assumption(name, change, base + 1 if when is None else parse_month(when, "The @ of --assume"))


def _explain(month: int, price_month: int, series: PricedSeries, track: Track) -> str:
    name, is_base = series["series"], month == price_month
    needed = f"the price month {month_text(month)}" if is_base else month_text(month)
    dates = "--base or price_date" if is_base else "its months"
    if not len(track.months):
        return f"{name} has no finished period yet. Use another series, {FLAT}."
    first, last = month_text(track.months[0]), month_text(track.months[-1])
    if month < track.months[0]:
        return f"{needed} is before {name} begins, in {first}. Change {dates}, {FLAT}."
    if month <= track.months[-1]:
        return f"{name} has no value above zero for {needed}. Add one to its source, change {dates}, {FLAT}."
    if track.periods[-1] < 0:
        why = series["note"] if series["role"] == "price" else 'set role = "price" for it in costcast.toml'
        return f"{name} ends in {last} and has no forecast for {needed} ({why}). Use another series, {FLAT}."
    horizon = (track.periods[-1] + 1) * series["period_months"] + month - track.months[-1]
    remedy = (
        f"Set horizon = {horizon} or more in costcast.toml and run again"
        if horizon <= 60
        else "No horizon passes 60 months. Add newer prices, split the line there"
    )
    return f"{needed} is beyond the horizon of {name}, which ends in {last}. {remedy}, {FLAT}."
