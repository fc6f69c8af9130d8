"""Which rows of a table belong to one series."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfingest.formats.grid import Indices
from cfingest.parsing.cells import quote, tidy
from cfingest.parsing.numbers import is_number
from cfingest.tables import vocabulary
from cfingest.tables.columns import Columns
from cfingest.tables.labels import Labels, Mask, combine, group
from cfingest.tables.layout import Layout
from cfingest.tables.runs import Kind, kind_of
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import JOINER, KEY_ROLES, TaxBasis, role_of

_QUALIFIERS = ("currency", "unit", "tax")
_SECTION = -1  # stands for a column that holds each row's section
_NUMBERING = re.compile(r"^(?:[(（]?[一二三四五六七八九十]+[、.．)）]|\d+[、.．)] ?(?!\d)|\d+ )\s*")


class Label(NamedTuple):
    """What a row, or a column, contributes to a series."""

    name: str
    title: str = ""
    unit: str = ""
    tax: TaxBasis | None = None
    code: str = ""
    specification: str = ""
    category: str = ""
    material: str = ""
    supplier: str = ""


def name_rows(
    layout: Layout,
    body: Indices,
    rows: Indices,
    periods: list[Indices],
    columns: Columns,
    settings: TableSettings,
    skipped: list[str],
) -> tuple[Indices, list[Label]]:
    """The kinds of row, and each row's position among them.

    `rows` are those of the `body` that hold values. `periods` tell apart the rows of one series.
    """
    grid, headings = layout.grid, layout.header.headings
    labels = _read_labels(layout, body, rows, columns)
    if settings.key_columns is None:
        keys = _choose_keys(layout, labels, periods, columns)
        order = sorted(keys, key=lambda column: (KEY_ROLES.index(keys[column]), column))
    else:
        keys, order = columns.keys, list(columns.keys)
    for column in [c for c in keys if c >= 0 and "seller" in (keys[c], role_of(headings[c]))]:
        others = [*(labels[other].codes for other in keys if other != column), *periods]
        labels[column] = _join_suppliers(labels[column], others, is_ledger="quantity" in columns.described)
    category = columns.described.get("category", _SECTION)
    for column in sorted(set(columns.spare) - {*keys, category}):
        heading = quote(headings[column] or grid.letter(column))
        skipped.append(f"{grid.place}: column {heading} (text that no series needs; see `key_columns`)")

    qualifiers = [columns.described.get(role, grid.width) for role in _QUALIFIERS]
    used = [column for column in dict.fromkeys([*order, *qualifiers, category]) if column in labels]
    kinds, combinations = combine([labels[column] for column in used], len(rows))
    texts = dict(zip(used, zip(*combinations, strict=True), strict=True))
    blank = ("",) * len(combinations)

    def join(chosen: list[int]) -> list[str]:
        return [
            JOINER.join(filter(None, cells)) for cells in zip(blank, *map(texts.get, chosen), strict=True)
        ]

    # A key that was declared, or that only tells rows apart, has the role of its heading.
    own_roles = {
        c: role_of(headings[c]) if r in ("declared", "spec") else r for c, r in keys.items() if c >= 0
    }

    def having(*roles: str) -> list[int]:
        return [column for column in order if own_roles.get(column) in roles]

    codes, sellers, names = having("code"), having("seller")[:1], join(order)
    materials = join([column for column in order if column not in sellers])
    # A code stands for all that describes the item, and a name for its description.
    short = codes + having("seller", "region") if codes else having("name") * bool(having("title"))
    if settings.key_columns is None and short and (codes or len(short) + len(having("title")) == len(order)):
        is_enough = _tells_apart(join(short), names, kinds, periods if codes else [])
        is_enough &= np.array(list(map(bool, join(short[:1]))))
        is_enough &= bool(codes) or is_enough.all()
        names = np.where(is_enough, join(short), names).tolist()
        materials = np.where(is_enough, join([c for c in short if c not in sellers]), materials).tolist()
    if "" in names and (set(order) - {_SECTION} or not layout.down) and len(rows) > 1:
        for row in rows[np.array([not name for name in names])[kinds]]:
            if any(is_number(grid.cell(row, column)) for column in columns.values):
                problem = "the row has values but no name"
                raise grid.error(
                    row, order[0] if order else None, problem, "fill it in, or set `key_columns`"
                )

    money, measures, taxes = (texts.get(column, blank) for column in qualifiers)
    found = map(
        Label,
        names,
        join([column for column in order if keys[column] != "code"]),
        map(vocabulary.join_units, money, measures),
        map(vocabulary.tax_answer, taxes),
        join(codes),
        join(having("spec")),
        (_NUMBERING.sub("", text) for text in texts.get(category, blank)),
        materials,
        join(sellers),
    )
    return kinds, list(found)


def _join_suppliers(names: Labels, others: list[Indices], *, is_ledger: bool) -> Labels:
    """`Acme` and `ACME Ltd.` are one, unless a list of quotes has both for one item and period."""
    joined = names.unify(vocabulary.company_key)
    if is_ledger or len(joined.texts) == len(names.texts):
        return joined
    counts = [group([own.codes, *others], len(own.codes)).max() for own in (names, joined)]
    return joined if counts[0] == counts[1] else names


def _tells_apart(short: list[str], full: list[str], kinds: Indices, periods: list[Indices]) -> Mask:
    """By kind of row: whether its short name never stands for two full names in one period."""
    shorts, fulls = (pd.factorize(np.array(names, object))[0] for names in (short, full))
    if shorts.max() == fulls.max():
        return np.ones(len(short), bool)
    rows = pd.DataFrame({"slot": group([shorts[kinds], *periods], len(kinds)), "full": fulls[kinds]})
    is_shared = rows.groupby("slot")["full"].transform("nunique").to_numpy() > 1
    return ~np.isin(shorts, shorts[kinds][is_shared])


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
        may_fill = may_fill if column != columns.described.get("category") else not layout.down
        labels[column] = Labels.of(grid, column)[body].fill_down(may_fill)[kept].unify()
    if len(rows) < len(body):  # a group row has a label, perhaps a number or a code, and nothing else
        unpriced = np.setdiff1d(body, rows, assume_unique=True)
        details = [c for c, role in roles.items() if role not in ("code", "name", "title", "spare")]
        counts = grid.is_filled[unpriced].sum(axis=1)
        is_item = grid.is_any_filled([*columns.values, *qualifiers, *details])[unpriced]
        starts = unpriced[(counts == 1) | ((counts == 2) & ~is_item & bool(qualifiers))]
        sections = {row: tidy([*filter(None, grid.row(row))][-1]) for row in starts.tolist()}
        sections = {
            row: text for row, text in sections.items() if not layout.down or kind_of(text) == Kind.TEXT
        }
        if sections:
            labels[_SECTION] = Labels(np.searchsorted(list(sections), rows), ["", *sections.values()]).unify()
    return labels


def _choose_keys(
    layout: Layout, labels: dict[int, Labels], periods: list[Indices], columns: Columns
) -> dict[int, str]:
    """The recognised keys, and the other columns without which two rows would be one."""
    keys, count = dict(columns.keys), len(periods[0])
    for column in [column for column, role in keys.items() if role == "code"]:
        is_spare = len(keys) + len(columns.spare) > 1 or 2 < count == periods[0].max() + 1
        if is_spare and _is_row_number(layout, column, labels, keys):
            del keys[column]
        else:
            labels[column] = _restore_zeros(labels[column], periods)

    def count_distinct(chosen: list[int]) -> int:
        return int(group([*(labels[column].codes for column in chosen), *periods], count).max()) + 1

    def doubt(column: int) -> tuple[bool, bool, int]:
        """A column that follows the period, as a month's own code does, is the least likely name."""
        texts = labels[column].texts
        return count_distinct([column]) == count_distinct([]), texts[0].isdecimal(), -len(texts)

    spare = sorted(columns.spare, key=doubt)
    if layout.down and spare:  # a key recurs, unlike a quote's number or a remark
        most = count / min(2, periods[0].max() + 1)
        spare = [column for column in spare if len(labels[column].texts) <= most]
    headings = [layout.header.text(column) for column in columns.values]
    is_wide = (
        layout.down and not layout.across and all(text and not vocabulary.is_price(text) for text in headings)
    )
    if spare and not is_wide and not {"name", "title"} & set(keys.values()):
        keys[spare.pop(0)] = "name"
    spare = spare + [_SECTION] * (_SECTION in labels) if keys or layout.down else spare
    if keys:
        spare += [columns.described[role] for role in reversed(_QUALIFIERS) if role in columns.described]
    if "quantity" in columns.described and keys:  # two purchases of one day differ in their order numbers
        spare = [
            c
            for c in spare
            if c in columns.described.values() or 2 * len(labels[c].texts) <= count_distinct([c])
        ]

    for column in spare:
        if len(labels[column].texts) > 1 and count_distinct([*keys, column]) > count_distinct([*keys]):
            keys[column] = "spec"
    return keys


def _is_row_number(layout: Layout, column: int, labels: dict[int, Labels], keys: dict[int, str]) -> bool:
    """Whether a column that is headed like a code only numbers the rows."""
    texts, count = labels[column].texts, len(labels[column].codes)
    if len(texts) < count:
        return False
    if count > 1 and set(texts) == set(map(str, range(1, count + 1))):
        return True
    is_id = vocabulary.words(layout.header.headings[column]) == "id"
    return is_id and (list(keys.values()).count("code") > 1 or bool(layout.down))


def _restore_zeros(codes: Labels, periods: list[Indices]) -> Labels:
    """A spreadsheet drops a code's leading zeros. Two codes of one period are still two."""
    longest: dict[str, str] = {}
    for text in sorted(filter(str.isdecimal, codes.texts), key=len):
        longest[text.lstrip("0")] = text
    if all(longest.get(text.lstrip("0"), text) == text for text in codes.texts):
        return codes
    padded = Labels(codes.codes, [longest.get(text.lstrip("0"), text) for text in codes.texts]).unify()
    counts = [group([labels.codes, *periods], len(labels.codes)).max() for labels in (codes, padded)]
    return padded if counts[0] == counts[1] else codes
