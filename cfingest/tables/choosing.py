"""Which of a file's tables are read, and how the series of several are told apart."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cfingest.batch import SourceError
from cfingest.formats.grid import Grid
from cfingest.parsing.cells import fold
from cfingest.parsing.titles import without_periods
from cfingest.parsing.year_parts import parse_year_part
from cfingest.tables import vocabulary
from cfingest.tables.blocks import find_blocks
from cfingest.tables.errors import IncompleteTableError, NoTableError
from cfingest.tables.frequency import Span
from cfingest.tables.layout import Layout
from cfingest.tables.naming import Identity, find_caption
from cfingest.tables.settings import TableSettings
from cfingest.tables.value_cells import ValueCells, find_value_cells
from cfingest.tables.vocabulary import JOINER, role_of

_UNNAMED_SHEET = re.compile(
    r"(sheet|table|data|tabelle|feuil|hoja|planilha|foglio|blad|工作表|лист)? ?\d*", re.I
)


@dataclass(frozen=True)
class _Found:
    grid: Grid  # the sheet or table that it is part of
    layout: Layout
    outcome: ValueCells | SourceError
    skipped: list[str]
    is_summary: bool  # or a list of contents: it is read only if the file has nothing better


def choose_tables(
    grids: Iterable[Grid], name: str, settings: TableSettings, titles: list[str]
) -> tuple[list[ValueCells], list[str], list[str]]:
    """The first price table and all of its layout; what was skipped; and the tables that were left out."""
    refusals: list[NoTableError] = []
    found = list(_find_tables(grids, name, settings, titles, refusals))
    if not found:
        lacking = [refusal for refusal in refusals if isinstance(refusal, IncompleteTableError)]
        raise next(iter(lacking + refusals), SourceError(f"{name} has no table"))
    first = next((table for table in found if not table.is_summary), found[0])
    tables, skipped, left_out = [], [refusal.problem for refusal in refusals], []
    others = []
    for table in found:
        is_declared = settings.sheet is not None or isinstance(settings.table, str)
        is_together = is_declared or table.grid is first.grid or bool(table.grid.pages)
        is_alike = table is first or _is_alike(first, table)
        if isinstance(table.outcome, ValueCells) and (is_alike or is_together):
            tables.append(table.outcome)
            skipped += table.skipped
        elif isinstance(table.outcome, SourceError) and (
            is_alike or (is_declared and table.grid is not first.grid)
        ):
            raise table.outcome
        elif is_together or (table.is_summary and isinstance(table.outcome, SourceError)):
            left_out.append(f"a table was left out: {table.outcome}")
        elif table.is_summary:
            skipped.append(f"{table.grid.place} (a list of contents or a summary)")
        else:
            others.append(table.grid.place.removeprefix(f"{name}, "))
    if others:
        setting = "sheet" if first.grid.sheet else "table"
        left_out.append(
            f"{name}: left out {', '.join(dict.fromkeys(others))}, as unlike"
            f" {first.grid.place.removeprefix(f'{name}, ')}; to read one, add a source that sets `{setting}`"
        )
    return _tell_apart(tables), skipped, left_out


def _find_tables(
    grids: Iterable[Grid], name: str, settings: TableSettings, titles: list[str], refusals: list[NoTableError]
) -> Iterator[_Found]:
    position = settings.table if isinstance(settings.table, int) else None
    count = 0
    for grid in grids:
        holds_many = grid.is_delimited or grid.sheet is not None  # else `table` counts the grids
        count += not holds_many
        if position and not holds_many and count != position:
            continue
        try:
            for layout, body in find_blocks(grid, settings):
                count += holds_many
                skipped: list[str] = []
                if position not in (None, count):
                    continue
                is_dated = layout.across or any(role_of(layout.header.headings[c]) for c in layout.down)
                is_priced = any(vocabulary.is_price(layout.header.text(column)) for column in layout.numbers)
                is_doubtful = not (is_dated or is_priced)
                try:
                    cells = find_value_cells(layout, body, settings, titles, skipped)
                    is_summary = is_doubtful and len(cells.series) <= len(cells.identities)
                    yield _Found(grid, layout, cells, skipped, is_summary)
                except NoTableError as refusal:
                    refusals.append(refusal)
                except SourceError as error:
                    yield _Found(grid, layout, error, skipped, is_doubtful and len(layout.numbers) < 3)
        except NoTableError as refusal:
            refusals.append(refusal)
        except SourceError as error:  # in the headings, so that there is no layout to compare
            yield _Found(grid, Layout.unknown(grid), error, [], False)
        if position and count >= position:
            return
    if position and position > count and not refusals:
        raise SourceError(f"{name} has no table {position}, only {count}")


def _is_alike(first: _Found, other: _Found) -> bool:
    """Whether two tables have one layout, as the sheets for several years or categories do."""
    if not other.layout.numbers:  # its headings have a fault; it is alike if it begins as the first does
        corner = first.layout.header.row or 0
        return other.grid.height > corner and other.grid.cell(corner, 0) == first.grid.cell(corner, 0)
    if _is_about_amounts(first.layout) != _is_about_amounts(other.layout):
        return False
    if isinstance(first.outcome, ValueCells) and isinstance(other.outcome, ValueCells):
        spans = [max(int(table.dates.spans.min()), Span.MONTH) for table in (first.outcome, other.outcome)]
        if spans[0] != spans[1]:
            return False
    is_page = first.grid.sheet is None and not first.grid.is_delimited
    return _shape(first.layout, is_page) == _shape(other.layout, is_page)


def _is_about_amounts(layout: Layout) -> bool:
    return any(vocabulary.is_about_amounts(text or "") for text in (layout.grid.sheet, find_caption(layout)))


def _shape(layout: Layout, is_page: bool) -> tuple[Any, ...]:
    """The tables of a web page have little to do with each other, so there the headings must agree too."""
    header = layout.header
    others = [heading for column, heading in enumerate(header.headings) if column not in layout.across]
    if is_page:
        return len(layout.down), bool(layout.across), [fold(without_periods(heading)) for heading in others]
    roles = {role_of(heading) for heading in others} & {"code", "name", "title", "region"}
    depth = layout.start - max(header.top, (header.row or 0) - 3 * (not layout.across))
    corners = [fold(header.headings[column]) for column in layout.down]
    return [role_of(corner) or corner for corner in corners], bool(layout.across), bool(roles), depth


def _label(layout: Layout) -> str:
    """What a table is called, apart from its period: by its sheet, or else by its caption."""
    is_first = not layout.grid.top and not layout.grid.left
    sheet, caption = layout.grid.sheet or "", find_caption(layout) or ""
    for text in (sheet, caption) if is_first else (caption, sheet):
        rest = without_periods(text)
        if not _UNNAMED_SHEET.fullmatch(rest) and not parse_year_part(rest) and any(map(str.isalpha, rest)):
            as_written = re.search(re.escape(rest.strip(" -_,")), " ".join(text.split()), re.I)
            return as_written[0] if as_written else rest
    return ""


def _tell_apart(tables: list[ValueCells]) -> list[ValueCells]:
    """A name in several tables is one series, unless it says only `Price` or the tables disagree on it."""
    labels = [_label(table.layout) for table in tables] if len(tables) > 1 else []
    if len(set(labels)) < 2:
        return tables
    places = defaultdict(set)
    for table, label in zip(tables, labels, strict=True):
        for identity in table.identities:
            places[identity.name].add(label)
    shared = {name for name, where in places.items() if len(where) > 1}
    seen: dict[tuple[str, Any], tuple[str, str]] = {}
    clashing = set()
    for table, label in zip(tables, labels, strict=True):
        names = [identity.name for identity in table.identities]
        at = np.flatnonzero(np.array([name in shared for name in names])[table.series])
        days = table.dates.days.ravel()[table.periods[at]].tolist()
        for series, day, cell in zip(table.series[at], days, table.cells.take(at).to_pylist(), strict=True):
            earlier = seen.setdefault((names[series], day), (label, cell)) if cell else (label, cell)
            if earlier[0] != label and earlier[1] != cell:
                clashing.add(names[series])
    if len({re.sub(r"\d", "", label) for label in labels}) > 1:
        clashing |= {name for name in shared if vocabulary.is_bare_price(name)}

    def describe(identity: Identity, label: str, is_first: bool) -> Identity:
        name, info = identity.name, replace(identity.info, category=identity.info.category or label or None)
        if name not in clashing or not label:
            return Identity(name, info)
        joined = label if vocabulary.is_bare_price(name) else name + JOINER + label
        return Identity(joined, replace(info, former_names=(name,) * is_first))

    return [
        replace(
            table, identities=[describe(identity, label, table is tables[0]) for identity in table.identities]
        )
        for table, label in zip(tables, labels, strict=True)
    ]
