"""How far a forecast can be trusted, in the words that the report, the workbook and `explain` share."""

from collections.abc import Iterable
from itertools import groupby

from cfreport.outlook import Outlook, Step

GLOSSARY = {
    "P50": "The forecast: as likely to be too high as too low.",
    "80% range": "From P10 to P90. One price in ten should come in below it, and one in ten above.",
    "P80": "A price with an 80% chance of not being exceeded. P80s of several months or materials do not "
    "add up to the P80 of their total: `costcast basket` works that out.",
    "Average miss": "How far off the forecast was in backtests, which remake past forecasts from only "
    "what was known then.",
    "No proven skill": "In backtests it did not beat repeating the last price by more than luck. "
    "Budget on the range, and read little into the direction.",
    "Untested": "The history is too short to have checked a forecast this far ahead.",
    "Stale": "The next value is overdue, so the first forecast periods may already be past.",
    "Fallback": "The learned mix of models could not be used, so a simpler forecast stands in.",
    "Imputed": "The source gave no value, so one was filled in.",
    "Not covered": "These are the sources' own prices and indexes. Labour, margin and currency are extra.",
}


def change(ratio: float) -> str:
    """A ratio as a signed percentage.

    >>> change(1.052), change(0.9999)
    ('+5.2%', '0.0%')
    """
    text = f"{ratio - 1:+.1%}"
    return "0.0%" if text[1:] == "0.0%" else text


def share(part: float) -> str:
    return "under 1%" if 0 < part < 0.01 else f"{part:.0%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def standing(step: Step) -> str:
    return "Beats last price" if step.has_skill else "No proven skill" if step.is_tested else "Untested"


def verdict(outlook: Outlook) -> str:
    """The record over the first year, in a few words."""
    if not outlook.steps:
        return ""
    year = outlook.steps[: outlook.headline.horizon]
    if any(step.has_skill for step in year):
        return "Beats last price" if year[-1].has_skill else "Some skill"
    return standing(year[0])


def flags(outlook: Outlook) -> list[str]:
    raised = {
        "No forecast": outlook.role == "price" and not outlook.steps,
        "Stale": outlook.is_stale,
        "Old forecast": outlook.is_behind,
        "Fallback": outlook.is_fallback,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]


def cautions(outlook: Outlook) -> list[str]:
    """What is wrong with the data, or with the way that the forecast was made."""
    lines = []
    if outlook.is_stale:
        lines.append(
            f"Stale: the last value is for {outlook.when(outlook.last_period)}, and the next is overdue."
        )
        if outlook.steps:
            lines[0] += " The forecast starts from there, so some or all of its periods are already past."
    if outlook.is_behind:
        lines.append(
            f"This is an old forecast: it starts, and counts changes, from {outlook.when(outlook.origin)}."
        )
    if outlook.is_fallback:
        lines.append(f"Fallback: {GLOSSARY['Fallback'].lower()}")
    notes = [part for part in (outlook.note or "").split("; ") if part and not part.startswith("stale:")]
    return [*lines, sentence("; ".join(notes))] if notes else lines


def trust(outlook: Outlook) -> list[str]:
    """Which horizons have shown skill, which have not, and which were never tested."""
    skilled = _spans(outlook, (step.has_skill for step in outlook.steps))
    unskilled = _spans(outlook, (step.is_tested and not step.has_skill for step in outlook.steps))
    untested = _spans(outlook, (not step.is_tested for step in outlook.steps))
    lines = {
        f"For {skilled} ahead, it beat repeating the last price in backtests.": skilled,
        f"For {unskilled} ahead, it has shown no skill over repeating the last price: "
        "budget on the range, and read little into the direction.": unskilled,
        f"For {untested} ahead, it is untested: there is no track record.": untested,
    }
    return [line for line, spans in lines.items() if spans]


def _spans(outlook: Outlook, chosen: Iterable[bool]) -> str:
    """Such as `1 to 3 and 12 months`."""
    spans = []
    for is_chosen, run in groupby(zip(chosen, outlook.steps, strict=True), key=lambda pair: pair[0]):
        if is_chosen:
            months = [outlook.months(step) for _, step in run]
            spans.append(f"{months[0]} to {months[-1]}" if len(months) > 1 else str(months[0]))
    if not spans:
        return ""
    listed = " and ".join(filter(None, [", ".join(spans[:-1]), spans[-1]]))
    return f"{listed} month{'' if listed == '1' else 's'}"
