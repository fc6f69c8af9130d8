"""The PINN's section: which raw materials and indicators count, and how the price answers to each."""

from collections.abc import Iterator

from cfreport.explain.details import ModelDetails
from cfreport.sections import Figure, Line, Lines, Section, shortened
from cfreport.wording import command

HOW = (
    "This model, a physics-informed neural network, learns how the price follows its raw materials and the "
    "economy."
)
CURVES = 6  # partial dependence is drawn for the inputs that matter most
LEAST_IMPORTANCE = 0.005
LEAST_RESPONSE = 0.01  # percent; anything smaller is rounding


def section(details: ModelDetails) -> Section:
    importance = details.ranked("importance")
    lines, figures = [], list[Figure]()
    if leading := [term for term, value in importance.items() if value >= LEAST_IMPORTANCE]:
        whatif = command("whatif", details.series.name, f"{leading[0]}=+10%")
        lines.append(
            f"It leans most on {'; '.join(map(details.title, leading[:3]))}. "
            f"To see what a lasting change in one would do to the forecast, run {whatif}."
        )
        caption = "How much worse the model does when one input's months are shuffled. At 0 it is not used."
        figures.append(details.bars("Importance", caption, "Rise in the model's error", importance))
    if correlation := details.ranked("correlation"):
        caption = (
            "How closely each input's changes have gone with the price's: 1 is in step, and 0 not at all."
        )
        figures.append(details.bars("Correlation", caption, "Correlation of changes", correlation))
    return details.section(
        "Raw materials and the economy", HOW, lines, [*figures, *_responses(details, leading)]
    )


def _responses(details: ModelDetails, terms: list[str]) -> Iterator[Lines]:
    """All on one scale, so that a weak response looks weak."""
    curves = details.by_term("partial_dependence")
    heights = {term: [row.y for row in curves[term]] for term in terms if term in curves}
    drawn = [term for term, ys in heights.items() if max(ys) - min(ys) >= LEAST_RESPONSE][:CURVES]
    shown = [y for term in drawn for y in heights[term]]
    for term in drawn:
        rows, margin = curves[term], 0.08 * (max(shown) - min(shown))
        x = [row.x for row in rows]
        yield Lines(
            f"Response to {details.title(term)}",
            shortened(x, x[-1] - x[0], digits=4),
            0,
            [Line("moves the price by (%)", shortened(heights[term], 1, digits=4))],
            f"Its change, {rows[0].note}",
            "Price change, %",
            y_range=(min(shown) - margin, max(shown) + margin),
            height=150,
            caption="The price's move in one period, with other inputs unchanged (partial dependence).",
        )
