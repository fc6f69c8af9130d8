"""The hybrid's section: the price's trend, and the swings that it splits the price into."""

from collections.abc import Iterator
from dataclasses import replace

from cfreport.explain.details import ModelDetails
from cfreport.sections import Figure, Line, Section
from cfreport.wording import change

HOW = "This model splits the price's past moves into swings of different speeds, and forecasts from those."
LEAST_SWING = 1e-4  # of the price; anything smaller is rounding
PARTS = {
    "imf": ("Swing {}", "A part of the price (an intrinsic mode function, IMF). Swing 1 is the fastest."),
    "residue": ("Slow remainder", "What is left when the swings are taken out."),
    "drift": ("Steady drift", "The first price, growing at the average rate."),
    "jumps": ("One-off jumps", "Moves too large to learn from."),
    "mode": (
        "VMD mode {}",
        "The irregular swings, split again (variational mode decomposition). 1 is the slowest.",
    ),
    "remainder": ("VMD remainder", "What the modes leave of the irregular swings."),
}


def section(details: ModelDetails) -> Section:
    lines, figures, hp = [], [], details.by_term("hp")
    if "trend" in hp and "cycle" in hp:
        trend = [row.value for row in hp["trend"]]
        prices = [level + row.value for level, row in zip(trend, hp["cycle"], strict=True)]
        year, gap = trend[-13:], prices[-1] / trend[-1] - 1
        lines.append(
            f"The long-run trend moved {change(year[-1] / year[0])} in the last "
            f"{len(year) - 1} months, and the price is {abs(gap):.1%} {'below' if gap < 0 else 'above'} it."
        )
        caption = "The price, smoothed (Hodrick-Prescott). The trend's end shifts as new prices come in."
        drawn = [Line("Price", details.prices(prices), "actual"), Line("Trend", details.prices(trend))]
        figures.append(details.over_time("Price and trend", caption, hp["trend"], drawn))
    parts = [*_parts(details, "component"), *_parts(details, "mode")]
    if parts:
        lines.append("The small charts show what each part has added to the price. Flat parts are not drawn.")
    return details.section("Trend and swings", HOW, lines, [*figures, *parts])


def _parts(details: ModelDetails, kind: str) -> Iterator[Figure]:
    for term, rows in details.by_term(kind).items():
        values = [row.value for row in rows]
        if max(values) - min(values) >= LEAST_SWING * details.series.base:
            stem = term.rstrip("0123456789")
            title, caption = PARTS.get(stem, ("", ""))
            title = title.format(term.removeprefix(stem)) or term
            chart = details.over_time(title, caption, rows, [Line("Adds", details.prices(values))])
            yield replace(chart, height=130)
