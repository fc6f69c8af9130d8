"""A series' prices and forecast as a chart, which templates/prices.js draws, a sparkline and a table."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from cfreport.sections import Figure, Table, shortened
from cfreport.series import PublishedSeries, month_number
from cfreport.trust import label
from cfreport.wording import change, figure
from warehouse.report import EarlierForecast

CHART_PERIODS = 120
SPARK_WIDTH, SPARK_HEIGHT = 240, 64
SPARK_MONTHS, SPARK_LEAST_PERIODS = 36, 10


@dataclass
class Curve:
    start: int  # a month number
    values: Sequence[float | None]  # one a period


@dataclass
class ForecastCurves:
    """Each curve starts from the value at the origin. The other fields are month numbers."""

    p10: Curve
    p50: Curve
    p80: Curve
    p90: Curve
    headline: int
    tested_to: int
    past_to: int


@dataclass
class PriceChart(Figure):
    step: int
    unit: str
    history: Curve
    statuses: dict[int, str]
    forecast: ForecastCurves | None
    earlier: list[Curve]
    kind: str = "prices"


def price_chart(series: PublishedSeries, earlier: Sequence[EarlierForecast], caption: str) -> PriceChart:
    months = _newest_months(series, CHART_PERIODS)
    return PriceChart(
        series.title,
        series.step,
        series.unit or "Value",
        Curve(months.start, list(map(series.history.get, months))),
        {month: status for month, status in sorted(series.statuses.items()) if month in months},
        _forecast_curves(series) if series.forecast else None,
        [Curve(month_number(row.origin), shortened(row.values, row.values[0], digits=5)) for row in earlier],
        caption=caption,
        is_wide=True,
    )


def _forecast_curves(series: PublishedSeries) -> ForecastCurves:
    origin = month_number(series.forecast[0].period) - series.step
    levels = zip(*((row.p10, row.p50, row.p80, row.p90) for row in series.forecast), strict=True)
    p10, p50, p80, p90 = (Curve(origin, shortened([series.base, *prices], series.base)) for prices in levels)
    tested = max((row.horizon for row in series.forecast if row.is_tested), default=0)
    return ForecastCurves(
        p10,
        p50,
        p80,
        p90,
        headline=month_number(series.headline.period),
        tested_to=origin + tested * series.step,
        past_to=series.this_month - series.step,
    )


def forecast_table(series: PublishedSeries) -> Table:
    """For the terminal: the first and last periods, 3 and 6 months ahead, and each whole year."""
    shown = {series.step, 3, 6, *range(12, 121, 12), len(series.forecast) * series.step}
    rows = [
        [
            series.when(row.period),
            figure(row.p50),
            change(row.p50 / series.base),
            f"{figure(row.p10)} to {figure(row.p90)}",
            figure(row.p80),
            label(row),
        ]
        for row in series.forecast
        if series.months_ahead(row) in shown
    ]
    return Table("", ["Period", "P50", "Change", "80% range", "P80", "Trust"], rows, (0, 5))


def sparkline(series: PublishedSeries) -> Markup:
    """The last three years, then the next one with its range, as SVG."""
    if not series.history:
        return Markup()
    months = _newest_months(series, max(SPARK_MONTHS // series.step, SPARK_LEAST_PERIODS))
    past = [(month, series.history[month]) for month in months if month in series.history]
    median, band = [], []
    if series.origin:
        start = (month_number(series.origin), series.base)
        year = [(month_number(row.period), row) for row in series.forecast[: series.headline.horizon]]
        median = [start, *((month, row.p50) for month, row in year)]
        band = [start, *((month, row.p90) for month, row in year)]
        band += [(month, row.p10) for month, row in reversed(year)]
    xs, ys = zip(*past, *band, strict=True)
    left, top = min(xs), max(ys)
    across, down = SPARK_WIDTH / (max(xs) - left or 1), SPARK_HEIGHT / (top - min(ys) or float("inf"))
    margin = 0 if down else SPARK_HEIGHT / 2

    def path(points: list[tuple[int, float]]) -> str:
        pairs = [f"{int((x - left) * across)} {int(margin + (top - y) * down)}" for x, y in points]
        return f'<path d="M{" ".join(pairs)}"/>' if pairs else "<path/>"

    box = f"-2 -2 {SPARK_WIDTH + 4} {SPARK_HEIGHT + 4}"
    return Markup(f'<svg viewBox="{box}" aria-hidden="true">{path(band)}{path(past)}{path(median)}</svg>')


def _newest_months(series: PublishedSeries, periods: int) -> range:
    last = max(series.history)
    return range(max(min(series.history), last - series.step * (periods - 1)), last + 1, series.step)
