"""Checks on the PINN's and the SVR's inputs, read from the rows in which those models describe themselves."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa

from cfreport.wording import command, period_text
from flows.alerts.outbox import Condition, reconcile
from flows.project.run import Run
from warehouse.alerts import SeenRange, replace_seen_ranges, seen_ranges, watched_inputs

KINDS = {"parting": "inputs", "input_range": "input_range"}  # a model's row, and the alert that it raises
MARGINS = {"parting": 0, "input_range": 0.25}  # shares of the range; any series sets a small record at times

Row = Mapping[str, Any]


def check_inputs(run: Run) -> list[Condition]:
    """Returns the new conditions. Each tells of its series' worst row."""
    beyond = [row for row in _newest_rows(run) if _excess(row) > MARGINS[row["kind"]]]
    conditions = [
        Condition(KINDS[row["kind"]], row["series"], "warning", _describe(row))
        for row in sorted(beyond, key=_excess)
    ]
    return reconcile(run, KINDS.values(), conditions)


def _newest_rows(run: Run) -> Iterator[Row]:
    """For each thing watched, the periods that arrived last. A first load has none, so it replays nothing.

    An input is held against the range from before they arrived, since a training on them takes them in.
    """
    seen = {(row.subject, row.is_newest): row for row in seen_ranges(run.db)}
    for what, group in groupby(watched_inputs(run.db), itemgetter("series", "model", "kind", "term")):
        rows, subject = list(group), json.dumps(what)
        newest = SeenRange(subject, True, rows[-1]["period"], rows[-1]["low"], rows[-1]["high"])
        last = seen.get((subject, True), newest)
        before = last if newest.period > last.period else seen.get((subject, False), newest)
        seen[subject, False], seen[subject, True] = before._replace(is_newest=False), newest
        for row in rows:
            if row["period"] > before.period:
                yield row if row["kind"] == "parting" else row | {"low": before.low, "high": before.high}
    if seen:
        replace_seen_ranges(run.db, given=pa.Table.from_pylist([row._asdict() for row in seen.values()]))


def _excess(row: Row) -> float:
    return max(row["low"] - row["value"], row["value"] - row["high"]) / (row["high"] - row["low"] or 1)


def _describe(row: Row) -> str:
    name, period = row["series"], period_text(row["period"], row["step"])
    if row["kind"] == "parting":
        return (
            f"{name} has parted from its raw materials: it moved {row['value']:+.1f}% in {period}, where "
            f"they implied {row['y']:+.1f}% (normally {row['low']:+.1f}% to {row['high']:+.1f}%). Ask "
            f"suppliers whether the specification, the tax or their margin changed; see "
            f"{command('explain', name)}."
        )
    unit = f" ({row['note']})" if row["note"] else ""
    return (
        f"{name}: its input {row['term']} has left the range that the {row['model'].upper()} was trained "
        f"on, with a change of {row['value']:+.3g} in {period} against {row['low']:+.3g} to "
        f"{row['high']:+.3g}{unit}. Check that figure, and treat the model's answers with care; see "
        f"{command('explain', name)}."
    )
