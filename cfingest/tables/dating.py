"""The period of every row and column of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from cfingest.formats.grid import Indices
from cfingest.parsing.cells import CellError, quote, strip_marks
from cfingest.parsing.numbers import is_number
from cfingest.parsing.periods import (
    Period,
    find_period,
    is_dotted_month,
    is_part_of_year,
    is_period,
    parse_period,
    parse_periods,
    parse_serial,
)
from cfingest.tables.frequency import Span
from cfingest.tables.labels import Labels, combine
from cfingest.tables.layout import Layout, NoTableError
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import TOTAL, role_of, words

_NOT_THE_PERIOD = re.compile(
    r"publi|releas|updat|print|export|generat|copyright|©|\bbase\b|发布|更新|印发", re.I
)


@dataclass(frozen=True, eq=False)
class Dates:
    """By value column and row label."""

    days: NDArray[np.datetime64]
    spans: NDArray[np.int8]
    is_provisional: NDArray[np.bool_]


def date_rows(layout: Layout, rows: Indices, skipped: list[str]) -> tuple[Indices, Labels]:
    """The rows that have a period, and its label. Any other row that holds a number is an error."""
    grid = layout.grid
    if not layout.down:
        return rows, Labels(np.zeros(len(rows), np.int64), [""])
    parts = [Labels.of(grid, column)[rows] for column in layout.down]
    is_blank = ~grid.is_filled[:, layout.down[0]][rows]
    has_more = grid.is_any_filled(set(range(grid.width)) - {layout.down[0]})[rows]
    # A period written once for a run of rows; a rare blank is a slip.
    parts[0] = parts[0].fill_down(len(parts) > 1 or 3 * (is_blank & has_more).sum() > has_more.sum())
    codes, combinations = combine(parts, len(rows))
    is_quarter = role_of(layout.header.headings[layout.down[-1]]) == "quarter"
    labels = Labels(codes, [_join(cells, is_quarter) for cells in combinations])

    if 0 < sum(map(is_part_of_year, labels.texts)) < len(labels.texts) and not layout.across:
        labels = _carry_years(labels)

    if any(map(is_dotted_month, labels.texts)):
        labels = _spell_dotted(labels)

    is_dated = labels.test(lambda text: is_period(text) or parse_serial(text) or is_part_of_year(text))
    if is_dated.all():
        return rows, labels
    for index in np.flatnonzero(~is_dated & has_more):
        cells = grid.row(rows[index])
        others = [cell for column, cell in enumerate(cells) if cell and column not in layout.down]
        if any(cell and TOTAL.fullmatch(words(cell)) for cell in cells) or not any(map(is_number, others)):
            continue
        label = labels.texts[labels.codes[index]]
        problem = f"{quote(label)} is not a period such as 2026-05" if label else "the period is blank"
        raise grid.error(rows[index], layout.down[-1], f"{problem}; correct it, or set `skip_rows`")
    note_rows(layout, rows[~is_dated], "no period", skipped)
    return rows[is_dated], labels[is_dated]


def _carry_years(labels: Labels) -> Labels:
    """`2024 Jan`, `Feb`, `Mar`: a year stands until the next, if the periods then run one way."""
    year, texts = "", []
    for text in (labels.texts[code] for code in labels.codes):
        if period := parse_period(text):
            year = str(period[0].year)
        texts.append(f"{year} {text}" if year and is_part_of_year(text) else text)
    return Labels(np.arange(len(texts)), texts) if _run_one_way(texts) else labels


def _spell_dotted(labels: Labels) -> Labels:
    """`2024.7` is July. A spreadsheet shows 2024.10 as 2024.1, which the rows beside it give away."""
    texts = [labels.texts[code] for code in labels.codes]
    runs = [(text, len(list(same))) for text, same in groupby(texts)]
    if not any(re.fullmatch(r"\d{4}\.(?:[5-9]|1[0-2])", text) for text in texts):
        return labels  # .1 to .4 alone may be quarters
    spelt = []
    for index, (text, count) in enumerate(runs):
        beside = {other for other, _ in runs[max(index - 1, 0) : index + 2]}
        is_october = text.endswith(".1") and bool(beside & {f"{text[:4]}.9", f"{text[:4]}.11"})
        spelt += [f"{text[:4]}-{10 if is_october else text[5:]}" if is_dotted_month(text) else text] * count
    return Labels(np.arange(len(spelt)), spelt)


def _run_one_way(texts: Sequence[str]) -> bool:
    days = [period[0] for period in map(parse_period, dict.fromkeys(texts)) if period and period[1] != "year"]
    return days in (sorted(days), sorted(days, reverse=True))


def _join(cells: Sequence[str], is_quarter: bool) -> str:
    """One label for a year and its month or quarter, with the provisional mark of either."""
    if len(cells) == 1:
        return cells[0]
    texts, marks = zip(*map(strip_marks, filter(None, cells)), strict=True) if any(cells) else ((), ())
    parts = sorted((text.removesuffix(".0") for text in texts), key=lambda text: not re.match(r"\d{4}", text))
    if is_quarter and len(parts) == 2 and parts[1].isdecimal():
        parts[1] = f"Q{parts[1]}"
    return " ".join(parts) + " (p)" * any(marks)


def note_rows(layout: Layout, rows: Indices, reason: str, skipped: list[str]) -> None:
    grid = layout.grid
    rows = rows[grid.is_filled[rows].any(axis=1)]
    for row in rows[:10]:
        text = " ".join(filter(None, grid.row(row)))
        skipped.append(f"{grid.place}, {grid.locate(row)}: {quote(text)} ({reason})")
    if len(rows) > 10:
        skipped.append(f"{grid.place}: {len(rows) - 10:,} more rows ({reason})")


def date_cells(
    layout: Layout,
    rows: Indices,
    labels: Labels,
    columns: list[int],
    settings: TableSettings,
    titles: list[str],
) -> Dates:
    if not layout.down and not layout.across:
        periods = [_date_bulletin(layout, column, settings, titles) for column in columns]
        spans = [Span.STATED_DAY if length == "day" else Span[length.upper()] for _, length in periods]
        days = np.array([day for day, _ in periods], "datetime64[D]")
        return Dates(days[:, None], np.array(spans, np.int8)[:, None], np.zeros((len(columns), 1), bool))

    heads = [layout.across[column] for column in columns] if layout.across else [""]
    texts = [
        _join([cell for cell in (label, head) if cell], False) for head in heads for label in labels.texts
    ]
    if all(map(is_part_of_year, texts)):
        year = _date_bulletin(layout, None, settings, titles)[0].year
        dated = [_join([str(year), text], False) for text in texts]
        texts = dated if _run_one_way(dated) else texts  # `Dec`, `Jan` are of two years
    try:
        found = parse_periods(texts, settings.day_first)
        if None in found:
            text = texts[found.index(None)]
            is_swapped = settings.day_first is not None and is_period(text)
            remedy = "correct it or `day_first`" if is_swapped else "correct it"
            raise CellError(found.index(None), f"{quote(text)} is not a period such as 2026-05; {remedy}")
    except CellError as error:
        head, label = divmod(error.index, len(labels.texts))
        if layout.down:
            raise layout.grid.error(rows[labels.first_row(label)], layout.down[-1], str(error)) from None
        raise layout.grid.error(layout.header.row or 0, columns[head], str(error)) from None
    periods = [period for period in found if period]
    spans = [
        Span.STATED_DAY if "旬" in text else Span[length.upper()]
        for text, (_, length) in zip(texts, periods, strict=True)
    ]
    shape = (len(heads), len(labels.texts))
    return Dates(
        np.array([day for day, _ in periods], "datetime64[D]").reshape(shape),
        np.array(spans, np.int8).reshape(shape),
        np.array([strip_marks(text)[1] for text in texts], bool).reshape(shape),
    )


def _date_bulletin(layout: Layout, column: int | None, settings: TableSettings, titles: list[str]) -> Period:
    """`titles` are the link's text and, last, the file's name or address."""
    own = None if column is None else find_period(layout.header.text(column), settings.day_first)
    if own and own[1] != "year":
        return own
    if settings.period and (declared := parse_period(settings.period)):
        return declared
    *links, address = titles
    file_name = unquote(re.split(r"[/\\]", address)[-1])
    notes = [note for note in layout.notes if not _NOT_THE_PERIOD.search(note)]
    texts = [*links, *notes, layout.grid.sheet or "", re.sub(r"^t\d{8}_\d+", "", file_name)]
    # A plain date is often the day of issue, and a year alone says least.
    ranked = [
        ({"day": 0 if "旬" in text else 1, "year": 2}.get(period[1], 0), index, period)
        for index, text in enumerate(texts)
        if (period := find_period(text, settings.day_first))
    ]
    if not ranked:
        raise NoTableError(
            f"{layout.grid.place} states no period in its rows, its title or its file name; set"
            ' `period_column` or period = "2026-05", or put the month in the name of the file'
        )
    return min(ranked)[2]
