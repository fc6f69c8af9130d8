"""The rows above a table's body: headings, groups, units, codes and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from cfingest.parsing.cells import fold, tidy
from cfingest.parsing.numbers import is_missing, is_number
from cfingest.tables import vocabulary
from cfingest.tables.errors import IncompleteTableError
from cfingest.tables.runs import Kind, kind_of
from cfingest.tables.vocabulary import PERIOD_ROLES, role_of

Row = Sequence[str]
_CODE = re.compile(r"[a-z]?[A-Z0-9][A-Z0-9_.-]{2,}")


@dataclass(frozen=True)
class Header:
    row: int | None  # of the main headings
    top: int  # the first row that holds headings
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
        raise IncompleteTableError(*unknown_column(wanted, self.headings, place))


def unknown_column(wanted: str | int, headings: Row, place: str) -> tuple[str, str]:
    """The problem and its remedy."""
    known = list(dict.fromkeys(filter(None, headings)))
    nearest = get_close_matches(str(wanted), known, 1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"it has {', '.join(known[:12])}"
    return f"{place} has no column {wanted!r}", hint


def count_filled(row: Row) -> int:
    return sum(map(bool, row))


def heading_score(row: Row) -> tuple[int, int]:
    """How much a row looks like the headings: its known words, then its length."""
    known = sum(bool(role_of(cell)) or vocabulary.is_price(cell) for cell in row if cell)
    is_caption = count_filled(row) < 2 or any(cell.endswith((":", "：")) for cell in row[:1])
    return 0 if is_caption else known, count_filled(row)


def is_unit_row(cells: Row) -> bool:
    cells = [cell for cell in cells if not is_missing(cell)]
    units = [
        re.fullmatch(r"(?:in )?[(（\[].*[)）\]]", cell)
        or (vocabulary.is_unit(cell) and not vocabulary.unit_in(cell))
        for cell in cells
        if not vocabulary.is_price(cell) and not vocabulary.is_change(cell)
    ]
    return 2 * sum(map(bool, units)) > len(cells)


def _is_code_row(cells: Row) -> bool:
    cells = list(filter(None, cells))
    codes = {
        cell for cell in cells if _CODE.fullmatch(cell) and (cell[0] == "0" or kind_of(cell) == Kind.TEXT)
    }
    return bool(cells) and len(codes) >= 0.9 * len(cells)


def choose_heading_row(rows: Sequence[Row], stub: int) -> int | None:
    """Among the rows above a column of periods, the one that names the other columns."""
    others = {index: [*row[:stub], *row[stub + 1 :]] for index, row in enumerate(rows)}
    candidates = [index for index, cells in others.items() if any(cells)]
    for roles in (PERIOD_ROLES, ("title",)):
        named = [index for index in candidates if role_of(rows[index][stub]) in roles]
        if named := [index for index in named if not rows[index][stub].endswith((":", "："))]:
            return max(reversed(named), key=lambda index: heading_score(rows[index]))

    def merit(index: int) -> tuple[int, ...]:
        """Names are distinct words. Of rows that each state a fact under its own label, they come first."""
        cells = others[index]
        names = {cell for cell in cells if kind_of(cell) == Kind.TEXT}
        is_plain = (
            bool(names) and not (index > candidates[0] and is_unit_row(cells)) and not _is_code_row(cells)
        )
        is_fact = (
            bool(rows[index][stub]) and index > 0 and count_filled(rows[index - 1]) >= count_filled(cells)
        )
        is_caption = rows[index][stub].endswith((":", "："))
        return (
            not is_caption,
            is_plain,
            sum(map(bool, cells)),
            not is_fact or len(names) > 1,
            len(names),
            -is_fact,
        )

    return max(reversed(candidates), key=merit, default=None)


def read_header(
    rows: Sequence[Row],
    main: int | None,
    stub: int,
    numbers: list[int],
    width: int,
    *,
    is_across: bool = False,
    reads_above: bool = False,
) -> Header:
    """`rows` are all those above the body, and `main` is that of the headings.

    The column `stub` labels the other rows, and the columns `numbers` may hold prices. Where the headings are
    periods, what stands above them is a title, unless `reads_above`.
    """
    blank = [""] * width
    notes = [
        " ".join(filter(None, row))
        for index, row in enumerate(rows)
        if any(row) and (main is None or index < main or (index > main and row[stub]))
    ]
    if main is None:
        return Header(None, len(rows), blank, [()] * width, blank, blank, notes)
    top = main
    while top and any(rows[top - 1][1:]):
        top -= 1
    corner = rows[main][stub]
    units, codes, facts, label_rows = blank, blank, [], []
    for index, row in enumerate(rows[top:], top):
        cells, role = [row[column] for column in numbers], role_of(row[stub])
        is_fact = row[stub] not in ("", corner) and role not in PERIOD_ROLES and not is_across
        is_title = (
            any(cells) and not reads_above
            if is_across
            else is_fact and count_filled(row) <= 2 < count_filled(rows[main])
        )
        if index == main:
            label_rows.append(row)
        elif all(map(is_missing, row)) or (index < main and is_title):
            continue
        elif (role == "unit" and any(cells)) or (index > main and not is_fact and is_unit_row(cells)):
            units = [re.sub(r"^[(（\[](.*)[)）\]]$", r"\1", tidy(cell)) for cell in row]
        elif not is_across and _holds_codes(row, rows[main], numbers, stub, is_below=index > main):
            codes = [tidy(cell) for cell in row] if codes is blank or role == "code" else codes
        elif is_fact:
            facts += [row] * (len(set(cells)) > 1 and not any(is_number(cell) for cell in cells))
        elif (
            index > main and all(map(is_number, filter(None, cells))) and all(rows[main][c] for c in numbers)
        ):
            continue  # weights; under a group's heading, numbers are sizes
        elif count_filled(row) > bool(row[stub]):
            label_rows.append(row)
    labels = _stack([*facts, *label_rows], width)
    for column in numbers:  # one heading over a price in two units
        labels[column] = labels[column] or (labels[column - 1] if units[column] else ())
    headings = [tidy(cell) or "".join(stack[-1:]) for cell, stack in zip(rows[main], labels, strict=True)]
    for column in set(range(width)) - set(numbers):  # of a heading in two languages, the one that is known
        own = [tidy(row[column]) for row in label_rows]
        if is_across and main and not rows[main][column] and not rows[main - 1][column].endswith((":", "：")):
            own.append(tidy(rows[main - 1][column]))  # or the one that stands a row higher than the periods
        headings[column] = next(filter(role_of, [headings[column], *own]), headings[column])
    if is_across:  # what is left, such as `ex tax`, tells apart the columns of one period
        for column in numbers:
            labels[column] = tuple(label for label in labels[column] if kind_of(label) == Kind.TEXT)
        if len({units[column] for column in numbers} - {""}) == 1:
            units = [max(units[column] for column in numbers)] * width
    return Header(main, top, headings, labels, units, codes, notes)


def _holds_codes(row: Row, headings: Row, numbers: list[int], stub: int, *, is_below: bool) -> bool:
    """Codes stand for headings one to one; `C30`, `C40` under one wide `Concrete` are headings themselves."""
    cells = [row[column] for column in numbers]
    if role_of(row[stub]) == "code":
        return any(cells)
    is_grouped = any(row[column] and not headings[column] for column in numbers)
    is_placed = (is_below and row[stub] in ("", headings[stub])) or role_of(row[stub]) == "name"
    return is_placed and _is_code_row(cells) and (not is_grouped or not headings[stub])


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
