"""The three papers' models, in words and in the papers' figures. Any kind of row may be absent."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from cfreport.explain.chapters import (
    AMBER,
    BLUE,
    PALE,
    Chapter,
    Details,
    Figure,
    bars,
    by_term,
    label,
    over_time,
    values,
)
from cfreport.outlook import Outlook
from cfreport.verdicts import change
from cfreport.wording import figure, listing

CURVES = 6  # partial dependence is drawn for the inputs that matter most


def hybrid(outlook: Outlook, details: Details) -> Chapter:
    lines, figures = [], []
    hp, unit = by_term(details["hp"]), {"title": {"text": label(outlook.unit or "")}}
    if "trend" in hp and "cycle" in hp:
        trend = hp["trend"]
        prices = [
            row | {"value": row["value"] + cycle["value"]}
            for row, cycle in zip(trend, hp["cycle"], strict=True)
        ]
        year, gap = trend[-13:], prices[-1]["value"] / trend[-1]["value"] - 1
        lines.append(
            f"The long-run trend moved {change(year[-1]['value'] / year[0]['value'])} in the last "
            f"{len(year) - 1} months, and the price is {abs(gap):.1%} {'below' if gap < 0 else 'above'} it."
        )
        traces = [over_time("Price", prices), over_time("Trend", trend)]
        caption = (
            "The Hodrick-Prescott trend. It describes the past, and its end shifts as new prices come in."
        )
        figures.append(Figure("Price and trend", caption, traces, {"height": 280, "yaxis": unit}, True))
    if components := by_term(details["component"]):
        parts = [f"{name} ({rows[0]['note']})" for name, rows in components.items()]
        lines.append(f"It splits the price's changes into {len(parts)} parts, from fast swings to slow.")
        layout = {"height": 40 + 88 * len(parts), "grid": {"rows": len(parts), "columns": 1, "ygap": 0.35}}
        traces, titles = [], []
        for row, (part, rows) in enumerate(zip(parts, components.values(), strict=True), 1):
            axis = f"y{row if row > 1 else ''}"
            traces.append(
                over_time(label(rows[0]["term"]), rows, yaxis=axis, line={"color": BLUE, "width": 1.5})
            )
            place = {"xref": "paper", "x": 0, "yref": f"{axis} domain", "y": 1, "yanchor": "bottom"}
            titles.append(place | {"text": label(part), "showarrow": False})
        caption = (
            "What each part has added to the price; together they make it. In brackets: what forecasts it."
        )
        more = {"showlegend": False, "annotations": titles, "margin": {"t": 24}}
        figures.append(Figure("Components", caption, traces, layout | more, True))
    return Chapter("Trend and swings (hybrid)", lines, figures)


def pinn(outlook: Outlook, details: Details) -> Chapter:
    importance, slopes = values(details["importance"]), details["screening"]
    lines = []
    if leading := [name for name, value in importance.items() if value > 0]:
        lines.append(f"It leans most on {listing(leading[:3])}.")
    lines += [
        f"A 10% rise in {row['term']} has gone with a move of {10 * row['value']:+.1f}% in this price "
        f"(95% interval {10 * row['low']:+.1f}% to {10 * row['high']:+.1f}%)."
        for row in slopes
    ]
    if len(slopes) > 1:
        lines.append("Inputs move together, so these do not add up. `costcast whatif` moves one alone.")
    figures = []
    if importance:
        caption = "How much the network's error grows when one input is shuffled."
        figures.append(bars("Importance", caption, importance))
    if correlation := values(details["correlation"]):
        figures.append(bars("Correlation", "Of each input's changes with the price's.", correlation))
    curves = by_term(details["partial_dependence"])
    drawn = [name for name in importance if name in curves][:CURVES]
    heights = [row["y"] for name in drawn for row in curves[name]]
    for name in drawn:
        rows, margin = curves[name], 0.08 * (max(heights) - min(heights))
        trace = {"x": [row["x"] for row in rows], "y": [row["y"] for row in rows], "mode": "lines"}
        layout = {
            "height": 210,
            "xaxis": {"title": {"text": label(f"Change, {rows[0]['note']}")}},
            "yaxis": {
                "title": {"text": "Price change, %"},
                "range": [min(heights) - margin, max(heights) + margin],
            },
        }
        caption = "The price's average response, with the other inputs as they were."
        figures.append(Figure(f"Partial dependence on {name}", caption, [trace], layout))
    return Chapter("Raw materials and the economy (pinn)", [*lines, *_inputs(outlook, details)], figures)


def svr(outlook: Outlook, details: Details) -> Chapter:
    lines, figures = [], []
    if grades := values(details["grade"]):
        dropped = by_term(details["dropped"])
        kept = [f"{name} ({grade:.2f})" for name, grade in grades.items() if name not in dropped]
        lines.append(
            f"Its drivers, by how closely they track the series (1 is exactly): {listing(kept, 10)}."
        )
        colours = {"color": [PALE if name in dropped else BLUE for name in grades]}
        caption = "How closely each driver's curve follows the series'. Grey ones were left out."
        figures.append(bars("Grey relational grades", caption, grades, marker=colours))
    if details["search"]:
        figures.append(_search_surface(details))
    return Chapter("Drivers (svr)", [*lines, *_inputs(outlook, details)], figures)


def _search_surface(details: Details) -> Figure:
    points, settings = details["search"], values(details["setting"])
    x, y = [row["x"] for row in points], [row["y"] for row in points]
    errors = [math.log10(max(row["value"], 1e-12)) for row in points]
    scale = {
        "colorscale": [[0, BLUE], [1, "#f2f6fa"]],
        "colorbar": {"thickness": 10, "title": {"text": "log10"}},
    }
    traces: list[dict[str, Any]] = [
        {"type": "contour", "x": x, "y": y, "z": errors, "connectgaps": True, "hoverinfo": "skip"}
        | {"line": {"width": 0}, **scale},
        {"x": x, "y": y, "customdata": [row["value"] for row in points], "mode": "markers"}
        | {"marker": {"size": 4, "color": "#1c2b3a"}, "hovertemplate": "%{customdata:.3g}<extra></extra>"},
    ]
    caption = (
        "Cross-validated squared error; darker is better. Dots were scored, and the rest is interpolated."
    )
    if "C" in settings and "gamma" in settings:
        caption += (
            f" The star is the choice: C = {figure(settings['C'])}, gamma = {figure(settings['gamma'])}."
        )
        star = {"symbol": "star", "size": 16, "color": AMBER, "line": {"color": "white", "width": 1}}
        chosen = {"x": [math.log2(settings["C"])], "y": [math.log2(settings["gamma"])]}
        traces.append(chosen | {"mode": "markers", "marker": star, "hoverinfo": "skip"})
    bare = {"showgrid": False, "zeroline": False}
    axes = {"xaxis": bare | {"title": {"text": "log2 C"}}, "yaxis": bare | {"title": {"text": "log2 gamma"}}}
    return Figure("Search for C and gamma", caption, traces, {"height": 340, "showlegend": False, **axes})


def _inputs(outlook: Outlook, details: Details) -> Iterator[str]:
    """The inputs that were left out, and those that have left the range that the model learned from."""
    for row in details["dropped"]:
        yield f"Left out: {row['term']} {row['note']}."
    for name, (*_, row) in by_term(details["input_range"]).items():
        if not row["low"] - 1e-6 <= row["value"] <= row["high"] + 1e-6:
            unit = row["note"] if row["note"].startswith("%") else f" {row['note']}"
            yield (
                f"In {outlook.when(row['period'])}, {name} moved {row['value']:+.1f}{unit}, outside the "
                f"{row['low']:+.1f} to {row['high']:+.1f} that the model learned from."
            )


CHAPTERS: dict[str, Callable[[Outlook, Details], Chapter]] = {"pinn": pinn, "svr": svr, "hybrid": hybrid}
