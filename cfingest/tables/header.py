"""The rows above a table's body: headings, groups, units, codes and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from cfingest.batch import SourceError
from cfingest.parsing.cells import fold, tidy
from cfingest.parsing.numbers import is_missing
from cfingest.tables import vocabulary
from cfingest.tables.vocabulary import role_of

Row = Sequence[str]
_CODE = re.compile(r"[a-z]?[A-Z0-9][A-Z0-9_.-]{2,}")


@dataclass(frozen=True)
class Header:
    row: int | None  # of the headings
    headings: list[str]  # by column, like the next three
    labels: list[tuple[str, ...]]  # from the widest group down
    units: list[str]
    codes: list[str]
    notes: list[str]

    def text(self, column: int) -> str:
        return " ".join(self.labels[column])

    def find(self, wanted: str | int, place: str) -> int:
        """The column that a setting names."""
        if isinstance(wanted, int) and wanted <= len(self.headings):
            return wanted - 1
        for column, heading in enumerate(self.headings):
            spellings = (heading, self.text(column), self.codes[column], *self.labels[column][-1:])
            if fold(str(wanted)) in map(fold, spellings):
                return column
        raise unknown_column(wanted, self.headings, place)


def unknown_column(wanted: str | int, headings: Row, place: str) -> SourceError:
    known = list(dict.fromkeys(filter(None, headings)))
    nearest = get_close_matches(str(wanted), known, 1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"it has {', '.join(known[:12])}"
    return SourceError(f"{place} has no column {wanted!r}; {hint}")


def count_filled(row: Row) -> int:
    return sum(map(bool, row))


def heading_score(row: Row) -> tuple[int, int]:
    """How much a row looks like the headings: its known words, then its length."""
    known = sum(bool(role_of(cell)) or vocabulary.is_price(cell) for cell in row if cell)
    is_caption = count_filled(row) < 2 or any(cell.endswith((":", "：")) for cell in row[:1])
    return 0 if is_caption else known, count_filled(row)


def _is_unit_row(row: Row, stub: int) -> bool:
    cells = [cell for column, cell in enumerate(row) if column != stub and not is_missing(cell)]
    if role_of(row[stub]) in vocabulary.PERIOD_ROLES:
        return False
    units = [
        re.fullmatch(r"[(（\[].*[)）\]]", cell) or (vocabulary.is_unit(cell) and not vocabulary.unit_in(cell))
        for cell in cells
        if not vocabulary.is_price(cell)
    ]
    return 2 * sum(map(bool, units)) > len(cells)


def _is_code_row(row: Row, stub: int) -> bool:
    cells = [cell for column, cell in enumerate(row) if cell and column != stub]
    codes = set(filter(_CODE.fullmatch, cells))
    return bool(cells) and len(codes) >= 0.9 * len(cells)


def choose_heading_row(rows: Sequence[Row], stub: int) -> int | None:
    """Among the rows above a column of periods, the one that names the other columns."""
    candidates = [index for index, row in enumerate(rows) if count_filled(row) > bool(row[stub])]
    for role in (vocabulary.PERIOD_ROLES, ("title",)):
        named = [index for index in candidates if role_of(rows[index][stub]) in role]
        if named := [index for index in named if not rows[index][stub].endswith((":", "："))]:
            return max(reversed(named), key=lambda index: heading_score(rows[index]))
    plain = [i for i in candidates if not _is_unit_row(rows[i], stub) and not _is_code_row(rows[i], stub)]
    return max(reversed(plain or candidates), key=lambda index: heading_score(rows[index]), default=None)


def read_header(rows: Sequence[Row], main: int | None, stub: int, width: int) -> Header:
    """`rows` are all those above the body, `main` is that of the headings, and `stub` labels the others."""
    blank = [""] * width
    notes = [" ".join(filter(None, row)) for index, row in enumerate(rows) if any(row) and index != main]
    if main is None:
        return Header(None, blank, [()] * width, blank, blank, notes)
    top = main
    while top and any(rows[top - 1][1:]):
        top -= 1
    is_list_of_facts = role_of(rows[main][stub]) == "title"  # as the ONS writes: Title, CDID, Unit, ...
    units, codes, label_rows = blank, blank, []
    for index, row in enumerate(rows[top:], top):
        if index > main and all(is_missing(cell) for cell in row):
            continue
        role = role_of(row[stub])
        is_fact = row[stub] and row[stub] != rows[main][stub] and (count_filled(row) <= 2 or is_list_of_facts)
        if index == main:
            label_rows.append(row)
        elif is_fact and count_filled(row) < count_filled(rows[main]) and index < main:
            continue
        elif role == "unit" or (index > main and not is_fact and _is_unit_row(row, stub)):
            units = [re.sub(r"^[(（\[](.*)[)）\]]$", r"\1", tidy(cell)) for cell in row]
        elif role == "code" or (index > main and not is_fact and _is_full_code_row(row, rows[main], stub)):
            codes = [tidy(cell) for cell in row]
        elif not is_fact and count_filled(row) > bool(row[stub]):
            label_rows.append(row)
    labels = _stack(label_rows, width)
    headings = [tidy(cell) or "".join(stack[-1:]) for cell, stack in zip(rows[main], labels, strict=True)]
    return Header(main, headings, labels, units, codes, notes)


def _is_full_code_row(row: Row, headings: Row, stub: int) -> bool:
    """Codes stand for headings one to one; `C30`, `C40` under one wide `Concrete` are headings themselves."""
    is_grouped = any(cell and not heading for cell, heading in zip(row, headings, strict=True))
    return _is_code_row(row, stub) and (not is_grouped or not headings[stub])


def _stack(rows: Sequence[Row], width: int) -> list[tuple[str, ...]]:
    """Each column's labels. A group's label reaches to the right until the next one on its row or above."""
    stacks: list[tuple[str, ...]] = []
    reaching = [""] * len(rows)
    for column in range(width):
        own = [tidy(row[column]) for row in rows]
        first = next((level for level, cell in enumerate(own) if cell), None)
        reaching = own if first is None else reaching[:first] + own[first:]
        stacks.append(tuple(dict.fromkeys(filter(None, reaching))))
    return stacks
