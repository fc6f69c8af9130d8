"""The short table of forecasts that ends a run, on the terminal and in Prefect."""

from contextlib import closing
from pathlib import Path

from cfreport.wording import change, figure, period_text
from warehouse.queries import Database
from warehouse.snapshot import open_snapshot
from warehouse.summary import SummaryRow, summary_rows

SHOWN = 50
COLUMNS = ["series", "last", "price", "ahead", "forecast", "change", "80% range", "note"]


def summary_table(path: Path) -> tuple[list[str], list[list[str]], str]:
    """The columns, the rows, and a line about those left out."""
    with closing(open_snapshot(path)) as snapshot:
        found = summary_rows(Database(snapshot))
    more = f"And {len(found) - SHOWN:,} more series." if len(found) > SHOWN else ""
    return COLUMNS, list(map(_cells, found[:SHOWN])), more


def _cells(row: SummaryRow) -> list[str]:
    last = period_text(row.last_period, row.period_months)
    price = "" if row.last_value is None else figure(row.last_value)
    if not row.origin:
        return [row.series, last, price, "", "", "", "", row.note or ""]
    carried = f"carried from {price} in {last}" if row.origin > row.last_period else None
    return [
        row.series,
        period_text(row.origin, row.period_months),
        figure(row.last_price),
        period_text(row.period, row.period_months),
        figure(row.forecast),
        change(row.forecast / row.last_price),
        f"{figure(row.p10)} - {figure(row.p90)}",
        "; ".join(filter(None, [carried, row.note])),
    ]
