"""What a priced bill says, as tables and sentences. The terminal and the workbook show the same ones."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import numpy as np

from cfmodels.costing.escalation import NEVER, Estimate, Ints
from cfmodels.series import month_text
from cfreport.wording import figure, listing
from costcast.basket.prices import DOUBTS
from costcast.basket.pricing import Priced

OLD_DAYS = 45  # by then a monthly series has a newer value
DRIVERS = 5
WARNINGS = 5
NOT_COVERED = "Not covered: labour, margin and currency. The ranges are for these materials' prices alone."


def basis(priced: Priced, line: int) -> str:
    """What moves a line's price."""
    lines = priced.lines
    if lines.series[line]:
        text = lines.series[line]
    elif np.isnan(lines.annual_rate[line]):
        return "not escalated"
    else:
        text = f"flat {100 * lines.annual_rate[line]:g}% a year"
    if lines.price_month[line] != priced.bill.base:
        text += f", priced {month_text(lines.price_month[line])}"
    if lines.fixed_until[line] != NEVER:
        text += f", fixed until {month_text(lines.fixed_until[line])}"
    return text


def csv_rows(priced: Priced) -> list[tuple[Any, ...]]:
    estimate, cost = priced.assumed or priced.baseline, priced.lines.cost
    rows = zip(priced.bill.items, cost.tolist(), *estimate.by_line.T.tolist(), strict=True)
    return [*rows, ("total", float(cost.sum()), *estimate.total.tolist())]


def conclusions(priced: Priced) -> Iterator[str]:
    yield from _allowance(priced, priced.baseline)
    if priced.assumed:
        yield f"Assuming {' and '.join(map(str, priced.assumptions))}:"
        yield from (f"  {sentence}" for sentence in _allowance(priced, priced.assumed))
    shares = priced.baseline.risk_shares
    drivers = [line for line in np.argsort(-shares, kind="stable")[:DRIVERS] if shares[line] >= 0.005]
    if drivers:
        named = ", ".join(f"{priced.bill.items[line]} {shares[line]:.0%}" for line in drivers)
        yield f"What drives the risk, by share of the total's variance: {named}."


def _allowance(priced: Priced, estimate: Estimate) -> Iterator[str]:
    base, (p50, p80, p90) = priced.lines.cost.sum(), estimate.total
    yield f"Base cost {money(base)}; P50 {money(p50)}; P80 {money(p80)}; P90 {money(p90)}."
    share = f", or {(p80 - base) / base:+z.1%}" if base > 0 else ""
    yield f"Allowance (P80 less base): {money(p80 - base)}{share}."
    at_p50, at_p80, _ = estimate.implied_rates
    if not np.isnan(at_p50 + at_p80):
        yield f"Implied yearly rate: {at_p50:+z.1%} at P50, {at_p80:+z.1%} at P80."


def money(value: float) -> str:
    return figure(value) if abs(value) >= 1 else f"{value:z.2f}"


def buy_or_wait(priced: Priced, shown: int) -> Iterator[str]:
    """The largest lines that have a carrying cost."""
    estimate, asked = priced.baseline, np.flatnonzero(~np.isnan(priced.lines.carrying_cost))
    for line in largest(priced, asked, shown):
        item, month = priced.bill.items[line], month_text(priced.lines.price_month[line])
        if np.isnan(estimate.break_even[line]):
            yield f"{item}: nothing is bought after {month}, so there is nothing to buy early."
            continue
        assumed = f" ({priced.assumed.chance_dearer[line]:.0%} as assumed)" if priced.assumed else ""
        yield (
            f"{item}: buying in {month} breaks even at a rise of {estimate.break_even[line]:.1%}. "
            f"The chance that waiting costs more is {estimate.chance_dearer[line]:.0%}{assumed}."
        )
    if len(asked) > shown:
        yield f"--out has the break-even rise of {len(asked) - shown:,} more lines."


def largest(priced: Priced, lines: Ints, count: int) -> Ints:
    """In the bill's order."""
    return np.sort(lines[np.argsort(-np.abs(priced.lines.cost[lines]), kind="stable")[:count]])


def cautions(priced: Priced, now: datetime) -> Iterator[str]:
    doubted, lines = priced.baseline.doubted, priced.lines
    shares = [
        f"{reason} {_percent(sum(share for doubts, share in doubted.items() if doubts >> bit & 1))}"
        for bit, reason in enumerate(DOUBTS.values())
    ]
    yield f"Share of the base cost that rests on: {'; '.join(shares)}."
    has_rate, size = ~np.isnan(lines.annual_rate), np.abs(lines.cost).sum() or 1.0
    for label, is_meant in (
        ("Not escalated, for want of a series", (lines.series == "") & ~has_rate),
        ("At a flat rate, with no range", has_rate),
    ):
        if is_meant.any():
            share = _percent(np.abs(lines.cost[is_meant]).sum() / size)
            items = listing([priced.bill.items[line] for line in np.flatnonzero(is_meant)])
            yield f"{label}: {items} ({share} of the base cost)."
    for assumption in priced.assumptions:
        track = priced.tracks[assumption.series]
        if (lines.price_month[lines.series == assumption.series] >= assumption.month).any():
            yield f"A price dated in or after the step is taken to include it already: {assumption}."
        elif (track.months[track.periods < 0] >= assumption.month).any():
            yield f"This step is laid over published values, which may include it already: {assumption}."
    yield from (f"Check first: {warning}" for warning in priced.warnings[:WARNINGS])
    if len(priced.warnings) > WARNINGS:
        yield f"The report has {len(priced.warnings) - WARNINGS:,} more such warnings about these series."
    yield from priced.bill.notes
    yield NOT_COVERED
    if (age := (now - priced.run["as_of"]).days) > OLD_DAYS:
        yield (
            f"The snapshot is old: it stands for {priced.run['as_of']:%Y-%m-%d}, {age:,} days ago. "
            "Run `costcast run`, or get a newer copy."
        )


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"
