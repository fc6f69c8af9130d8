"""The tables of a PDF that has text, joined across its pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid
from cfingest.formats.pdf_pages import read_pages
from cfingest.formats.pdf_tables import Rows, find_tables, is_heading
from cfingest.parsing.cells import fold
from cfingest.parsing.numbers import is_number
from cfingest.parsing.titles import find_period

_CONTINUED = re.compile(
    r"[(（]? ?\b(?:cont(?:inued|['’]?d)?|suite|fortsetzung)\b\.?[)）]?|[(（]续[)）]|续上?表", re.I
)
_PAGE_NUMBER = re.compile(r"\W*\d{1,3}\W*|.*\bpage \d+.*|.*第 ?\d+ ?页.*", re.I)


@dataclass
class _Joined:
    """A table, with the pages that carry it on."""

    titles: list[str]
    rows: Rows = field(default_factory=list)
    pages: list[tuple[int, int]] = field(default_factory=list)


def read_pdf(content: bytes, name: str) -> Iterator[Grid]:
    pages = read_pages(content, name)
    if not any(len(page.letters) for page in pages):
        raise SourceError(
            f"{name} is a scan with no text; ask its publisher for a workbook, or run it through OCR"
        )
    joined: list[_Joined] = []
    cover: list[str] = []
    found = [find_tables(page) for page in pages]
    has_rules = any(table.is_ruled for tables, _ in found for table in tables)
    for number, (tables, lines) in enumerate(found, 1):
        cover = cover or [line for line in lines[:6] if not is_number(line.split()[-1]) or find_period(line)]
        for table in (table for table in tables if table.is_regular or not has_rules):
            titles = [
                _CONTINUED.sub("", line).strip() for line in table.titles if not _PAGE_NUMBER.fullmatch(line)
            ]
            titles = list(filter(None, titles))
            # Beside a side table, the one that goes on is not the last.
            host = next((other for other in joined[:-3:-1] if _carries_on(other, titles, table.rows)), None)
            if host is None:
                joined.append(host := _Joined(titles))
            host.pages.append((len(host.rows), number))
            host.rows += table.rows
    for whole in joined:
        titles = list(dict.fromkeys([*whole.titles, *cover, *filter(find_period, joined[0].titles)]))
        yield Grid.from_rows(whole.rows, name, titles=tuple(titles), pages=tuple(whole.pages))


def _carries_on(last: _Joined, titles: list[str], rows: Rows) -> bool:
    """Whether rows go on with a table: under its headings or none, and under no new title."""
    if len(last.rows[0]) != len(rows[0]):
        return False
    first, known = (next((row for row in part if sum(map(bool, row)) > 1), []) for part in (rows, last.rows))
    if not is_heading(first):
        return find_period(" ".join(titles)) in (None, find_period(" ".join(last.titles)))
    is_repeat = list(map(fold, first)) == list(map(fold, known)) and rows[0] in (first, last.rows[0])
    return is_repeat and set(map(fold, titles)) <= set(map(fold, last.titles))
