"""Which series each cell of a table belongs to, and what is known about that series."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from cfingest.batch import SourceError
from cfingest.formats.grid import Indices
from cfingest.parsing.cells import tidy
from cfingest.parsing.periods import find_period
from cfingest.tables import vocabulary
from cfingest.tables.columns import Columns
from cfingest.tables.keys import JOINER, Part
from cfingest.tables.layout import Layout
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import TaxBasis, join_units, tax_basis, unit_in


class Identity(NamedTuple):
    name: str
    title: str | None
    unit: str | None
    tax_basis: TaxBasis | None
    is_cumulative: bool


def name_series(
    layout: Layout, rows: list[Part], columns: Columns, settings: TableSettings, file_name: str
) -> tuple[Indices, list[Identity]]:
    """Each kind of column crossed with each kind of row, and where each value column's series begin."""
    parts = _name_columns(layout, columns)
    distinct = list(dict.fromkeys(parts))
    is_named_by_rows = any(row.name for row in rows) and len({part.name for part in distinct}) == 1
    if is_named_by_rows and layout.down and set(columns.keys.values()) & {"spec", "seller", "region"}:
        has_names = bool(set(columns.keys.values()) & {"code", "name", "title"})
        is_named_by_rows = has_names or vocabulary.is_price(distinct[0].name)

    notes = layout.notes
    base = next((match[0] for note in notes if (match := re.search(r"\d{4} ?= ?100\b", note))), "")
    stated_unit = vocabulary.fact(notes, "unit") or unit_in(vocabulary.fact(notes, "name") or "") or base
    stated_tax = tax_basis(" ".join(filter(tax_basis, notes))) or settings.tax_basis
    identities = []
    for column in distinct:
        own = Part("") if is_named_by_rows else column
        for row in rows:
            name, title = _join(row.name, own.name), _join(row.title or row.name, own.title or own.name)
            if not name:
                name, title = _name_table(layout, file_name)
            unit = join_units(column.unit, row.unit) or unit_in(title) or stated_unit or settings.unit
            if row.unit and not column.unit and re.fullmatch(r"元|[$€£¥]|[A-Z]{3}", stated_unit):
                unit = join_units(stated_unit, row.unit)
            tax = column.tax or row.tax or tax_basis(title) or tax_basis(unit or "") or stated_tax
            is_cumulative = vocabulary.is_cumulative(title)
            identities.append(Identity(name, None if title == name else title, unit, tax, is_cumulative))
    starts = {part: index * len(rows) for index, part in enumerate(distinct)}
    return np.array([starts[part] for part in parts], np.int64), identities


def _join(first: str, second: str) -> str:
    return first + JOINER + second if first and second else first or second


def _name_table(layout: Layout, file_name: str) -> tuple[str, str]:
    """The name and title of a table's only series, where no row or column is labelled."""
    title = vocabulary.fact(layout.notes, "title", "name")
    caption = next((tidy(note) for note in layout.notes if not re.search("[:：]", note)), None)
    name = vocabulary.fact(layout.notes, "code") or title or caption or PurePosixPath(file_name).stem
    return name, title or name


def _name_columns(layout: Layout, columns: Columns) -> list[Part]:
    header = layout.header
    stacks = [header.labels[column] for column in columns.values]
    names = ["".join(stack[-1:]) for stack in stacks]
    if layout.across:
        names = [JOINER.join(stack) for stack in stacks]
    elif len(set(names)) < len(names) or (len(names) > 1 and all(map(vocabulary.is_bare_price, names))):
        shared = set.intersection(*map(set, stacks))
        names = [
            JOINER.join([label for label in stack[:-1] if label not in shared] + [*stack[-1:]])
            for stack in stacks
        ]
    if not layout.across and not any(names) and len(names) > 1:
        raise SourceError(f"{layout.grid.place} has no row of headings to name its series; add one")
    if not layout.down and not layout.across:  # `May 2026 price` and `June 2026 price` are one series
        names = [""] * len(names) if _are_dated(names) else names
    parts = []
    for column, name in zip(columns.values, names, strict=True):
        code = "" if layout.across else header.codes[column]
        unit = header.units[column] or unit_in(header.text(column)) or ""
        parts.append(Part(code or name, name, unit, tax_basis(header.text(column))))
    return parts


def _are_dated(names: list[str]) -> bool:
    periods = [find_period(name) for name in names]
    return None not in periods and len(set(periods)) == len(names)
