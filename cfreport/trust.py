"""How far a forecast can be trusted: one verdict with its reason, and what is wrong with its data."""

from itertools import groupby
from typing import NamedTuple

from cfreport.glossary import TERMS
from cfreport.series import PublishedSeries
from cfreport.wording import counted, sentence
from warehouse.report import ForecastRow

BEATS, USE_RANGE, UNTESTED = LABELS = ("Beats last price", "Use the range", "Untested")
FEW_TESTS = 5


class Verdict(NamedTuple):
    label: str = ""
    brief: str = ""  # the reason, for a table's cell
    reason: str = ""


def label(row: ForecastRow) -> str:
    return BEATS if row.has_skill else USE_RANGE if row.is_tested else UNTESTED


def verdict(series: PublishedSeries) -> Verdict:
    """About the forecast a year ahead, or as far as it goes."""
    if not series.forecast:
        return Verdict()
    headline, record = series.headline, series.backtest
    ahead = counted(series.months_ahead(headline), "month")
    if not headline.is_tested and series.material:
        reason = f"It is one supplier's price of {series.material}, and takes that forecast and its range."
        return Verdict(UNTESTED, "moves with its material", reason)
    if not headline.is_tested and "carried" in series.statuses.values():
        reason = "It has too few quotes to be checked itself. Its range is its index's, plus its own scatter."
        return Verdict(UNTESTED, "follows an index", reason)
    if not (headline.is_tested and record):
        reason = (
            f"The history is too short to check a forecast {ahead} ahead, so allow for more than its range."
        )
        return Verdict(UNTESTED, "too short a history", reason)
    tests = counted(record.n, "backtest")
    reason = f"In {tests}, the forecast {ahead} ahead missed by {record.mape:.1f}% on average. "
    if headline.has_skill:
        reason += "Repeating the last price did clearly worse, so the direction carries weight."
    else:
        reason += (
            "Luck could explain its lead over repeating the last price"
            if (record.skill or 0) >= 0.005
            else "Repeating the last price did at least as well"
        )
        reason += ", so read little into the direction."
        if proven := _proven_horizons(series):
            reason += f" The direction is proven only for {proven} ahead."
    brief = f"average miss {record.mape:.1f}%" + (f", in only {tests}" if record.n < FEW_TESTS else "")
    return Verdict(label(headline), brief, reason)


def flags(series: PublishedSeries) -> list[str]:
    raised = {
        "No forecast": series.role == "price" and not series.forecast,
        "Stale": series.is_stale,
        "Expired": series.is_expired,
        "Old forecast": series.is_behind,
        "Fallback": series.is_fallback,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]


def cautions(series: PublishedSeries) -> list[str]:
    """What is wrong with the data, or with the way that the forecast was made."""
    lines = []
    if series.is_stale:
        lines.append(
            f"Stale: the last value is for {series.when(series.last_period)}, and the next is overdue."
        )
    if series.is_expired:
        lines.append(f"Expired: {series.when(series.headline.period)} is already past.")
    if series.is_behind:
        lines.append(
            f"This is an old forecast: it starts, and counts changes, from {series.when(series.origin)}."
        )
    if series.is_fallback:
        lines.append(f"Fallback: {TERMS['Fallback'].lower()}")
    notes = [part for part in (series.note or "").split("; ") if part and not part.startswith("stale:")]
    return [*lines, sentence("; ".join(notes))] if notes else lines


def _proven_horizons(series: PublishedSeries) -> str:
    """Such as `1 to 3 and 9 months`."""
    spans = []
    for has_skill, rows in groupby(series.forecast, key=lambda row: row.has_skill):
        if has_skill:
            months = [series.months_ahead(row) for row in rows]
            spans.append(f"{months[0]} to {months[-1]}" if len(months) > 1 else str(months[0]))
    listed = " and ".join(filter(None, [", ".join(spans[:-1]), *spans[-1:]]))
    return listed and f"{listed} month{'' if listed == '1' else 's'}"
