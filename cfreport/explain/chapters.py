"""The parts of an explanation. A figure is Plotly's JSON, which the page draws."""

import html
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cfreport.outlook import Row

Details = defaultdict[str, list[Row]]
"""One member's rows of `model_details`, by kind."""

BLUE, AMBER, PALE = "#1f66b3", "#b45f06", "#b9c2cc"
LABEL_LENGTH = 28


class Figure(NamedTuple):
    title: str
    caption: str
    traces: list[dict[str, Any]]
    layout: dict[str, Any]
    is_wide: bool = False


class Chapter(NamedTuple):
    title: str
    lines: Sequence[str]
    figures: Sequence[Figure] = ()


def by_term(rows: Sequence[Row]) -> dict[str, list[Row]]:
    terms: dict[str, list[Row]] = {}
    for row in rows:
        terms.setdefault(row["term"], []).append(row)
    return terms


def values(rows: Sequence[Row]) -> dict[str, float]:
    """Each term's value, the largest first."""
    known = [row for row in rows if row["value"] is not None]
    return {row["term"]: row["value"] for row in sorted(known, key=lambda row: -row["value"])}


def label(text: str) -> str:
    """Plotly reads tags in its labels, so a name is escaped. A long one would squeeze the chart."""
    return html.escape(text if len(text) <= LABEL_LENGTH else f"{text[: LABEL_LENGTH - 1]}…", quote=False)


def over_time(name: str, rows: Sequence[Row], column: str = "value", **style: Any) -> dict[str, Any]:
    x, y = [row["period"].isoformat() for row in rows], [row[column] for row in rows]
    return {"name": name, "x": x, "y": y, "mode": "lines", "yhoverformat": ",.2f", **style}


def bars(title: str, caption: str, lengths: Mapping[str, float], **style: Any) -> Figure:
    places = list(range(len(lengths)))
    trace = {"type": "bar", "orientation": "h", "x": list(lengths.values()), "y": places}
    names = {"tickvals": places, "ticktext": list(map(label, lengths))}
    return Figure(
        title,
        caption,
        [trace | {"hovertemplate": "%{x:.3f}<extra></extra>"} | style],
        {
            "height": 70 + 26 * len(places),
            "yaxis": names | {"autorange": "reversed", "showgrid": False, "zeroline": False},
        },
    )
