"""Which series each cell of a table belongs to, and what is known about that series."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from cfingest.batch import SourceError
from cfingest.cells import quote, tidy
from cfingest.numbers import is_number
from cfingest.periods import find_period
from cfingest.tables import vocabulary
from cfingest.tables.columns import Columns
from cfingest.tables.grid import Indices
from cfingest.tables.labels import Labels, Mask, combine, group
from cfingest.tables.layout import Layout
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import KEY_ROLES, TaxBasis

JOINER = " | "


@dataclass(frozen=True)
class Identity:
    name: str
    title: str | None
    unit: str | None
    tax_basis: TaxBasis | None
    is_cumulative: bool


@dataclass(frozen=True)
class _Part:
    """What a row, or a column, contributes to a series."""

    name: str
    title: str = ""
    unit: str = ""
    tax: str = ""


def name_series(
    layout: Layout,
    body: Indices,
    rows: Indices,
    periods: list[Indices],
    columns: Columns,
    settings: TableSettings,
    file_name: str,
    skipped: list[str],
) -> tuple[Indices, list[Identity]]:
    """For each value cell, column after column, its position among the series.

    `rows` are those of the `body` that hold values, and `periods` tells apart the rows of one series.
    """
    row_codes, row_parts = _name_rows(layout, body, rows, periods, columns, settings, skipped)
    column_parts = _name_columns(layout, columns)
    has_row_names = any(part.name for part in row_parts)
    distinct = list(dict.fromkeys(column_parts))
    is_named_by_rows = has_row_names and len({part.name for part in distinct}) == 1
    if is_named_by_rows and set(columns.keys.values()) <= {"spec", "seller", "region"} and columns.keys:
        is_named_by_rows = not layout.down or vocabulary.is_price(distinct[0].name)
    notes = layout.notes
    stated_unit = vocabulary.fact(notes, "unit") or vocabulary.unit_in(vocabulary.fact(notes, "name") or "")
    stated_unit = stated_unit or next((m[0] for n in notes if (m := re.search(r"\d{4} ?= ?100\b", n))), None)
    stated_tax = vocabulary.tax_basis(" ".join(note for note in notes if vocabulary.tax_basis(note)))

    identities = []
    for column in distinct:
        for row in row_parts:
            own = "" if is_named_by_rows else column.name
            name = JOINER.join(filter(None, (row.name, own)))
            title = JOINER.join(
                filter(None, (row.title or row.name, "" if is_named_by_rows else column.title or own))
            )
            if not name:
                name, title = _name_table(layout, file_name)
            column_unit = column.unit or vocabulary.unit_in(column.title or column.name) or stated_unit or ""
            unit = _join_units(column_unit, row.unit) or vocabulary.unit_in(title) or settings.unit
            tax = (
                vocabulary.tax_basis(f"{column.tax} {row.tax} {title} {unit}")
                or stated_tax
                or settings.tax_basis
            )
            is_cumulative = vocabulary.is_cumulative(title)
            identities.append(Identity(name, None if title == name else title, unit, tax, is_cumulative))
    position = {part: index for index, part in enumerate(distinct)}
    offsets = np.array([position[part] * len(row_parts) for part in column_parts], np.int64)
    return (offsets[:, None] + row_codes).ravel(), identities


def _join_units(money: str, measure: str) -> str:
    """`元` over the prices and `吨` in the row make `元/吨`."""
    if money and measure and "/" not in money + measure and money != measure and "=" not in money:
        return f"{money}/{measure.removeprefix('per ')}"
    return measure or money


def _name_table(layout: Layout, file_name: str) -> tuple[str, str]:
    """The name and title of a table's only series, where no row or column is labelled."""
    title = vocabulary.fact(layout.notes, "title", "name")
    caption = next((tidy(note) for note in layout.notes if not re.search("[:：]", note)), None)
    name = vocabulary.fact(layout.notes, "code") or title or caption or PurePosixPath(file_name).stem
    return name, title or name


def _name_columns(layout: Layout, columns: Columns) -> list[_Part]:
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
        tax = vocabulary.tax_basis(header.text(column))
        unit = header.units[column] or vocabulary.unit_in(header.text(column)) or ""
        parts.append(_Part(code or name, name, unit, f"tax {tax}" if tax else ""))
    return parts


def _are_dated(names: list[str]) -> bool:
    periods = [find_period(name) for name in names]
    return None not in periods and len(set(periods)) == len(names)


def _read_keys(layout: Layout, body: Indices, rows: Indices, columns: Columns) -> dict[int, Labels]:
    """The text columns, with a name written once carried down over its specifications or periods."""
    grid = layout.grid
    kept = np.searchsorted(body, rows) if len(rows) < len(body) else np.arange(len(rows))
    roles = {**dict.fromkeys(columns.spare, "spare"), **columns.keys}
    names = [c for c, role in roles.items() if role in ("name", "title")] or sorted(roles)[:1]
    names = names[:1]
    is_continued: Mask | bool = False
    for column in names:
        is_blank = ~grid.is_filled[body, column]
        others = [c for c, role in roles.items() if c != column and role != "code"]
        is_habit = layout.down and 3 * is_blank[kept].sum() > len(kept)
        is_continued = (
            is_blank & (bool(is_habit) | grid.is_filled[body][:, others].any(axis=1))
            if is_blank.any()
            else False
        )
    filled = {*names, *(column for role, column in columns.described.items() if role in ("unit", "currency"))}
    texts = {
        *roles,
        *(column for role, column in columns.described.items() if role in ("unit", "currency", "tax")),
    }
    return {
        column: Labels.of(grid, column)[body]
        .fill_down(is_continued if column in filled else False)[kept]
        .unify()
        for column in sorted(texts)
    }


def _read_sections(layout: Layout, body: Indices, rows: Indices) -> Labels:
    """For each row, the last row above it with a label and nothing else."""
    grid = layout.grid
    starts = body[grid.is_filled[body].sum(axis=1) == 1]
    texts = ["", *(tidy("".join(grid.row(row))) for row in starts)]
    return Labels(np.searchsorted(starts, rows), texts).unify()


def _name_rows(
    layout: Layout,
    body: Indices,
    rows: Indices,
    periods: list[Indices],
    columns: Columns,
    settings: TableSettings,
    skipped: list[str],
) -> tuple[Indices, list[_Part]]:
    grid, header = layout.grid, layout.header
    labels = _read_keys(layout, body, rows, columns)
    keys = dict(columns.keys)
    spare = sorted(columns.spare, key=lambda column: -len(labels[column].texts))
    if layout.down:  # a key recurs, unlike a quote's number or a remark
        spare = [
            c for c in spare if len(labels[c].texts) <= max(len(rows) / 2, len(rows) / (periods[0].max() + 1))
        ]
    is_wide = (
        layout.down
        and not layout.across
        and not any(
            vocabulary.is_price(header.text(column)) or not header.labels[column] for column in columns.values
        )
    )
    if spare and not is_wide and not {"name", "title"} & set(keys.values()):
        keys[spare.pop(0)] = "name"

    def count_distinct(chosen: list[int]) -> int:
        return int(group([*(labels[column].codes for column in chosen), *periods], len(rows)).max()) + 1

    if keys and not layout.down and settings.key_columns is None:
        labels[-1] = _read_sections(layout, body, rows)
        spare.append(-1)
    extra = [columns.described[role] for role in ("tax", "unit", "currency") if role in columns.described]
    for column in spare + (extra if keys and settings.key_columns is None else []):
        if len(labels[column].texts) > 1 and count_distinct([*keys, column]) > count_distinct([*keys]):
            keys[column] = "spec"
    for column in columns.spare:
        if column not in keys:
            heading = quote(header.headings[column] or grid.letter(column))
            skipped.append(f"{grid.place}: column {heading} (text that no series needs; see `key_columns`)")

    order = list(keys) if settings.key_columns else sorted(keys, key=lambda c: (KEY_ROLES.index(keys[c]), c))
    described = {role: column for role, column in columns.described.items() if column in labels}
    used = list(dict.fromkeys([*order, *described.values()]))
    codes, combinations = combine([labels[column] for column in used], len(rows))
    cells = [dict(zip(used, combination, strict=True)) for combination in combinations]
    naming = _choose_naming(keys, order, cells)

    def has_number(code: int) -> bool:
        return any(
            map(is_number, grid.cells.take(grid.positions(rows[codes == code], columns.values)).to_pylist())
        )

    parts = []
    for code, cell in enumerate(cells):
        label = JOINER.join(cell[column] for column in order if cell[column] and keys[column] != "code")
        name = JOINER.join(cell[column] for column in naming if cell[column]) or label
        if not name and (order or not layout.down) and len(rows) > 1 and has_number(code):
            problem = "the row has values but no name; fill it in, or set `key_columns`"
            raise grid.error(rows[np.argmax(codes == code)], order[0] if order else None, problem)
        money, measure, tax = (cell.get(described.get(role, -2), "") for role in ("currency", "unit", "tax"))
        parts.append(_Part(name, label, _join_units(money, measure), _spell_tax(tax)))
    return codes, parts


def _choose_naming(keys: dict[int, str], order: list[int], cells: list[dict[int, str]]) -> list[int]:
    """A code stands for its label, and a name for its description, if nothing else qualifies them."""
    for role, stands_for in (("code", {"name", "title"}), ("name", {"title"})):
        short = [column for column in order if keys[column] not in stands_for]
        if {keys[column] for column in short} == {role}:
            named = [cell for cell in cells if cell[short[0]]]
            if len({cell[short[0]] for cell in named}) == len(
                {tuple(cell[c] for c in order) for cell in named}
            ):
                return short
    return order


def _spell_tax(cell: str) -> str:
    text = vocabulary.words(cell)
    if text in ("yes", "y", "true", "是", "incl", "included", "gross"):
        return "tax included"
    return "tax excluded" if text in ("no", "n", "false", "否", "excl", "excluded", "net") else text
