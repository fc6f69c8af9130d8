"""The tables that let a bid be audited: the result, the bill, the run and the values used."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from cfmodels.costing.escalation import percentiles
from cfmodels.series import Floats, first_day, month_text
from cfreport.estimate import Sheet, estimate_workbook
from cfreport.sheets import MONEY, MONTH, PERCENT, PRICE, TEXT, Column
from flows.pricing import summary
from flows.pricing.basket import Priced
from flows.pricing.catalog import blend_text
from flows.pricing.lines import Matched
from flows.pricing.market import DOUBTS
from warehouse.basket import PublishedRun

METHOD = (
    "Each month's spending is multiplied by its series' value in that month over its value in the price "
    "month. That is done on every joint future first, so percentiles do not add."
)
VALUES = [
    Column("series", width=24),
    Column("month", MONTH),
    Column("kind"),
    *(Column(level, PRICE) for level in ("P50", "P80", "P90")),
    Column("rests on", TEXT, 60),
]

Cells = dict[Column, Sequence[Any]]


def workbook(priced: Priced) -> bytes:
    names, totals = summary.level_names(priced), summary.totals(priced)
    figures = {"Base cost": totals.pop("base cost")[0]}
    for title, values in totals.items():
        figures |= {f"{title.capitalize()}, {name}": value for name, value in zip(names, values, strict=True)}
    return estimate_workbook(figures, _notes(priced), _sheets(priced))


def provenance(matched: Matched, run: PublishedRun) -> Iterator[tuple[str, Any]]:
    yield "Base month", month_text(matched.base)
    yield "Currency", matched.currency or "that of the bill"
    yield "Bill", matched.bill.sheet.grid.place
    yield "SHA-256 of its file", matched.bill.sha256
    yield "Priced at (UTC)", f"{datetime.now(UTC):%Y-%m-%d %H:%M}"
    yield "Run", run["run_id"]
    yield "Run as of (UTC)", f"{run['as_of']:%Y-%m-%d %H:%M}"
    yield "Published at (UTC)", f"{run['published_at']:%Y-%m-%d %H:%M}"
    yield "Data fingerprint", run["fingerprint"]
    yield "Costcast version", run["version"]


def _notes(priced: Priced) -> Iterator[tuple[str, Any]]:
    for title, sentences in (
        ("Result", summary.conclusions(priced)),
        ("Bear in mind", summary.cautions(priced)),
    ):
        yield from (("" if index else title, sentence) for index, sentence in enumerate(sentences))
    yield from provenance(priced.matched, priced.run)
    yield "Settings", priced.run["settings"]
    yield "Method", METHOD


def _sheets(priced: Priced) -> Iterator[Sheet]:
    matched, baseline = priced.matched, priced.baseline
    total = summary.figures(priced, "total")

    def costs(name: str, labels: Cells, part: summary.Part, more: Cells) -> Sheet:
        figures = summary.figures(priced, part)
        cells = (
            labels | {Column(title, MONEY, 15): values.tolist() for title, values in figures.items()} | more
        )
        last = ["total", *[None] * (len(labels) - 1), *(float(values[0]) for values in total.values())]
        return Sheet(name, list(cells), zip(*cells.values(), strict=True), last)

    if by := priced.options.by:
        names, part = summary.rolled_up(priced)
        yield costs(f"By {by}", {Column(by, width=32): names}, part, {})

    shares = {
        "share of the risk": baseline.risk_shares,
        "break-even rise": baseline.break_even,
        "chance that waiting costs more": baseline.chance_dearer,
    }
    more = _filled({Column(title, PERCENT, 16): _blanked(values) for title, values in shares.items()})
    labels = _filled(_labels(matched))
    labels[Column("moves with", width=32)] = [
        summary.basis(matched, at) for at in range(len(matched.lines.cost))
    ]
    yield costs("Items", labels, "by_line", more)

    to_date = zip(summary.level_names(priced), baseline.to_date.T.tolist(), strict=True)
    more = {Column(f"{level} to date", MONEY, 15): values for level, values in to_date}
    labels = {Column("month", MONTH): list(map(first_day, baseline.months))}
    yield costs("Months", labels, "by_month", more)
    cells = _bill(matched)
    yield Sheet("Bill", list(cells), zip(*cells.values(), strict=True))
    yield Sheet("Values used", VALUES, _values(priced))


def _labels(matched: Matched) -> Cells:
    bill = matched.bill
    return {
        Column("item", width=32): bill.items,
        Column("specification", width=20): bill.specifications,
        Column("code"): bill.codes,
    }


def _bill(matched: Matched) -> Cells:
    """As it was understood, for `basket` to read again. What the options set is left for them to set anew."""
    bill, lines = matched.bill, matched.lines
    cells: Cells = {
        Column("item", width=32): bill.items,
        Column("series", width=20): [blend_text(weights, 15) or None for weights in matched.series],
        Column("quantity", "#,##0.0##"): bill.quantities.tolist(),
        Column("unit_price", PRICE): bill.unit_prices.tolist(),
        Column("start", MONTH): bill.starts.tolist(),
        Column("end", MONTH): bill.ends.tolist(),
        Column("curve"): [curve or None for curve in bill.curves],
        Column("price_date", MONTH): bill.price_months.tolist(),
        Column("fixed_until", MONTH): bill.fixed_until.tolist(),
        Column("annual_rate", PERCENT, 14): _rates(bill.annual_rates),
        Column("carrying_cost", PERCENT, 14): _rates(bill.carrying_costs),
        Column("row in the file", "0"): (bill.sheet.rows + 1).tolist(),
        Column("default curve"): [matched.curve] * len(bill.items),
    }
    cells |= _filled(
        _labels(matched) | {Column("currency"): matched.currencies, Column("clause"): bill.clauses}
    )
    if len(scheduled := [at for at, schedule in enumerate(lines.schedule) if schedule is not None]):
        months = np.arange(lines.start[scheduled].min(), lines.end[scheduled].max() + 2)
        shares = np.full((len(months), len(bill.items)), np.nan)
        for at in scheduled:
            shares[lines.start[at] - months[0] : lines.end[at] - months[0] + 1, at] = lines.schedule[at]
        cells |= {
            Column(month_text(m), PERCENT): _blanked(row) for m, row in zip(months, shares, strict=True)
        }
    return cells


def _values(priced: Priced) -> Iterator[list[Any]]:
    for name, months in priced.baseline.used.items():
        prices = priced.matched.market[name]
        values, doubts = prices.at(months, prices.futures.shape[1] or 1)
        is_forecast = prices.periods[np.searchsorted(prices.months, months)] >= 0
        for month, row, bits, is_ahead in zip(
            months, percentiles(values).tolist(), doubts, is_forecast, strict=True
        ):
            reasons = "; ".join(reason for bit, reason in enumerate(DOUBTS.values()) if bits >> bit & 1)
            yield [name, first_day(month), "forecast" if is_ahead else "actual", *row, reasons or None]


def _filled(cells: Cells) -> Cells:
    return {column: values for column, values in cells.items() if set(values) - {None, ""}}


def _blanked(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def _rates(shares: Floats) -> list[float | str | None]:
    """A bare number of 1 or more would be read again as a percentage."""
    return [f"{share:.10%}" if share and abs(share) >= 1 else share for share in _blanked(shares)]
