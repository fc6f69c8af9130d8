"""A quote that is out of line with its index: the buyer's case for negotiating."""

from collections.abc import Iterator

import numpy as np

from cfmodels.following.carrying import Tie
from cfmodels.series import first_day
from cfreport.wording import command, figure, listing, period_text
from flows.alerts.grouping import keep_current
from flows.alerts.outbox import Condition
from flows.modelling.history import History
from flows.modelling.session import history_of
from flows.project.run import Run
from warehouse.derived import read_catalog

CHANCE = 0.03  # of a quote this far from what its index implies
SMALLEST = 0.04  # a share of the price; less is not worth a call
RECENT_MONTHS = 12


def check_quotes(run: Run) -> None:
    units = {entry["series"]: entry["unit"] for entry in read_catalog(run.db)}
    keep_current(run, ["quote"], list(_out_of_line(history_of(run), units)))


def _out_of_line(history: History, units: dict[str, str | None]) -> Iterator[Condition]:
    """A supplier's quote is judged as its material's, which it is part of."""
    for name, tie in history.plan.ties.items():
        if tie.own.is_supplier or not tie.check or tie.own.end < history.plan.newest - RECENT_MONTHS:
            continue
        excess = tie.own.values[-1] / tie.check.implied - 1
        if tie.check.chance < CHANCE and abs(excess) >= SMALLEST:
            message = _describe(history, tie, excess, f" {units[name]}" if units[name] else "")
            yield Condition("quote", name, "warning", message)


def _describe(history: History, tie: Tie, excess: float, unit: str) -> str:
    series = tie.own
    sellers = [
        name for name in history.suppliers.get(series.name, ()) if history.panel[name].end == series.end
    ]
    quoted = history.panel[sellers[0]] if len(sellers) == 1 else series
    quote = quoted.values[-1]
    implied = quote / (1 + excess)
    before = series.months[~np.isnan(series.actuals)][-2]
    advice = (
        "Ask the supplier what else has changed, or negotiate"
        if excess > 0
        else "Check that the specification, the unit and the terms are the same"
    )
    return (
        f"{quoted.name} was quoted at {figure(quote)}{unit} for "
        f"{period_text(first_day(series.end), series.step)}, {abs(excess):.1%} "
        f"({figure(abs(quote - implied))}{unit}) {'above' if excess > 0 else 'below'} the {figure(implied)} "
        f"that {listing([index.name for index in tie.indexes])} implies from the quotes up to "
        f"{period_text(first_day(before), series.step)}. {advice}; see {command('explain', series.name)}."
    )
