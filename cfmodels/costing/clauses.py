"""Price-adjustment clauses. FIDIC 13.7 and 13.8, NEC X1, GB 50500 and highway triggers are one formula:

    adjustment = value of the month's work x sum of weight x (current index / base index - 1)

They differ in which month's index counts, in which version of it, and in the part of a move that is paid.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.costing.lines import NEVER, Weights
from cfmodels.costing.prices import Ints
from cfmodels.series import Floats

Days = NDArray[np.datetime64]
Read = Callable[[str, Ints], Floats]  # a series' (month, path) values
RECENT = 12  # the releases that show how late a series comes out
ROUNDING = 1e-12  # 105 / 100 - 1 reaches a trigger of 5%


@dataclass(frozen=True, eq=False)
class Releases:
    """When each month of a series was first published, and how it has been revised since."""

    months: Ints  # ascending
    days: Days
    first_ratios: Floats  # the value as first published, over today's
    today: np.datetime64

    def newest_on(self, days: Days) -> Ints:
        """The newest month that is out on each day. Releases to come are as prompt as the recent ones."""
        newest = np.where(self.days <= days[:, None], self.months, NEVER).max(axis=1, initial=NEVER)
        if not len(self.months):
            return newest
        delay = max((_months(self.days) - self.months)[-RECENT:].min(), 0)
        return np.where(days > self.today, np.maximum(newest, _months(days) - delay), newest)

    def to_first(self, months: Ints) -> Floats:
        """What turns today's value of each month into the first published."""
        return np.where(self.months == months[:, None], self.first_ratios - 1, 0).sum(axis=1) + 1


class Term(NamedTuple):
    """One index's part in a month's adjustment."""

    series: str
    weight: float
    base_month: int
    base_value: float
    month: int
    value: float
    paid_move: float
    factor: float  # the share of the work's value that it adds


class Moves(NamedTuple):
    """One index's part in the adjustment of several months. Values are (month, path)."""

    base_month: int
    base: Floats
    months: Ints
    values: Floats
    paid: Floats


@dataclass(frozen=True, eq=False)
class Clause:
    name: str
    form: str | None
    weights: Weights
    base_date: np.datetime64
    releases: Mapping[str, Releases]
    band: float = 0.0  # only the part of an index's move beyond this is paid
    trigger: float = 0.0  # all of a move is paid, once it reaches this
    cap: float = np.inf  # of the adjustment, up or down, as a share of the work's value
    lag_days: int = 0
    values: Literal["latest", "first", "final"] = "latest"
    completion: int | None = None  # the month in which the works should be complete
    is_target: bool = False  # NEC Options C and D, whose work is valued at current cost

    @property
    def is_per_unit(self) -> bool:
        """GB 50500's band method compares prices, where the others compare indexes."""
        return self.form == "gb50500_band"

    def base_month(self, series: str) -> int:
        return int(self._months_on(series, np.array([self.base_date]))[0])

    def index_months(self, series: str, months: Ints) -> Ints:
        """The month whose index applies to each month's work."""
        last_days = (months + 1).astype("datetime64[M]").astype("datetime64[D]") - 1
        return self._months_on(series, last_days - self.lag_days)

    def _months_on(self, series: str, days: Days) -> Ints:
        return self.releases[series].newest_on(days) if self.form == "nec_x1" else _months(days)

    def paid_move(self, base: Floats, current: Floats, bid_price: float) -> Floats:
        """The part of one index's move that is paid, as a share of the base index or of the bid price."""
        if self.is_per_unit:
            upper = np.maximum(bid_price, base) * (1 + self.band)
            lower = np.minimum(bid_price, base) * (1 - self.band)
            return (current - current.clip(lower, upper)) / bid_price
        move = current / base - 1
        if self.trigger:
            return move * (np.abs(move) >= self.trigger - ROUNDING)
        return move - move.clip(-self.band, self.band) if self.band else move

    def factors(self, months: Ints, bid_price: float, read: Read) -> Floats:
        """(month, path) adjustment factors, on the versions of the values that the clause names."""

        def as_first_published(series: str, wanted: Ints) -> Floats:
            return read(series, wanted) * self.releases[series].to_first(wanted)[:, None]

        version = as_first_published if self.values == "first" else read
        choices = (self._formula(worked, bid_price, version)[0] for worked in self._choices(months))
        return reduce(np.minimum, choices)

    def terms(self, month: int, bid_price: float, read: Callable[[str, int], float]) -> list[Term]:
        """The working behind one month's factor, on the values that `read` gives."""

        def read_one(series: str, wanted: Ints) -> Floats:
            return np.array([[read(series, wanted.item())]])

        choices = (self._formula(worked, bid_price, read_one) for worked in self._choices(np.array([month])))
        factor, moves = min(choices, key=lambda choice: choice[0].item())
        terms = []
        for (series, weight), (first, *arrays) in zip(self.weights, moves, strict=True):
            base, last, value, paid = (np.asarray(array).item() for array in arrays)
            terms.append(Term(series, weight, first, base, last, value, paid, weight * paid))
        total = sum(term.factor for term in terms)
        return [term._replace(factor=term.factor * (factor.item() / total if total else 1)) for term in terms]

    def _choices(self, months: Ints) -> list[Ints]:
        """The months whose factors may apply to each month's work. The lowest counts.

        For late work, NEC freezes the factor, and the other forms take whichever favours the employer.
        """
        if self.completion is None or months[-1] <= self.completion:
            return [months]
        frozen = np.minimum(months, self.completion)
        return [frozen] if self.form == "nec_x1" else [frozen, months]

    def _formula(self, worked: Ints, bid_price: float, read: Read) -> tuple[Floats, list[Moves]]:
        """The (month, path) share of the work's value that is paid, and each index's moves."""
        total, moves = np.zeros((len(worked), 1)), []
        for series, weight in self.weights:
            first, months = self.base_month(series), self.index_months(series, worked)
            base, values = read(series, np.array([first])), read(series, months)
            moves.append(Moves(first, base, months, values, self.paid_move(base, values, bid_price)))
            total = total + weight * moves[-1].paid
        total = total.clip(-self.cap, self.cap)
        return total / (1 + total) if self.is_target else total, moves


def _months(days: Days) -> Ints:
    return days.astype("datetime64[M]").astype(np.int64)
