"""The tables of an HTML page."""

import re
import warnings
from collections.abc import Iterator

from bs4 import BeautifulSoup, Tag, XMLParsedAsHTMLWarning
from soupsieve import SelectorSyntaxError

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid, check_size, spread_merged
from cfingest.formats.limits import MAX_TABLES
from cfingest.parsing.numbers import is_number

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_HIDDEN = re.compile(r"display\s*:\s*none", re.I)


def read_html(text: str, name: str, selector: str | None = None) -> Iterator[Grid]:
    with warnings.catch_warnings(action="ignore", category=XMLParsedAsHTMLWarning):
        page = BeautifulSoup(text, "lxml")
    page_titles = [_meta(page, "ArticleTitle"), page.title.get_text(" ", strip=True) if page.title else ""]
    chosen = _select(page, selector, name)
    count, heading, lead, facts = 0, "", "", []
    for tag in page.find_all(["table", "p", *_HEADINGS]):
        if tag.name in _HEADINGS:
            heading, lead = _text(tag), ""
        elif tag.name == "p":
            lead = lead if tag.find_parent("table") else tag.get_text().strip() or lead
        elif not tag.find("table"):  # one that holds another only lays out the page
            rows = _rows(tag, name)
            if rows and all(len(row) == 2 and row[0].endswith((":", "：")) for row in rows):
                facts = [" ".join(row) for row in rows]  # describes the next table, as on the BLS's pages
                continue
            if chosen is None or id(tag) in chosen:
                count += 1
                if count > MAX_TABLES:
                    raise SourceError(f"{name} has more than {MAX_TABLES} tables; set `table` to a selector")
                caption = tag.caption.get_text("\n", strip=True).splitlines() if tag.caption else []
                titles = (*caption, *facts, heading, *page_titles, lead if len(lead) < 120 else "")
                yield Grid.from_rows(
                    rows,
                    f"{name}, table {count}",
                    titles=tuple(filter(None, titles)),
                )
            facts = []
    if not count:
        shown = f" titled {page_titles[1][:80]!r}" if page_titles[1] else ""
        matching = f" that matches {selector!r}" if selector else ""
        raise SourceError(
            f"{name} is a web page{shown} with no table{matching}; it may be an error page, a challenge or"
            " a new layout, so open it in a browser"
        )


def _meta(page: BeautifulSoup, name: str) -> str:
    tag = (page.head or page).find("meta", attrs={"name": re.compile(f"^{name}$", re.I)})
    return str(tag.get("content", "")).strip() if tag else ""


def _select(page: BeautifulSoup, selector: str | None, name: str) -> set[int] | None:
    if selector is None:
        return None
    try:
        return {id(table) for tag in page.select(selector) for table in (tag, *tag.find_all("table"))}
    except (SelectorSyntaxError, NotImplementedError):
        raise SourceError(f"{name}: `table` is {selector!r}, neither a number nor a CSS selector") from None


def _text(cell: Tag) -> str:
    for tag in [tag for tag in cell.descendants if isinstance(tag, Tag)]:
        if tag.name in ("del", "s", "strike") or _HIDDEN.search(str(tag.get("style", ""))):
            tag.clear()
        elif tag.name == "br":
            tag.replace_with(" ")
        elif tag.name == "sup":
            mark, before = tag.get_text().strip(), tag.find_previous(string=True) or ""
            if mark.lower().strip("()[]") in ("p", "e"):
                tag.string = " (p)"
            elif not (mark in ("2", "3") and str(before).endswith(("m", "M", "ft", "yd"))):
                tag.clear()
    # Word splits one label over several paragraphs, but two numbers must not become one.
    paragraphs = [
        child.get_text().strip()
        for child in cell.children
        if isinstance(child, Tag) and child.name in ("p", "div")
    ]
    if len(paragraphs) > 1 and all(map(is_number, paragraphs)):
        return "; ".join(paragraphs)
    return " ".join(cell.get_text().split())


def _span(cell: Tag, attribute: str) -> int:
    span = str(cell.get(attribute, "")).strip()
    return min(max(int(span[:6]), 1), 1000) if span.isdecimal() else 1


def _rows(table: Tag, name: str) -> list[list[str]]:
    lines = sorted(
        table.find_all("tr"), key=lambda line: line.parent is not None and line.parent.name == "tfoot"
    )
    rows: list[list[str]] = [[] for _ in lines]
    covered_until: dict[int, int] = {}  # by column: the last row that a cell above reaches
    for top, line in enumerate(lines):
        left = 0
        for cell in line.find_all(["td", "th"]):
            while covered_until.get(left, -1) >= top:
                left += 1
            bottom, right = top + _span(cell, "rowspan") - 1, left + _span(cell, "colspan") - 1
            check_size(len(rows), right + 1, name)
            rows[top].extend([""] * (left + 1 - len(rows[top])))
            rows[top][left] = _text(cell)
            if (bottom, right) != (top, left):
                spread_merged(rows, top, left, bottom, right)
                covered_until.update(dict.fromkeys(range(left, right + 1), bottom))
            left = right + 1
    return rows
