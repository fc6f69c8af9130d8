"""What a priced bill says, as tables and sentences. The terminal, the web and the workbook show the same."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import numpy as np

from cfmodels.costing.batches import Measure
from cfmodels.costing.escalation import Estimate, Rows
from cfmodels.costing.lines import NEVER
from cfmodels.costing.prices import Ints
from cfmodels.series import Bools, Floats, month_of, month_text
from cfreport.wording import LISTED, listing, share
from flows.pricing.basket import Priced
from flows.pricing.catalog import blend_text
from flows.pricing.lines import Matched
from flows.pricing.market import DOUBTS

OLD_DAYS = 45  # by then a monthly series has a newer value
DRIVERS, WARNINGS, SHOWN_LINES = 5, 5, 50
WHOLE_UNITS = 10_000  # a bill of this size is shown without cents
TITLES: dict[Measure, str] = {
    "cost": "cost",
    "escalation": "of which escalation",
    "currency": "of which currency",
    "recovered": "recovered under clauses",
    "net": "net cost, which the contractor keeps",
}

Part = Literal["by_line", "by_group", "by_month", "by_year", "total"]  # of an `Estimate`


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]
    labels: int  # the leading columns that hold text, where the others hold figures


def heading(priced: Priced) -> str:
    currency = f", in {priced.matched.currency}" if priced.matched.currency else ""
    base = month_text(priced.matched.base)
    return f"Prices of {base}{currency}, on the forecasts of {priced.run['as_of']:%Y-%m-%d}."


def level_names(priced: Priced) -> list[str]:
    return [f"P{100 * level:g}" for level in priced.options.levels]


def _levels(priced: Priced) -> dict[str, int]:
    """Each level's name and its place among the figures, from the lowest up."""
    names = level_names(priced)
    return {names[at]: at for at in np.argsort(priced.options.levels).tolist()}


def scenario_name(priced: Priced) -> str:
    return "replayed" if priced.options.replay else "assumed"


def totals(priced: Priced) -> dict[str, Floats]:
    """The summary's money, by level."""
    total = priced.baseline.total
    rows = {"base cost": np.repeat(total.base, len(priced.options.levels))}
    for measure, title in TITLES.items():
        if measure in total.percentiles:
            rows[title] = total.percentiles[measure][0]
        if measure == "cost":
            rows["over base cost"] = rows["cost"] - total.base
    if priced.scenario:
        for measure, figures in priced.scenario.total.percentiles.items():
            if measure in ("cost", "recovered", "net"):
                rows[f"{scenario_name(priced)}: {TITLES[measure]}"] = figures[0]
    return rows


def rolled_up(priced: Priced) -> tuple[list[str], Part]:
    """The rows that `--by` asks for, or else the lines."""
    if priced.options.by == "year":
        return list(map(str, priced.baseline.years)), "by_year"
    return (priced.groups, "by_group") if priced.options.by else (priced.matched.bill.items, "by_line")


def figures(priced: Priced, part: Part, shown: int | None = None) -> dict[str, Floats]:
    """The columns of any table of costs. Beside the cost itself, only the first `shown` levels are given."""
    rows: Rows = getattr(priced.baseline, part)
    columns, names = {"base cost": rows.base}, level_names(priced)
    columns |= {name: rows.percentiles["cost"][:, at] for name, at in _levels(priced).items()}
    others = {f"{m} ": values for m, values in rows.percentiles.items() if m not in ("cost", "escalation")}
    if priced.scenario and not priced.options.replay:
        others["assumed "] = getattr(priced.scenario, part).percentiles["cost"]
    for prefix, values in others.items():
        columns |= {prefix + name: values[:, at] for at, name in enumerate(names[:shown])}
    if priced.scenario and priced.options.replay:  # one future, so one figure
        columns["replayed"] = getattr(priced.scenario, part).percentiles["cost"][:, 0]
    return columns


def tables(priced: Priced) -> list[Table]:
    baseline, bill, total = priced.baseline, priced.matched.bill, figures(priced, "total", 2)
    levels = _levels(priced)
    rows = [[title, *_money(priced, row[[*levels.values()]])] for title, row in totals(priced).items()]
    first = Table("Summary", ["", *levels], rows, 1)

    def table(title: str, labels: dict[str, list[str]], columns: dict[str, Floats], shown: Ints) -> Table:
        cells = [[column[at] for at in shown] for column in labels.values()]
        cells += [_money(priced, column[shown]) for column in columns.values()]
        sums = [_money(priced, total[name])[0] if name in total else "" for name in columns]
        rows = [*map(list, zip(*cells, strict=True)), ["total", *[""] * (len(labels) - 1), *sums]]
        return Table(title, [*labels, *columns], rows, len(labels))

    names, part = rolled_up(priced)
    every, columns = np.arange(len(names)), figures(priced, part, 2)
    if by := priced.options.by:
        return [first, table(f"By {by}", {by: names}, columns, every)]
    labels = {"item": names} | ({"specification": bill.specifications} if any(bill.specifications) else {})
    labels["moves with"] = [basis(priced.matched, line) for line in range(len(names))]
    cut = f": the {SHOWN_LINES} largest of {len(names):,}" if len(names) > SHOWN_LINES else ""
    items = table(f"By item{cut}", labels, columns, _largest(priced, every, SHOWN_LINES))

    columns = figures(priced, "by_month", 2)
    columns |= {} if priced.scenario else {"P80 to date": baseline.to_date[:, 1]}
    months = list(map(month_text, baseline.months))
    return [first, table("By month", {"month": months}, columns, np.arange(len(months))), items]


def csv_table(priced: Priced) -> tuple[list[str], list[tuple[Any, ...]]]:
    """Under a scenario, its figures."""
    estimate, levels = priced.scenario or priced.baseline, priced.options.levels
    names, part = rolled_up(priced)
    others: dict[Measure, int] = {"recovered": 1, "net": len(levels), "currency": 2}
    rows, total = getattr(estimate, part).columns(levels, others), estimate.total.columns(levels, others)
    columns = {"item": [*names, "total"]} | {
        name: rows[name].tolist() + total[name].tolist() for name in rows
    }
    if any(priced.matched.bill.specifications) and not priced.options.by:
        columns["specification"] = [*priced.matched.bill.specifications, ""]
    return list(columns), list(zip(*columns.values(), strict=True))


def paragraphs(priced: Priced) -> list[list[str]]:
    parts = (conclusions(priced), _buy_or_wait(priced), cautions(priced))
    return list(filter(None, map(list, parts)))


def _money(priced: Priced, values: Iterable[float]) -> list[str]:
    """All the figures of a bill have the same decimals."""
    digits = 0 if np.abs(priced.baseline.by_line.base).sum() >= WHOLE_UNITS else 2
    return [f"{value:z,.{digits}f}" for value in values]


def basis(matched: Matched, line: int) -> str:
    """What moves a line's price."""
    lines, parts = matched.lines, []
    if lines.weights[line] or not np.isnan(lines.annual_rate[line]):
        parts.append(blend_text(lines.weights[line]) or f"flat {100 * lines.annual_rate[line]:g}% a year")
        if lines.price_month[line] != matched.base:
            parts.append(f"priced {month_text(lines.price_month[line])}")
        if lines.fixed_until[line] != NEVER:
            parts.append(f"fixed until {month_text(lines.fixed_until[line])}")
    else:
        parts.append("not escalated")
    if lines.exchange[line]:
        parts.append(f"paid in {matched.currencies[line]}")
    if lines.clause[line]:
        parts.append(f"clause {lines.clause[line].name}")
    return ", ".join(parts)


def conclusions(priced: Priced) -> Iterator[str]:
    yield from _allowance(priced, priced.baseline)
    if priced.scenario:
        supposed = [f"the moves that followed {priced.options.replay}"] if priced.options.replay else []
        yield f"Assuming {' and '.join([*supposed, *map(str, priced.assumptions)])}:"
        if priced.options.replay:
            (cost,), (base,) = priced.scenario.outcomes, priced.scenario.total.base
            chance = share(np.mean(priced.baseline.outcomes > cost)).capitalize()
            yield f"  The cost is {_money(priced, [cost])[0]}{_rise(cost, base, ' on the base cost')}."
            yield f"  {chance} of today's futures cost more than that."
        else:
            yield from (f"  {sentence}" for sentence in _allowance(priced, priced.scenario))
    shares = priced.baseline.risk_shares
    drivers = [line for line in np.argsort(-shares, kind="stable")[:DRIVERS] if shares[line] >= 0.005]
    if drivers:
        named = ", ".join(f"{_label(priced.matched, line)} {shares[line]:.0%}" for line in drivers)
        yield f"What drives the risk, by share of the total's variance: {named}."


def _allowance(priced: Priced, estimate: Estimate) -> Iterator[str]:
    (base,), (costs,), names = estimate.total.base, estimate.total.percentiles["cost"], level_names(priced)
    at = priced.options.levels.index(priced.options.carried_level)
    *shown, base_cost, allowance = _money(priced, [*costs, base, costs[at] - base])
    levels = "; ".join(f"{name} {shown[place]}" for name, place in _levels(priced).items())
    yield f"Base cost {base_cost}; {levels}."
    yield f"Allowance ({names[at]} less base): {allowance}{_rise(costs[at], base)}."
    if not np.isnan(rates := estimate.implied_rates[[0, at]]).any():
        yield f"Implied yearly rate: {rates[0]:+z.1%} at P50, {rates[1]:+z.1%} at {names[at]}."


def _rise(cost: float, base: float, on: str = "") -> str:
    return f", or {cost / base - 1:+z.1%}{on}" if base > 0 else ""


def _buy_or_wait(priced: Priced) -> Iterator[str]:
    """The largest lines that have a carrying cost."""
    estimate, asked = priced.baseline, np.flatnonzero(~np.isnan(priced.matched.lines.carrying_cost))
    month = month_text(month_of(priced.run["as_of"]))
    for line in _largest(priced, asked, SHOWN_LINES):
        item = _label(priced.matched, line)
        if np.isnan(estimate.break_even[line]):
            yield f"{item}: nothing is bought after {month}, so there is nothing to buy early."
            continue
        assumed = None if priced.options.replay else priced.scenario
        other = f" ({assumed.chance_dearer[line]:.0%} as assumed)" if assumed else ""
        yield (
            f"{item}: buying now, in {month}, breaks even at a rise of {estimate.break_even[line]:.1%}. "
            f"The chance that waiting costs more is {estimate.chance_dearer[line]:.0%}{other}."
        )
    if len(asked) > SHOWN_LINES:
        yield f"--out has the break-even rise of {len(asked) - SHOWN_LINES:,} more lines."


def cautions(priced: Priced, now: datetime | None = None) -> Iterator[str]:
    matched = priced.matched
    yield "Each total is taken over joint futures, so it is not the sum of the rows' percentiles."
    yield from doubts(matched, priced.baseline)
    if priced.options.currency:
        label = f"Taken to be in {matched.currency} already, for want of a currency"
        yield from _some_lines(matched, priced.baseline, label, ~np.array(matched.bill.currencies, bool))
    for assumption in priced.assumptions:
        follows = np.array([bool({*assumption.series} & {*dict(pairs)}) for pairs in matched.lines.weights])
        stepped = [matched.market[name] for name in assumption.series]
        if (matched.lines.price_month[follows] >= assumption.month).any():
            yield f"A price dated in or after the step is taken to include it already: {assumption}."
        elif any((prices.months[prices.periods < 0] >= assumption.month).any() for prices in stepped):
            yield f"This step is laid over published values, which may include it already: {assumption}."
    yield from (f"Check first: {warning}" for warning in priced.warnings[:WARNINGS])
    if len(priced.warnings) > WARNINGS:
        yield f"The report has {len(priced.warnings) - WARNINGS:,} more such warnings about these series."
    yield "Not covered: labour, margin and changes of scope. The ranges are for these series' prices alone."
    as_of = priced.run["as_of"]
    if (age := ((now or datetime.now(UTC).replace(tzinfo=None)) - as_of).days) > OLD_DAYS:
        yield (
            f"The snapshot is old: it stands for {as_of:%Y-%m-%d}, {age:,} days ago. "
            "Run `costcast run`, or get a newer copy."
        )


def doubts(matched: Matched, estimate: Estimate) -> Iterator[str]:
    """What the figures rest on, and what in the file they leave out."""
    lines, parts = matched.lines, []
    for bit, reason in enumerate(DOUBTS.values()):
        if part := sum(part for bits, part in estimate.doubted.items() if bits >> bit & 1):
            parts.append(f"{reason} {share(part)}")
    if parts:
        yield f"Share of the base cost that rests on: {'; '.join(parts)}."
    has_rate = ~np.isnan(lines.annual_rate)
    bases = np.array([clause and clause.base_date for clause in lines.clause], "datetime64[M]")
    is_priced_later = (matched.bill.price_months > bases) & (lines.price_month > matched.base)
    for label, is_meant in (
        ("Not escalated, for want of a series", ~lines.weights.astype(bool) & ~has_rate),
        ("At a flat rate, with no range", has_rate),
        ("Priced in a month of their own, and not the base month", lines.price_month != matched.base),
        (
            "Their clause also recovers the rise before their price_date, as it runs from its own base date",
            is_priced_later,
        ),
    ):
        yield from _some_lines(matched, estimate, label, is_meant)
    if rates := sorted({name for pairs in lines.exchange for name, _ in pairs}):
        yield f"Converted to {matched.currency} by {listing(rates, LISTED)}."
    yield from file_notes(matched)


def _some_lines(matched: Matched, estimate: Estimate, label: str, is_meant: Bools) -> Iterator[str]:
    if is_meant.any():
        costs = np.abs(estimate.by_line.base)
        items = listing([_label(matched, line) for line in np.flatnonzero(is_meant).tolist()])
        yield f"{label}: {items} ({share(costs[is_meant].sum() / (costs.sum() or 1.0))} of the base cost)."


def file_notes(matched: Matched) -> Iterator[str]:
    bill = matched.bill
    if bill.other_sheets:
        yield f"Read {bill.sheet.grid.place}, and not {listing(bill.other_sheets)}. --sheet chooses another."
    for label, listed in (
        ("Columns not used", bill.sheet.unused_headings()),
        ("Passed over as titles, sums or notes", bill.passed_over),
        ("Priced at quantity times unit price, which is not their amount", bill.disagreeing),
    ):
        if listed:
            yield f"{label}: {listing(listed, LISTED)}."


def _label(matched: Matched, line: int) -> str:
    return f"{matched.bill.items[line]} {matched.bill.specifications[line]}".rstrip()


def _largest(priced: Priced, lines: Ints, count: int) -> Ints:
    """In the bill's order."""
    return np.sort(lines[np.argsort(-np.abs(priced.baseline.by_line.base[lines]), kind="stable")[:count]])
