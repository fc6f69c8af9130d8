"""Why the published forecast differs from the last price: `forecast_reasons` in words and as a waterfall."""

import math
from collections.abc import Sequence

from cfreport.glossary import REASONS
from cfreport.sections import Bars, Section, waterfall
from cfreport.series import PublishedSeries
from cfreport.wording import change, figure
from warehouse.explain import ReasonRow


def reasons_section(series: PublishedSeries, reasons: Sequence[ReasonRow], markets: Sequence[str]) -> Section:
    base, forecast, decimals = series.base, series.headline.p50, _decimals(series.base)
    start, end = series.when(series.origin), series.when(series.headline.period)
    title = f"Why {figure(forecast)} for {end}"
    shown = [row for row in reasons if round(row.amount, decimals)]
    if not shown:
        return Section(title, [f"Nothing points up or down, so the forecast stays at the price of {start}."])

    def signed(amount: float) -> str:
        return f"{amount:+z,.{decimals}f} ({change(1 + amount / base)})"

    lines = [f"From {series.with_unit(base)} in {start}, the forecast moves by {signed(forecast - base)}."]
    for row in shown:
        meaning = f": {REASONS[row.reason]}" if row.reason in REASONS else ""
        if row.reason == "markets" and markets:
            meaning += f", mostly in {'; '.join(markets)}"
        lines.append(f"{row.reason.capitalize()}, {signed(row.amount)}{meaning}.")
    steps = [(row.reason.capitalize(), row.amount, signed(row.amount)) for row in shown]
    bars = waterfall(steps, (f"Change to {end}", forecast - base, signed(forecast - base)))
    axis = f"Change from the last price{f', in {series.unit}' if series.unit else ''}"
    return Section(title, lines, [Bars("", bars, axis, is_wide=True)])


def _decimals(price: float) -> int:
    """As many as the price is written with."""
    return 0 if price >= 1000 else 2 if price >= 1 else 2 - math.floor(math.log10(price))
