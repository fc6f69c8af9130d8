"""A bill's lines, and when their money is spent."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from cfmodels.costing.prices import Ints
from cfmodels.series import Floats

NEVER = -(10**6)  # a month before all others

Weights = tuple[tuple[str, float], ...]
"""Series, each with the share of a price that it moves. The rest of the price is fixed."""


@dataclass(frozen=True, eq=False)
class Lines:
    """One array for each column. Money is in each line's own currency."""

    cost: Floats  # at the price of `price_month`
    unit_price: Floats
    weights: NDArray[np.object_]  # `Weights`; none for a line that follows `annual_rate` or nothing
    start: Ints
    end: Ints  # inclusive
    curve: NDArray[np.str_]  # even, s-curve or midpoint
    schedule: NDArray[np.object_]  # None, or in place of the curve the share of each month from `start`
    price_month: Ints
    fixed_until: Ints  # the price holds through this month, and then catches up
    annual_rate: Floats  # NaN for none
    carrying_cost: Floats  # a share of the price for each year in stock; NaN for none
    exchange: NDArray[np.object_]  # the exchange rates that convert it, each with the power 1 or -1
    clause: NDArray[np.object_]  # a `Clause` or None
    ordered: Floats  # the share of the quantity that orders have fixed
    order_cost: Floats  # what those orders cost

    def take(self, rows: Ints) -> "Lines":
        return Lines(*(getattr(self, column.name)[rows] for column in fields(self)))


def spend_shares(lines: Lines, months: Ints) -> Floats:
    """(line, month) shares of each line's cost. A midpoint between two months gives half to each."""
    duration = (lines.end - lines.start + 1)[:, None]
    elapsed = np.append(months, months[-1] + 1) - lines.start[:, None]
    spent = (elapsed / duration).clip(0, 1)
    if (is_curved := lines.curve == "s-curve").any():
        spent[is_curved] = 3 * spent[is_curved] ** 2 - 2 * spent[is_curved] ** 3
    if (is_midpoint := lines.curve == "midpoint").any():
        spent[is_midpoint] = (np.sign(2 * elapsed - duration)[is_midpoint] + 1) / 2
    for line, schedule in enumerate(lines.schedule):
        if schedule is not None:
            spent[line] = np.append(0, schedule.cumsum())[elapsed[line].clip(0, len(schedule))]
    return np.diff(spent)


def open_and_committed(lines: Lines, shares: Floats, months: Ints, now: int) -> tuple[Floats, Floats]:
    """(line, month) spending that is still open, at the bill's price, and that is ordered, at the orders'.

    Orders first cover what was due before `now`, since that has been bought, and then all later months alike.
    """
    if not lines.ordered.any():
        return lines.cost[:, None] * shares, np.zeros(shares.shape)
    is_past, ordered = months < now, lines.ordered[:, None].clip(max=1)
    past = shares[:, is_past].sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        covers = np.where(is_past, ordered / past, (ordered - past) / (1 - past))
        covered = shares * np.where(ordered == 1, 1, np.nan_to_num(covers).clip(0, 1))
        committed = np.nan_to_num(covered / ordered) * lines.order_cost[:, None]
    return lines.cost[:, None] * (shares - covered), committed
