"""The tables of a PDF that has text, joined across its pages."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pdfplumber
from pdfplumber.page import Page
from pdfplumber.table import Table
from pdfplumber.utils import cluster_objects, extract_text
from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid, spread_merged
from cfingest.formats.limits import MAX_PAGES
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.parsing.periods import find_period, is_period

Rows = list[list[str]]


@dataclass
class _Run:
    """A table, with the pages that carry it on."""

    titles: list[str]
    rows: Rows = field(default_factory=list)
    pages: list[tuple[int, int]] = field(default_factory=list)


def read_pdf(content: bytes, name: str) -> Iterator[Grid]:
    ruled: list[_Run] = []
    aligned: list[_Run] = []  # read only from a document that rules no table
    cover: list[str] = []
    try:
        with pdfplumber.open(io.BytesIO(content)) as document:
            if len(document.pages) > MAX_PAGES:
                raise SourceError(f"{name} has more than {MAX_PAGES} pages; split it")
            for whole in document.pages:
                page = whole.filter(_is_level)
                for titles, rows in _find_ruled(page):
                    _extend(ruled, titles, rows, whole.page_number)
                if not ruled and (found := _find_aligned(page)):
                    _extend(aligned, *found, whole.page_number)
                if not cover:
                    top = min((table.bbox[1] for table in page.find_tables()), default=page.bbox[3])
                    cover = _lines_between(page, page.bbox[1], top)[:6] or [""] * bool(page.chars)
                whole.close()
    except (PdfminerException, MalformedPDFException, IndexError):  # the last for a damaged page size
        raise SourceError(
            f"{name} is not a readable PDF; download it again, or remove its password"
        ) from None
    if not cover:
        raise SourceError(
            f"{name} is a scan with no text; ask its publisher for a workbook, or run it through OCR"
        )
    cover = [line for line in cover if not any(map(is_number, line.split()[-1:])) or find_period(line)]
    for run in ruled or aligned:
        around = tuple(filter(None, dict.fromkeys([*run.titles, *cover])))
        yield Grid.from_rows(run.rows, name, titles=around, pages=tuple(run.pages))


def _is_level(item: dict[str, Any]) -> bool:
    """False for the slanted letters of a watermark."""
    if item["object_type"] != "char":
        return True
    smaller, larger = sorted(map(abs, item["matrix"][:2]))
    return smaller <= 0.05 * larger


def _extend(runs: list[_Run], titles: list[str], rows: Rows, page: int) -> None:
    last = runs[-1] if runs else None
    carries_on = (
        last
        and len(last.rows[0]) == len(rows[0])
        and (rows[0] == last.rows[0] or not _is_heading(rows[0]))
        and find_period(" ".join(titles)) in (None, find_period(" ".join(last.titles)))
    )
    if not carries_on:
        runs.append(_Run(titles))
    runs[-1].pages.append((len(runs[-1].rows), page))
    runs[-1].rows += rows


def _is_heading(row: list[str]) -> bool:
    cells = list(filter(None, row))
    has_value = any(is_missing(cell) or is_number(cell) for cell in cells)
    return len(cells) > 1 and (not has_value or (all(map(is_period, cells[1:])) and len(cells) > 2))


def _lines_between(page: Page, top: float, bottom: float) -> list[str]:
    return extract_text([char for char in page.chars if top <= char["top"] < bottom - 1]).splitlines()


def _find_ruled(page: Page) -> Iterator[tuple[list[str], Rows]]:
    """Each table drawn with lines, and the text above it, nearest first."""
    tables = [table for table in page.find_tables() if len(table.rows[0].cells) > 1]
    if all(len(table.rows) == 1 for table in tables) and len(tables) > 1:  # shaded stripes, not rules
        return
    for table in tables:
        rows = _unstack(_read_cells(table, page))
        if any(is_number(cell) for row in rows for cell in row):
            above = [other.bbox[3] for other in tables if other.bbox[3] <= table.bbox[1]]
            yield _lines_between(page, max(above, default=page.bbox[1]), table.bbox[1])[:-6:-1], rows


def _read_cells(table: Table, page: Page) -> Rows:
    """In one pass over the letters; pdfplumber's own `extract` makes one for every row."""
    lefts, tops = (sorted({cell[side] for cell in table.cells}) for side in (0, 1))
    spans = [
        (
            tops.index(top),
            lefts.index(left),
            bisect_right(tops, bottom - 1) - 1,
            bisect_right(lefts, right - 1) - 1,
        )
        for left, top, right, bottom in table.cells
    ]
    letters: dict[tuple[int, int], list[dict[str, Any]]] = {}
    for top, left, bottom, right in spans:
        shared: list[dict[str, Any]] = []
        letters.update({(r, c): shared for r in range(top, bottom + 1) for c in range(left, right + 1)})
    _, _, table_right, table_bottom = table.bbox
    for char in page.chars:
        x, y = (char["x0"] + char["x1"]) / 2, (char["top"] + char["bottom"]) / 2
        if x < table_right and y < table_bottom:
            letters.get((bisect_right(tops, y) - 1, bisect_right(lefts, x) - 1), []).append(char)
    rows = [[""] * len(lefts) for _ in tops]
    for top, left, bottom, right in spans:
        rows[top][left] = extract_text(letters.get((top, left), []))
        spread_merged(rows, top, left, bottom, right)
    return rows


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


def _find_aligned(page: Page) -> tuple[list[str], Rows] | None:
    """A table without lines: its columns are the stretches of the page that its cells cover."""
    phrases = page.extract_words(keep_blank_chars=True, x_tolerance=4)
    lines = cluster_objects([phrase for phrase in phrases if phrase["text"].strip()], "top", 3)
    valued = [i for i, line in enumerate(lines) if len(line) > 1 and any(is_number(p["text"]) for p in line)]
    if not valued:
        return None
    first = valued[0]
    while first and (
        len(lines[first - 1]) > 1 or (first > 1 and first == valued[0] and len(lines[first - 2]) > 1)
    ):
        first -= 1
    body = lines[first : valued[-1] + 1]
    width = max(map(len, body))
    columns: list[list[float]] = []
    for phrase in sorted((p for line in body if 2 * len(line) > width for p in line), key=lambda p: p["x0"]):
        if columns and phrase["x0"] <= columns[-1][1]:
            columns[-1][1] = max(columns[-1][1], phrase["x1"])
        else:
            columns.append([phrase["x0"], phrase["x1"]])
    # A heading set left over numbers set right misses them, and leaves two half-empty columns.
    if len(columns) > width:
        full = [sorted(line, key=lambda p: p["x0"]) for line in body if len(line) == width]
        columns = [
            [min(p["x0"] for p in cells), max(p["x1"] for p in cells)] for cells in zip(*full, strict=True)
        ]
    rows = [[""] * len(columns) for _ in body]
    for row, line in zip(rows, body, strict=True):
        for phrase in line:
            gaps = [max(left - phrase["x1"], phrase["x0"] - right, 0) for left, right in columns]
            column = gaps.index(min(gaps))
            row[column] = "; ".join(filter(None, (row[column], phrase["text"].strip())))
    return [" ".join(phrase["text"] for phrase in line) for line in reversed(lines[:first])][:5], rows
