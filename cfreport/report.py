"""published/report.html: a table of every series, whose rows open on a chart and the details."""

from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from cfreport.outlook import HEADLINE_MONTHS, Outlook, read_outlooks
from cfreport.page import write_page
from cfreport.panel import Panel, read_panels
from cfreport.verdicts import flags, verdict
from warehouse.queries import Database
from warehouse.report import alert_rows, source_rows

FIRST_ROWS = 100  # the others wait for a search or a click, which keeps a long table quick
SPARK_WIDTH, SPARK_HEIGHT = 240, 64
SPARK_MONTHS, SPARK_LEAST_PERIODS = 36, 10


class Sparkline(NamedTuple):
    """SVG paths."""

    past: str = ""
    median: str = ""
    band: str = ""


def write_report(snapshot: DuckDBPyConnection, path: Path) -> None:
    db = Database(snapshot)
    outlooks = read_outlooks(db)
    prices = [outlook for outlook in outlooks if outlook.role == "price"]
    panels = list(read_panels(db, prices))
    verdicts = [verdict(outlook) for outlook in prices]
    write_page(
        db,
        "report.html",
        path,
        prices=prices,
        panels=panels,
        verdicts=verdicts,
        flags=[flags(outlook) for outlook in prices],
        sparklines=list(map(_sparkline, prices, panels)),
        indicators=[outlook for outlook in outlooks if outlook.role != "price"],
        alerts=alert_rows(db, only=None),
        sources=source_rows(db),
        headline_months=HEADLINE_MONTHS,
        first_rows=FIRST_ROWS,
        spark_box=f"-2 -2 {SPARK_WIDTH + 4} {SPARK_HEIGHT + 4}",
    )


def _sparkline(outlook: Outlook, panel: Panel) -> Sparkline:
    """The last three years, then the next one with its range."""
    history, fan = panel.chart["history"], panel.chart["fan"]
    if not history:
        return Sparkline()
    shown = max(SPARK_MONTHS // outlook.step, SPARK_LEAST_PERIODS)
    past = [(at, value) for at, value in enumerate(history["values"]) if value is not None][-shown:]
    low, median, high = (
        list(
            enumerate(
                fan[level][: outlook.headline.horizon + 1], (fan["start"] - history["start"]) // outlook.step
            )
        )
        if fan
        else []
        for level in ("p10", "p50", "p90")
    )
    xs, ys = zip(*past, *low, *high, strict=True)
    left, top = min(xs), max(ys)
    across, down = SPARK_WIDTH / (max(xs) - left or 1), SPARK_HEIGHT / (top - min(ys) or float("inf"))
    margin = 0 if down else SPARK_HEIGHT / 2

    def path(points: list[tuple[int, float]]) -> str:
        pairs = [f"{(x - left) * across:.0f} {margin + (top - y) * down:.0f}" for x, y in points]
        return f"M{' '.join(pairs)}" if pairs else ""

    return Sparkline(path(past), path(median), path(high + low[::-1]))
