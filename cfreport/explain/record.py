"""The tables behind a forecast: how it has done, and the models that make it."""

from collections.abc import Sequence

from cfreport.sections import Section, Table
from cfreport.series import PublishedSeries
from cfreport.wording import change, counted, figure, share
from warehouse.explain import MemberRow, OutcomeRow, SkipRow


def record_section(series: PublishedSeries, outcomes: Sequence[OutcomeRow]) -> Section:
    misses = [
        [
            counted(row.months, "month"),
            counted(row.n, "backtest") if row.kind == "backtest" else f"{row.n:,} published",
            f"{row.mape:.1f}%",
            "" if row.coverage_80 is None else f"{row.coverage_80:.0%}",
        ]
        for row in series.accuracy
    ]
    actuals = [
        [
            series.when(row.period),
            series.when(row.origin),
            figure(row.forecast),
            figure(row.actual),
            change(row.actual / row.forecast),
            row.place,
        ]
        for row in outcomes
    ]
    tables = [
        Table(
            "How far it has missed",
            ["Ahead", "Checks", "Average miss", "Inside the 80% range"],
            misses,
            (0, 1),
        ),
        Table(
            "Published forecasts against actuals",
            ["Period", "Made from", "Forecast", "Actual", "Surprise", "80% range"],
            actuals,
            (0, 1),
        ),
    ]
    return Section("Track record", [], [table for table in tables if table.rows])


def models_section(
    series: PublishedSeries, members: Sequence[MemberRow], skips: Sequence[SkipRow], more: Sequence[str]
) -> Section:
    rows = [
        [row.model, row.description, share(row.weight), change(row.forecast / series.base)] for row in members
    ]
    table = Table("", ["Model", "How it works", "Weight", "It says"], rows, (0, 1))
    lines = [f"{row.model} {'failed' if row.is_failure else 'was left out'}: {row.reason}." for row in skips]
    title = f"The models behind {series.when(series.headline.period)}"
    return Section(title, [*lines, *more], [table] if rows else [])
