"""What the forecast is, and what has changed since the last one, in plain words."""

from collections.abc import Sequence

from cfreport.sections import Section
from cfreport.series import PublishedSeries, month_number
from cfreport.trust import verdict
from cfreport.wording import change, figure, listing
from warehouse.explain import PreviousForecast
from warehouse.report import SourceRow


def summary_lines(series: PublishedSeries, feeds: Sequence[str]) -> list[str]:
    line = f"{_last_value(series)} "
    if series.forecast:
        row, (label, _, reason) = series.headline, verdict(series)
        line += (
            f"The forecast for {series.when(row.period)} is {series.with_unit(row.p50)} "
            f"({change(row.p50 / series.base)}), with an 80% range of {figure(row.p10)} to "
            f"{figure(row.p90)}. Its P80 is {figure(row.p80)} ({change(row.p80 / series.base)})."
        )
        lines = [line, f"{label}. {reason}"]
    elif series.role == "price":
        lines = [f"{line}It has no forecast."]
    else:
        lines = [f'{line}It is an indicator, so it gets no forecast. To get one, set its role to "price".']
    return [*lines, f"It feeds the forecast of {listing(feeds)}."] if feeds else lines


def _last_value(series: PublishedSeries) -> str:
    if series.last_value is None or series.last_period is None:
        return "It has no value for a finished period yet."
    text = f"The last value is {series.with_unit(series.last_value)}, for {series.when(series.last_period)}"
    month = month_number(series.last_period) - 12
    before = series.history.get(month, 0)
    if series.role == "price" and before > 0 and series.statuses.get(month) not in ("imputed", "carried"):
        text += f": {change(series.last_value / before)} on a year before"
    return f"{text}."


def source_line(series: PublishedSeries, source: SourceRow | None) -> str:
    text = f"Source: {series.source}. {series.frequency.capitalize()}"
    if series.tax_basis:
        text += f", tax {series.tax_basis}"
    if series.last_period:
        text += f", up to {series.when(series.last_period)}"
    if source and source.succeeded_at:
        text += f"; last read on {source.succeeded_at.date()}"
    return text + (", and failing since." if source and source.error else ".")


def changes_section(series: PublishedSeries, before: PreviousForecast | None) -> Section:
    if not before:
        return Section("What changed", ["This is the first forecast that was published for this series."])
    line = (
        f"The forecast before this one was published on {before.published_at.date()}, "
        f"from the data up to {series.when(before.origin)}."
    )
    if before.known_period:
        line += (
            f" It expected {figure(before.expected)} for {series.when(before.known_period)}, "
            f"which came in at {figure(before.actual)} ({change(before.actual / before.expected)})."
        )
    elif before.origin == series.origin:
        line += (
            " It had the same last period: revised or related data, a retraining or a setting replaced it."
        )
    lines = [line]
    if row := next((row for row in series.forecast if row.period == before.period), None):
        moved, level = row.p50 / before.forecast, series.base / before.last_price
        lines.append(
            f"The forecast for {series.when(row.period)} went from {figure(before.forecast)} to "
            f"{figure(row.p50)} ({change(moved)}). The price that it starts from moved {change(level)}, "
            f"and the models' view of what follows {change(moved / level)}."
        )
    return Section("What changed", lines)
