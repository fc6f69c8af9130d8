"""Which series each cell of a table belongs to, and what is known about that series."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from cfingest.batch import SeriesInfo, SettingError
from cfingest.formats.grid import Indices
from cfingest.parsing.cells import tidy
from cfingest.parsing.titles import find_period
from cfingest.tables import vocabulary
from cfingest.tables.columns import Columns
from cfingest.tables.keys import Label
from cfingest.tables.layout import Layout
from cfingest.tables.runs import Kind, kind_of
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import JOINER, MONEY, join_units, role_of, tax_basis, unit_in

_TABLE_NUMBER = re.compile(r"^(tab\w*\.?|cuadro|表) ?\d[\w.-]* ?[:：]", re.I)


class Identity(NamedTuple):
    name: str
    info: SeriesInfo  # its frequency is settled later, from its periods


def name_series(
    layout: Layout, rows: list[Label], columns: Columns, settings: TableSettings, file_name: str
) -> tuple[Indices, list[Identity]]:
    """Each kind of column crossed with each kind of row, and where each value column's series begin."""
    labels = _name_columns(layout, columns)
    distinct = list(dict.fromkeys(labels))
    is_named_by_rows = any(row.name for row in rows) and len({label.name for label in distinct}) == 1
    is_named_by_rows &= bool(columns.keys or columns.spare)  # and not only by their groups
    if is_named_by_rows and layout.down and set(columns.keys.values()) & {"spec", "seller", "region"}:
        has_names = bool(set(columns.keys.values()) & {"code", "name", "title"})
        is_named_by_rows = has_names or vocabulary.is_price(distinct[0].name)

    notes = layout.notes
    base = next((match[0] for note in notes if (match := re.search(r"\d{4} ?= ?100\b", note))), "")
    stated_unit = vocabulary.fact(notes, "unit") or unit_in(vocabulary.fact(notes, "name") or "") or base
    stated_money = stated_unit if re.fullmatch(r"元|[$€£¥]|[A-Z]{3}", stated_unit) else ""
    stated_tax = tax_basis(" ".join(filter(tax_basis, notes))) or settings.tax_basis
    identities = []
    for column in distinct:
        own = Label("") if is_named_by_rows else column
        money = column.unit or stated_money or _money_of(column.title)
        for row in rows:
            name, title = _join(row.name, own.name), _join(row.title or row.name, own.title or own.name)
            # Beside a column that no longer counts as a price, the name had its heading too.
            former: tuple[str, ...] = (_join(name, column.name),) if is_named_by_rows and column.name else ()
            if not name:
                name, title, former = _name_table(layout, file_name)
            unit = join_units(money if row.unit else column.unit, row.unit) or unit_in(title)
            unit = unit or stated_unit or settings.unit or (money if layout.is_bulletin else "") or None
            info = SeriesInfo(
                "month",
                None if title == name else title,
                unit,
                column.tax or row.tax or tax_basis(title) or tax_basis(unit or "") or stated_tax,
                vocabulary.is_cumulative(title),
                code=row.code or own.code or None,
                specification=row.specification or None,
                category=row.category or None,
                material=(row.supplier and _join(row.material, own.name)) or None,
                supplier=row.supplier or None,
                former_names=former,
            )
            identities.append(Identity(name, info))
    starts = {label: index * len(rows) for index, label in enumerate(distinct)}
    return np.array([starts[label] for label in labels], np.int64), identities


def _join(first: str, second: str) -> str:
    return first + JOINER + second if first and second else first or second


def _money_of(heading: str) -> str:
    """The currency that a price's heading names outside brackets. China's headings for tax imply the yuan."""
    if match := MONEY.search(heading):
        return match[0]
    return "元" if tax_basis(heading) and "价" in heading else ""


def find_caption(layout: Layout) -> str | None:
    """What the text around a table calls it. A colon marks a fact, unless it follows the table's number."""
    notes = (note for note in layout.notes if not re.search("[:：]", _TABLE_NUMBER.sub("", note)))
    return next((tidy(note) for note in notes if kind_of(note) == Kind.TEXT), None)


def _name_table(layout: Layout, file_name: str) -> tuple[str, str, tuple[str, ...]]:
    """The name, title and former names of a table's only series, if no row or column is labelled."""
    title = vocabulary.fact(layout.notes, "title", "name")
    if stated := vocabulary.fact(layout.notes, "code") or title:
        return stated, title or stated, ()
    corner, stem = layout.header.headings[layout.down[0] if layout.down else 0], PurePosixPath(file_name).stem
    is_named = kind_of(corner) == Kind.TEXT and not role_of(corner) and not layout.header.notes
    is_named = is_named and not vocabulary.role_within(corner, "year", "month", "quarter")
    name = corner if is_named else find_caption(layout) or stem
    if not (layout.down and layout.across):  # `Asphalt 2023` and `Asphalt 2024` are one series
        name = " ".join(re.sub(r"\b(19|20)\d\d\b(?! ?=)", "", name).split()) or name
    return name, name, (next((tidy(note) for note in layout.notes if not re.search("[:：]", note)), stem),)


def _name_columns(layout: Layout, columns: Columns) -> list[Label]:
    header = layout.header
    stacks = [header.labels[column] for column in columns.values]
    units = [header.units[column] or unit_in(header.text(column)) or "" for column in columns.values]
    names = ["".join(stack[-1:]) for stack in stacks]
    if layout.across:
        names = [JOINER.join(stack) for stack in stacks]
    elif len(set(names)) < len(names) or (len(names) > 1 and all(map(vocabulary.is_bare_price, names))):
        shared = set.intersection(*map(set, stacks))
        names = [
            JOINER.join([label for label in stack[:-1] if label not in shared] + [*stack[-1:]])
            for stack in stacks
        ]
        if len(set(names)) < len(set(zip(names, units, strict=True))):  # one price in two units
            names = list(map(_join, names, units))
    if not layout.across and not any(names) and len(names) > 1:
        raise SettingError(f"{layout.grid.place} has no row of headings to name its series", "add one")
    if layout.is_bulletin and _are_dated(names):  # `May 2026 price` and `June 2026 price` are one series
        names = [""] * len(names)
    return [
        Label(header.codes[column] or name, name, unit, tax_basis(header.text(column)), header.codes[column])
        for column, name, unit in zip(columns.values, names, units, strict=True)
    ]


def _are_dated(names: list[str]) -> bool:
    periods = [find_period(name) for name in names]
    return None not in periods and len(set(periods)) == len(names)
