"""What the forecast is, and what has changed since the last one, in plain words."""

from collections.abc import Sequence

from cfreport.outlook import Outlook, Row
from cfreport.verdicts import change, counted
from cfreport.wording import figure, listing


def summarise(outlook: Outlook, year_ago: float | None, feeds: Sequence[str]) -> list[str]:
    lines = ["It has no value for a finished period yet."]
    if outlook.last_value is not None:
        price, when = _price(outlook, outlook.last_value), outlook.when(outlook.last_period)
        last = f"The last value is {price}, for {when}"
        lines = [
            f"{last}: {change(outlook.last_value / year_ago)} on a year before." if year_ago else f"{last}."
        ]
    if outlook.steps:
        step = outlook.headline
        lines.append(
            f"The forecast for {outlook.when(step.period)} is {_price(outlook, step.p50)} "
            f"({change(step.p50 / outlook.base)}), with an 80% range of {figure(step.p10)} to "
            f"{figure(step.p90)}. Its P80 is {figure(step.p80)} ({change(step.p80 / outlook.base)})."
        )
    elif outlook.role == "price":
        lines.append("It has no forecast.")
    else:
        lines.append('It is an indicator, so it gets no forecast. To get one, set its role to "price".')
    if record := outlook.backtest:
        lines.append(
            f"In {counted(record['n'], 'backtest')}, the forecast {counted(record['months'], 'month')} ahead "
            f"missed by {record['mape']:.1f}% on average."
        )
    return [*lines, f"It feeds the forecast of {listing(feeds)}."] if feeds else lines


def tell_changes(outlook: Outlook, previous: Sequence[Row]) -> list[str]:
    if not previous:
        return ["This is the first forecast that was published for this series."]
    before = previous[0]
    lines = [
        f"The forecast before this one was published on {before['published_at']:%Y-%m-%d}, "
        f"from the data up to {outlook.when(before['origin'])}."
    ]
    if known := [row for row in previous if row["actual"] is not None]:
        newest = known[-1]
        lines.append(
            f"It expected {figure(newest['forecast'])} for {outlook.when(newest['period'])}, "
            f"which came in at {figure(newest['actual'])} ({change(newest['actual'] / newest['forecast'])})."
        )
    elif before["origin"] == outlook.origin:
        lines.append(
            "It had the same last period: revised or related data, a retraining or a setting replaced it."
        )
    old = {row["period"]: row["forecast"] for row in previous}
    if shared := [step for step in outlook.steps[: outlook.headline.horizon] if step.period in old]:
        step = shared[-1]
        moved, level = step.p50 / old[step.period], outlook.base / before["last_price"]
        lines.append(
            f"The forecast for {outlook.when(step.period)} went from {figure(old[step.period])} to "
            f"{figure(step.p50)} ({change(moved)}). The price that it starts from moved {change(level)}, "
            f"and the models' view of what follows {change(moved / level)}."
        )
    return lines


def _price(outlook: Outlook, value: float) -> str:
    if not outlook.unit:
        return figure(value)
    is_base = "=" in outlook.unit or outlook.unit[0].isdigit()  # such as 2020 = 100
    return f"{figure(value)} ({outlook.unit})" if is_base else f"{figure(value)} {outlook.unit}"
