"""Months as a bill spells them, and as costing counts them: from 1970-01."""

from cfingest.batch import MONTHS_IN
from cfingest.parsing.periods import Period, parse_period
from cfmodels.series import month_of
from flows.project.errors import UsageError


def first_and_last(period: Period) -> tuple[int, int]:
    day, frequency = period
    first = month_of(day)
    return first, first + max(MONTHS_IN[frequency], 1) - 1


def parse_month(text: str, option: str) -> int:
    if not (period := parse_period(text.strip())):
        raise UsageError(f"{option} takes a month such as 2026-03, not '{text}'.")
    return first_and_last(period)[0]
