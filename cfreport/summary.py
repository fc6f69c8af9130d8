"""The short table of forecasts that ends a run, on the terminal and in Prefect."""

from contextlib import closing
from pathlib import Path

from cfreport.wording import change, figure, period_text
from warehouse.queries import Database
from warehouse.snapshot import open_snapshot
from warehouse.summary import summary_rows

SHOWN = 50
COLUMNS = ["series", "last", "price", "ahead", "forecast", "change", "80% range", "note"]


def summary_table(path: Path) -> tuple[list[str], list[list[str]], str]:
    """The columns, the rows, and a line about those left out."""
    with closing(open_snapshot(path)) as snapshot:
        found = summary_rows(Database(snapshot))
    rows = []
    for name, step, last, price, period, forecast, low, high, note in found[:SHOWN]:
        ahead = [""] * 4
        if period:
            price_range = f"{figure(low)} - {figure(high)}"
            ahead = [period_text(period, step), figure(forecast), change(forecast / price), price_range]
        rows.append([name, period_text(last, step), figure(price), *ahead, note or ""])
    return COLUMNS, rows, f"And {len(found) - SHOWN:,} more series." if len(found) > SHOWN else ""
