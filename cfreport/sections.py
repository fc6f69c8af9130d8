"""What a page is made of. templates/sections.js draws these from their JSON, and the terminal prints some."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np


@dataclass
class Figure:
    title: str
    _: KW_ONLY
    caption: str = ""
    is_wide: bool = False  # as wide as the page, and not half of it


@dataclass
class Table(Figure):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)  # the others hold figures
    kind: str = "table"


class Bar(NamedTuple):
    label: str
    start: float
    end: float
    text: str
    tone: Literal["", "up", "total", "muted"] = ""


@dataclass
class Bars(Figure):
    bars: Sequence[Bar]
    axis_label: str
    kind: str = "bars"


@dataclass
class Line:
    name: str
    values: Sequence[float | None]
    style: Literal["actual", "forecast", "p80", "edge", "limit"] = "forecast"


@dataclass
class Lines(Figure):
    """`x` is month numbers, with `step` the months in a period; or days since 1970; or with 0, numbers."""

    x: Sequence[float]
    step: int | Literal["day"]
    lines: Sequence[Line]
    x_label: str
    y_label: str
    y_range: tuple[float, float] | None = None
    height: int = 240
    kind: str = "lines"


@dataclass
class HeatMap(Figure):
    columns: Sequence[str]
    rows: Sequence[str]
    cells: Sequence[Sequence[tuple[float, str, bool] | None]]  # depth of colour to 1, text, and a star
    x_label: str
    y_label: str
    kind: str = "heat_map"


@dataclass
class Section:
    title: str
    lines: Sequence[str]
    figures: Sequence[Figure] = ()


@dataclass
class Page:
    title: str
    subtitle: str
    lead: Sequence[str]
    warnings: Sequence[str]
    sections: Sequence[Section]


def waterfall(steps: Iterable[tuple[str, float, str]], total: tuple[str, float, str]) -> list[Bar]:
    """Bars of (label, amount, text), each starting where the one before ended."""
    bars, level = [], 0.0
    for label, amount, text in steps:
        start, end = shortened([level, level + amount], amount, digits=4)
        bars.append(Bar(label, start, end, text, "up" if amount > 0 else ""))
        level += amount
    label, amount, text = total
    return [*bars, Bar(label, 0, amount, text, "total")]


def shortened(values: Sequence[float], size: float, digits: int = 8) -> list[float]:
    """Rounded as a number of that size would be to `digits`, which keeps a page small."""
    return np.round(values, digits - 1 - math.floor(math.log10(abs(size) or 1))).tolist()
