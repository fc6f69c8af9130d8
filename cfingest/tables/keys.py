"""Which rows of a table belong to one series."""

from typing import NamedTuple

import numpy as np

from cfingest.formats.grid import Indices
from cfingest.parsing.cells import quote, tidy
from cfingest.parsing.numbers import is_number
from cfingest.tables import vocabulary
from cfingest.tables.columns import Columns
from cfingest.tables.labels import Labels, Mask, combine, group
from cfingest.tables.layout import Layout
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import KEY_ROLES, TaxBasis

JOINER = " | "
_QUALIFIERS = ("currency", "unit", "tax")
_SECTION = -1  # stands for a column that holds each row's section


class Part(NamedTuple):
    """What a row, or a column, contributes to a series."""

    name: str
    title: str = ""
    unit: str = ""
    tax: TaxBasis | None = None


def name_rows(
    layout: Layout,
    body: Indices,
    rows: Indices,
    periods: list[Indices],
    columns: Columns,
    settings: TableSettings,
    skipped: list[str],
) -> tuple[Indices, list[Part]]:
    """The kinds of row, and each row's position among them.

    `rows` are those of the `body` that hold values. `periods` tell apart the rows of one series.
    """
    grid = layout.grid
    labels = _read_labels(layout, body, rows, columns)
    if settings.key_columns is None:
        keys = _choose_keys(layout, labels, periods, columns)
        order = sorted(keys, key=lambda column: (KEY_ROLES.index(keys[column]), column))
    else:
        keys, order = columns.keys, list(columns.keys)
    for column in sorted(set(columns.spare) - set(keys)):
        heading = quote(layout.header.headings[column] or grid.letter(column))
        skipped.append(f"{grid.place}: column {heading} (text that no series needs; see `key_columns`)")

    qualifiers = [columns.described.get(role) for role in _QUALIFIERS]
    used = list(dict.fromkeys([*order, *(column for column in qualifiers if column is not None)]))
    codes, combinations = combine([labels[column] for column in used], len(rows))
    texts = dict(zip(used, zip(*combinations, strict=True), strict=True))
    blank = ("",) * len(combinations)

    def join(chosen: list[int]) -> list[str]:
        return [
            JOINER.join(filter(None, cells)) for cells in zip(blank, *map(texts.get, chosen), strict=True)
        ]

    titles, names = join([column for column in order if keys[column] != "code"]), join(order)
    # A code stands for its label, and a name for its description, if nothing else qualifies them.
    for role, stands_for in (("code", {"name", "title"}), ("name", {"title"})):
        short = [column for column in order if keys[column] not in stands_for]
        if short != order and {keys[column] for column in short} == {role}:
            shortened = [own or name for own, name in zip(join(short), names, strict=True)]
            names = shortened if len(set(shortened)) == len(set(names)) else names
    if "" in names and (order or not layout.down) and len(rows) > 1:
        for row in rows[np.array([not name for name in names])[codes]]:
            if any(is_number(grid.cell(row, column)) for column in columns.values):
                problem = "the row has values but no name; fill it in, or set `key_columns`"
                raise grid.error(row, order[0] if order else None, problem)

    money, measures, taxes = (blank if column is None else texts[column] for column in qualifiers)
    units = map(vocabulary.join_units, money, measures)
    return codes, list(map(Part, names, titles, units, map(vocabulary.tax_answer, taxes)))


def _read_labels(layout: Layout, body: Indices, rows: Indices, columns: Columns) -> dict[int, Labels]:
    """The text columns, with a name written once carried down over its specifications or periods."""
    grid = layout.grid
    kept = np.searchsorted(body, rows) if len(rows) < len(body) else slice(None)
    roles = {**dict.fromkeys(columns.spare, "spare"), **columns.keys}
    name = next((c for c, role in roles.items() if role in ("name", "title")), min(roles, default=None))
    is_continued: Mask | bool = False
    if name is not None and (is_blank := ~grid.is_filled[:, name][body]).any():
        others = [column for column, role in roles.items() if column != name and role != "code"]
        is_habit = bool(layout.down) and 3 * is_blank[kept].sum() > len(rows)
        is_continued = is_blank & (is_habit | grid.is_any_filled(others)[body])
    qualifiers = [columns.described[role] for role in _QUALIFIERS if role in columns.described]
    labels = {}
    for column in {*roles, *qualifiers}:
        may_fill = is_continued if column == name or column in qualifiers else False
        labels[column] = Labels.of(grid, column)[body].fill_down(may_fill)[kept].unify()
    if not layout.down:
        starts = body[grid.is_filled[body].sum(axis=1) == 1]
        sections = ["", *(tidy("".join(grid.row(row))) for row in starts)]
        labels[_SECTION] = Labels(np.searchsorted(starts, rows), sections).unify()
    return labels


def _choose_keys(
    layout: Layout, labels: dict[int, Labels], periods: list[Indices], columns: Columns
) -> dict[int, str]:
    """The recognised keys, and the other columns without which two rows would be one."""
    keys, count = dict(columns.keys), len(periods[0])
    spare = sorted(columns.spare, key=lambda column: -len(labels[column].texts))
    if layout.down and spare:  # a key recurs, unlike a quote's number or a remark
        most = count / min(2, periods[0].max() + 1)
        spare = [column for column in spare if len(labels[column].texts) <= most]
    headings = [layout.header.text(column) for column in columns.values]
    is_wide = (
        layout.down and not layout.across and all(text and not vocabulary.is_price(text) for text in headings)
    )
    if spare and not is_wide and not {"name", "title"} & set(keys.values()):
        keys[spare.pop(0)] = "name"
    if keys:
        spare += [_SECTION] * (_SECTION in labels)
        spare += [columns.described[role] for role in reversed(_QUALIFIERS) if role in columns.described]

    def count_distinct(chosen: list[int]) -> int:
        return int(group([*(labels[column].codes for column in chosen), *periods], count).max()) + 1

    for column in spare:
        if len(labels[column].texts) > 1 and count_distinct([*keys, column]) > count_distinct([*keys]):
            keys[column] = "spec"
    return keys
