"""How a bill is to be read and priced, as people type it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cfingest.bills.bill import CURVES, parse_curve
from cfingest.bills.sheet import Layout
from cfingest.parsing.currencies import parse_currency
from cfingest.parsing.periods import parse_period
from cfmodels.costing.escalation import LEVELS
from cfmodels.series import month_of
from cfreport.wording import unknown
from flows.project.contracts import JobSettings
from flows.project.errors import UsageError

GROUPINGS = ("code", "series", "year")
MAX_RISE = 100.0  # as a share; more is a slip of the keyboard


@dataclass(frozen=True)
class BasketOptions:
    """The options of `costcast basket`. A wrong one is a `UsageError`."""

    base: str
    curve: str | None = None
    by: str | None = None
    percentile: float | None = None
    currency: str | None = None
    tax: str | None = None
    replay: str | None = None
    assume: Sequence[str] = ()
    columns: Sequence[str] = ()  # each HEADING=field
    sheet: str | None = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        parse_month(self.base, "--base")
        if self.curve is not None and not parse_curve(self.curve):
            raise UsageError(unknown("curve", self.curve, CURVES))
        for option, given, valid in (
            ("--by", self.by, GROUPINGS),
            ("--tax", self.tax, ("included", "excluded")),
            ("--decimal", self.decimal, (".", ",")),
        ):
            if given not in (None, *valid):
                raise UsageError(f"{option} takes {' or '.join(valid)} and not '{given}'.")
        if self.percentile is not None and not 1 <= self.percentile <= 99:
            raise UsageError("--percentile takes a number from 1 to 99, such as 70.")
        if self.currency is not None and not parse_currency(self.currency):
            raise UsageError(f"--currency takes a code such as EUR, and not '{self.currency}'.")
        if wrong := [text for text in self.columns if "=" not in text]:
            raise UsageError(
                f"--column takes a heading and its field, such as Menge=quantity, not '{wrong[0]}'."
            )

    @classmethod
    def of_job(cls, job: JobSettings) -> "BasketOptions":
        given = job.model_dump(include={"base", "curve", "currency", "tax", "sheet", "decimal", "day_first"})
        return cls(**given, columns=[f"{heading}={field}" for heading, field in job.columns.items()])

    @property
    def base_month(self) -> int:
        return parse_month(self.base, "--base")

    @property
    def levels(self) -> tuple[float, ...]:
        """P50, P80 and P90, and then any other that is asked for."""
        return tuple(dict.fromkeys((*LEVELS, self.carried_level)))

    @property
    def carried_level(self) -> float:
        """The one that sets the allowance."""
        return (self.percentile or 80) / 100

    @property
    def layout(self) -> Layout:
        pairs = (text.rpartition("=") for text in self.columns)
        given: dict[str, Any] = {"decimal": self.decimal, "tax": self.tax, "day_first": self.day_first}
        return Layout(
            self.sheet, columns={heading: field.strip().lower() for heading, _, field in pairs}, **given
        )


class Change(NamedTuple):
    """By a share, or by an amount in the series' own unit."""

    name: str
    share: float = 0.0
    amount: float = 0.0

    def __str__(self) -> str:
        return f"{self.name} {self.amount:+,.10g}" if self.amount else f"{self.name} {100 * self.share:+g}%"


def parse_change(text: str, example: str) -> Change:
    """An amount needs its sign, since `cement=10` could be a new price.

    >>> parse_change("cement=+10%", "")
    Change(name='cement', share=0.1, amount=0.0)
    """
    name, _, size = (part.strip() for part in text.rpartition("="))
    size = unicodedata.normalize("NFKC", size).replace("−", "-").replace(" ", "")
    if not name or not re.fullmatch(r"(?=[-+]|.*%)[-+]?(?:\d*\.\d+|\d{1,18}(?:,\d\d?)?)%?", size):
        raise UsageError(
            f"'{text}' is not a change such as {example}. An amount has a sign and no commas: +1200."
        )
    number = float(size.rstrip("%").replace(",", "."))
    if not size.endswith("%"):
        return Change(name, amount=number)
    if not -1 < number / 100 <= MAX_RISE:
        raise UsageError(f"The change in '{text}' must be above -100% and at most {MAX_RISE:+.0%}.")
    return Change(name, share=number / 100)


def parse_month(text: str, option: str) -> int:
    if not (period := parse_period(text.strip())):
        raise UsageError(f"{option} takes a month such as 2026-03, not '{text}'.")
    return month_of(period[0])
