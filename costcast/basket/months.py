"""Months as a bill spells them, and as costing counts them: from 1970-01."""

from datetime import date

from cfingest.periods import Period, parse_period
from flows.errors import UsageError
from flows.wording import STEPS


def first_and_last(period: Period) -> tuple[int, int]:
    day, frequency = period
    first = (day.year - 1970) * 12 + day.month - 1
    return first, first + max(STEPS[frequency], 1) - 1


def parse_month(text: str, option: str) -> int:
    if not (period := parse_period(text.strip())):
        raise UsageError(f"{option} takes a month such as 2026-03, not '{text}'.")
    return first_and_last(period)[0]


def first_day(month: int) -> date:
    return date(1970 + int(month) // 12, int(month) % 12 + 1, 1)
