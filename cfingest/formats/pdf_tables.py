"""The tables on one page of a PDF: those drawn with lines, and those that are only aligned."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfingest.formats.grid import Indices, spread_merged
from cfingest.formats.pdf_pages import Boxes, Page
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.parsing.periods import is_period
from cfingest.parsing.year_parts import parse_year_part

Rows = list[list[str]]
_SNAP = 3.0  # points; lines that come this near are one, or meet
_BLANK, _GUTTER = 0.15, 0.6  # the gaps, in letter heights, that part two words and two cells
_RAISED = str.maketrans("0123456789()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾")


class Phrase(NamedTuple):
    cell: int
    line: int
    text: str
    left: float
    right: float
    top: float


@dataclass(frozen=True)
class Table:
    rows: Rows
    is_ruled: bool
    titles: list[str]  # the lines above it, nearest first

    @property
    def is_regular(self) -> bool:
        """Whether it is surely a table, and not the figures of a chart or of some prose."""
        full = [row for row in self.rows if row[0] and 3 * sum(map(bool, row)) > 2 * len(row)]
        return self.is_ruled or (len(full) > 2 and 3 * len(full) > 2 * len(self.rows))


def find_tables(page: Page) -> tuple[list[Table], list[str]]:
    """The page's tables from the top, and the lines of text outside them."""
    is_free = np.ones(len(page.letters), bool)
    ruled = []
    for rules in _group_rules(page.rules):
        rows, is_inside = _read_ruled(page, rules)
        if len(rows) > 1 and len(rows[0]) > 1 and any(is_number(cell) for row in rows for cell in row):
            ruled.append((rows, rules[:, 1].min(), rules[:, 3].max()))
            is_free &= ~is_inside
    phrases = _read_phrases(page, np.where(is_free, 0, -1), _GUTTER, splits_words=True)
    lines = [list(line) for _, line in groupby(phrases, lambda phrase: phrase.line)]
    tables, texts = [], [line for line in lines if not _has_values(line)]
    for rows, top, _ in sorted(ruled, key=lambda table: round(table[1] / 10)):
        start = max((bottom for _, _, bottom in ruled if bottom <= top + _SNAP), default=-np.inf)
        tables.append(
            Table(rows, True, [_text(line) for line in texts[::-1] if start <= line[0].top < top][:5])
        )
    highest = min((top for _, top, _ in ruled), default=np.inf)
    return [*tables, *_find_aligned(lines)], [_text(line) for line in texts if line[0].top < highest]


def _text(line: list[Phrase]) -> str:
    return " ".join(phrase.text for phrase in line)


def _read_phrases(page: Page, cells: Indices, gutter: float, *, splits_words: bool = False) -> list[Phrase]:
    """The text of each cell, line by line, cut at gaps wider than `gutter`. Letters of cell -1 are left out.

    With `splits_words`, a blank between two numbers or two months also cuts, as in a table set tightly.
    """
    order = np.flatnonzero(cells >= 0)
    if not len(order):
        return []
    left, top, right, bottom = page.boxes.T
    middle, height = (top + bottom) / 2, bottom - top
    order = order[np.lexsort((middle[order], cells[order]))]
    is_lower = np.diff(middle[order]) > 0.5 * np.maximum(height[order][1:], height[order][:-1])
    lines = np.cumsum(np.r_[0, is_lower | (np.diff(cells[order]) != 0)])
    order = order[np.lexsort((left[order], lines))]

    starts = np.flatnonzero(np.r_[True, np.diff(lines) != 0])
    size = np.maximum.reduceat(height[order], starts)[lines]
    is_new_line = np.r_[True, np.diff(lines) != 0]
    gaps = np.r_[0, left[order][1:] - right[order][:-1]] / np.maximum(size, 0.1)
    is_cut, is_spaced = is_new_line | (gaps > gutter), page.follows_blank[order] | (gaps > _BLANK)
    # A small letter that stands higher than the one before it marks a footnote, or a power.
    is_small = height[order] < 0.9 * size
    base = np.maximum.accumulate(np.where(is_small & ~is_cut, 0, np.arange(len(order))))
    is_mark = is_small & (bottom[order] < bottom[order][base] - 0.15 * size)
    letters = page.letters[order]
    letters[is_mark] = [letter.translate(_RAISED) for letter in letters[is_mark].tolist()]
    text = "".join(letters.tolist())
    words = np.flatnonzero(is_cut | is_spaced).tolist()
    phrases: list[Phrase] = []
    previous = ""
    for start, stop in pairwise([*words, len(order)]):
        word, first, end = text[start:stop], order[start], right[order[stop - 1]]
        if is_cut[start] or (splits_words and _are_two_cells(previous, word)):
            phrases.append(Phrase(cells[first], lines[start], word, left[first], end, top[first]))
        else:
            phrases[-1] = phrases[-1]._replace(text=f"{phrases[-1].text} {word}", right=end)
        previous = word
    return phrases


def _are_two_cells(first: str, second: str) -> bool:
    if re.fullmatch(r"\d{1,3} \d{3}(?:[.,]\d+)?", f"{first} {second}"):  # thousands, parted by a blank
        return False
    return (is_number(first) and is_number(second)) or bool(
        parse_year_part(first) and parse_year_part(second)
    )


def _snap(positions: NDArray[np.float64]) -> tuple[NDArray[np.float64], Indices]:
    """The distinct positions, and which of them each one is."""
    ordered = np.sort(positions)
    distinct = ordered[np.r_[True, np.diff(ordered) > _SNAP]]
    return distinct, np.searchsorted(distinct, positions, "right") - 1


def _group_rules(rules: Boxes) -> Iterator[Boxes]:
    """The lines of each table: those that blank strips of the page do not part."""
    for low, high in ((1, 3), (0, 2)):
        rules = rules[np.argsort(rules[:, low], kind="stable")]
        gaps = np.flatnonzero(rules[1:, low] > np.maximum.accumulate(rules[:, high])[:-1] + _SNAP) + 1
        if len(gaps):
            for part in np.split(rules, gaps):
                yield from _group_rules(part)
            return
    if len(rules) <= 3:
        return
    corners = np.r_[rules[:, :2].min(axis=0), rules[:, 2:].max(axis=0)]
    is_outer = (np.abs(rules - corners) <= _SNAP).any(axis=1)
    if (
        is_outer.sum() in (4, 8) and (~is_outer).sum() > 3
    ):  # a frame around the page, which no inner line meets
        yield from _group_rules(rules[~is_outer])
    else:
        yield rules


def _read_ruled(page: Page, rules: Boxes) -> tuple[Rows, NDArray[np.bool_]]:
    """The cells between some lines, and which of the page's letters they hold."""
    sizes, centres = rules[:, 2:] - rules[:, :2], (rules[:, 2:] + rules[:, :2]) / 2
    is_upright, is_level = sizes[:, 1] > _SNAP, sizes[:, 0] > _SNAP
    if not is_upright.any() or not is_level.any():
        return [], np.zeros(len(page.letters), bool)
    # The outermost lines may be missing, as in a table that is open at its sides.
    xs, at_x = _snap(np.r_[centres[is_upright, 0], rules[:, 0].min(), rules[:, 2].max()])
    ys, at_y = _snap(np.r_[centres[is_level, 1], rules[:, 1].min(), rules[:, 3].max()])
    has_left = _find_walls(at_x[:-2], rules[is_upright][:, 1::2], len(xs), ys).T.tolist()
    has_top = _find_walls(at_y[:-2], rules[is_level][:, ::2], len(ys), xs).tolist()

    height, width = len(ys) - 1, len(xs) - 1
    owners = np.full((height + 2, width + 2), -1)  # by cell, with a border: the first cell of its merged area
    ends = {}
    for row in range(height):
        for column in range(width):
            owner = row * width + column
            if column and not has_left[row][column]:
                owner = owners[row + 1, column]
            elif row and not has_top[row][column]:
                owner = owners[row, column + 1]
            owners[row + 1, column + 1], ends[owner] = owner, (row, column)
    middles = (page.boxes[:, :2] + page.boxes[:, 2:]) / 2
    cells = owners[np.searchsorted(ys, middles[:, 1]), np.searchsorted(xs, middles[:, 0])]
    texts = defaultdict(list)
    for phrase in _read_phrases(page, cells, np.inf):
        texts[phrase.cell].append(phrase.text)
    rows = [[""] * width for _ in range(height)]
    for owner, lines in texts.items():
        top, left = divmod(int(owner), width)
        rows[top][left] = "\n".join(lines)
        if ends[owner] != (top, left):
            spread_merged(rows, top, left, *ends[owner])
    used = [column for column in range(width) if any(row[column] for row in rows)]
    return _unstack([[row[column] for column in used] for row in rows if any(row)]), cells >= 0


def _find_walls(at: Indices, extents: Boxes, count: int, crossings: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each of `count` positions, the stretches between `crossings` that a line there covers."""
    middles = (crossings[1:] + crossings[:-1]) / 2
    changes = np.zeros((count, len(crossings)), int)
    for side, step in enumerate((1, -1)):
        np.add.at(changes, (at, np.searchsorted(middles, extents[:, side])), step)
    return changes.cumsum(axis=1)[:, :-1] > 0


def _unstack(rows: Rows) -> Rows:
    """A row for each item, where one ruled cell lists several on lines of their own."""
    unstacked = []
    for row in rows:
        lines = [cell.splitlines() for cell in row]
        is_stack = [
            len(cell) > 1 and all(is_number(line) or is_missing(line) for line in cell) for cell in lines
        ]
        counts = {len(cell) for cell, stack in zip(lines, is_stack, strict=True) if stack}
        count = counts.pop() if len(counts) == 1 else 0
        if count and sum(len(cell) == count for cell in lines) > 1 and not _is_wrapped_code(lines, is_stack):
            unstacked += [
                [cell[i] if len(cell) == count else " ".join(cell) for cell in lines] for i in range(count)
            ]
        else:
            unstacked.append([_unwrap(cell) for cell in lines])
    return unstacked


def _is_wrapped_code(lines: list[list[str]], is_stack: list[bool]) -> bool:
    """Whether a single price follows the lines of digits, which are then one long code."""
    last = max(column for column, stack in enumerate(is_stack) if stack)
    return any(len(cell) == 1 and is_number(cell[0]) for cell in lines[last + 1 :])


def _unwrap(lines: list[str]) -> str:
    """Digits on several lines are a code; at worst two prices, which must not be read as one."""
    is_code = len(lines) > 1 and all(map(str.isdecimal, lines))
    if is_code and len("".join(lines)) > 9:
        return "".join(lines)
    return ("; " if is_code else " ").join(lines)


def is_heading(row: list[str]) -> bool:
    cells = list(filter(None, row))
    has_value = any(is_missing(cell) or is_number(cell) for cell in cells)
    return len(cells) > 1 and (not has_value or (all(map(is_period, cells[1:])) and len(cells) > 2))


def _has_values(line: list[Phrase]) -> bool:
    texts = [phrase.text for phrase in line]
    is_note = len(texts) == 2 and not is_number(texts[1])  # a footnote, after its number
    return len(line) > 1 and any(map(is_number, texts)) and not is_heading(texts) and not is_note


def _find_aligned(lines: list[list[Phrase]]) -> Iterator[Table]:
    """Tables without rules. Each runs from its headings to the last line of values before the next ones."""
    kinds = "".join(
        "v" if _has_values(line) else "h" if is_heading([phrase.text for phrase in line]) else "t"
        for line in lines
    )
    end = 0
    for match in re.finditer(r"(?:h+t?)?v(?:(?:t*|h)v)*", kinds):
        titles = [_text(line) for line in reversed(lines[end : match.start()])][:5]
        end, body = match.end(), lines[match.start() : match.end()]
        yield Table(_align(body), False, titles)


def _align(lines: list[list[Phrase]]) -> Rows:
    """The columns are the stretches of the page that the cells of the fuller lines cover."""
    width = max(map(len, lines))
    columns: list[list[float]] = []
    for phrase in sorted((p for line in lines if 2 * len(line) > width for p in line), key=lambda p: p.left):
        if columns and phrase.left <= columns[-1][1]:
            columns[-1][1] = max(columns[-1][1], phrase.right)
        else:
            columns.append([phrase.left, phrase.right])
    # A heading set left over numbers set right adds a column, and one set over two columns joins them.
    if len(columns) != width:
        full = zip(*(line for line in lines if len(line) == width), strict=True)
        columns = [[min(p.left for p in cells), max(p.right for p in cells)] for cells in full]
    rows = [[""] * len(columns) for _ in lines]
    for row, line in zip(rows, lines, strict=True):
        for phrase in line:
            gaps = [max(left - phrase.right, phrase.left - right, 0) for left, right in columns]
            column = (
                gaps.index(min(gaps)) if len(line) > 1 or is_number(phrase.text) else 0
            )  # a group's title
            row[column] = ("; " if is_number(phrase.text) else " ").join(
                filter(None, (row[column], phrase.text))
            )
    return rows
