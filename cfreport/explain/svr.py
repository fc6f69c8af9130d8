"""The SVR's section: how its drivers were screened, and how its two settings were chosen."""

import math

from cfreport.explain.details import ModelDetails
from cfreport.sections import Figure, HeatMap, Section
from cfreport.wording import figure

HOW = "This model, a support vector regression, learns the series' level from those of its drivers."


def section(details: ModelDetails) -> Section:
    lines, figures = [], list[Figure]()
    if grades := details.ranked("grade"):
        dropped = details.by_term("dropped")
        kept = [
            f"{details.title(term)} ({grade:.2f})" for term, grade in grades.items() if term not in dropped
        ]
        lines.append(f"Its drivers, by how closely they track the series (1 is exactly): {'; '.join(kept)}.")
        caption = (
            "How closely each driver's curve follows the series'. A pale bar is a driver that was left out."
        )
        figures.append(details.bars("Grey relational grades", caption, "Grade, from 0 to 1", grades))
    if details.of_kind("search"):
        figures.append(_search(details))
    return details.section("Drivers", HOW, lines, figures)


def _search(details: ModelDetails) -> HeatMap:
    errors = {(row.x, row.y): row.value for row in details.of_kind("search")}
    ranks = {point: rank for rank, point in enumerate(sorted(errors, key=errors.__getitem__))}
    xs, ys = sorted({x for x, _ in errors}), sorted({y for _, y in errors}, reverse=True)
    caption = (
        "C is how hard the model fits its data, and gamma how sharply it may bend. Each shaded pair was "
        "tried on periods that were held back; darker did better."
    )
    settings, chosen = details.ranked("setting"), None
    if "C" in settings and "gamma" in settings:
        chosen = (round(math.log2(settings["C"]), 6), round(math.log2(settings["gamma"]), 6))
        caption += (
            f" The star is the choice: C = {figure(settings['C'])}, gamma = {figure(settings['gamma'])}."
        )
    cells = {
        point: (round(1 - ranks[point] / len(ranks), 2), f"squared error {error:.3g}", point == chosen)
        for point, error in errors.items()
    }
    return HeatMap(
        "Search for C and gamma",
        [f"{x:g}" for x in xs],
        [f"{y:g}" for y in ys],
        [[cells.get((x, y)) for x in xs] for y in ys],
        "C, as a power of 2",
        "gamma, as a power of 2",
        caption=caption,
    )
