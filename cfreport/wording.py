"""Figures, periods and commands as people read them."""

import difflib
import shlex
from collections.abc import Collection, Sequence
from datetime import date

LISTED = 8


def figure(value: float) -> str:
    """Enough digits for a price of any size."""
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.2f}" if abs(value) >= 1 else f"{value:.3g}"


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


def period_text(period: date, step: int | str) -> str:
    """`step` is the months in a period, or a feed's frequency."""
    match step:
        case "day":
            return f"{period:%Y-%m-%d}"
        case "quarter" | 3:
            return f"{period.year}-Q{(period.month + 2) // 3}"
        case "year" | 12:
            return str(period.year)
    return f"{period:%Y-%m}"


def listing(items: Sequence[str], shown: int = 3) -> str:
    return ", ".join(items[:shown]) + (f" and {len(items) - shown:,} more" if len(items) > shown else "")


def unknown(what: str, name: str, valid: Collection[str]) -> str:
    """A sentence that names the bad value and the nearest valid one."""
    by_folded = {known.casefold(): known for known in valid}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {what} '{name}'. Did you mean '{by_folded[nearest[0]]}'?"
    more = f" and {len(valid) - LISTED} more" if len(valid) > LISTED else ""
    return f"unknown {what} '{name}'. Known: {', '.join(sorted(valid)[:LISTED]) or 'none'}{more}."


def command(*words: str) -> str:
    """A command that can be pasted into a shell, whatever a series is called."""
    return f"`costcast {shlex.join(words)}`"
