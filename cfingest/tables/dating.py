"""The period of every row and column of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from cfingest.formats.grid import Indices
from cfingest.parsing.cells import CellError, quote, strip_marks
from cfingest.parsing.eras import find_era
from cfingest.parsing.numbers import is_number
from cfingest.parsing.period_columns import parse_periods
from cfingest.parsing.periods import (
    Period,
    is_day_of_year,
    is_dotted_month,
    is_period,
    parse_period,
    parse_serial,
)
from cfingest.parsing.titles import find_period
from cfingest.parsing.year_parts import ROMAN_MONTHS, parse_year_part
from cfingest.tables.errors import IncompleteTableError
from cfingest.tables.frequency import Span
from cfingest.tables.labels import Labels, Mask, combine
from cfingest.tables.layout import Layout, is_misspelt
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import PERIOD_ROLES, is_beside_price, is_total, role_within, words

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
    """The rows that have a period, and its label."""
    grid = layout.grid
    if not layout.down:
        return rows, Labels(np.zeros(len(rows), np.int64), [""])
    parts = [Labels.of(grid, column)[rows] for column in layout.down]
    is_blank = ~grid.is_filled[:, layout.down[0]][rows]
    has_more = grid.is_any_filled(set(range(grid.width)) - {layout.down[0]})[rows]
    # A period written once for a run of rows; a rare blank is a slip.
    parts[0] = parts[0].fill_down(len(parts) > 1 or 3 * (is_blank & has_more).sum() > has_more.sum())
    codes, combinations = combine(parts, len(rows))
    role = _name_parts(layout.header.headings[layout.down[-1]], parts) if len(parts) == 2 else None
    labels = Labels(codes, [_join(cells, role) for cells in combinations])

    if any(map(_carried_part, labels.texts)) and any(map(parse_period, labels.texts)) and not layout.across:
        labels = _carry_years(labels)

    if any(map(is_dotted_month, labels.texts)):
        labels = _spell_dotted(labels)

    role = role_within(layout.header.headings[layout.down[0]], *PERIOD_ROLES)
    is_dated = labels.test(lambda text: _is_dated(text, role))
    if is_dated.all():
        return rows, labels
    _check_undated(layout, rows, labels, is_dated)
    note_rows(layout, rows[~is_dated], "no period", skipped)
    return rows[is_dated], labels[is_dated]


def _name_parts(heading: str, columns: Sequence[Labels]) -> str | None:
    """What the numbers beside the years count. Periods that start over after the fourth are quarters."""
    if "week" in words(heading):
        return "week"
    years, parts = (set(column.texts) - {""} for column in columns)
    is_quarterly = len(years) > 1 and parts == set("1234")
    return role_within(heading, "quarter", "month") or ("quarter" if is_quarterly else None)


def _is_dated(text: str, role: str | None) -> bool:
    """`role` is that of the column's heading."""
    is_serial = role != "year" and parse_serial(text)
    return bool(
        is_period(text)
        or is_serial
        or parse_year_part(text)
        or is_day_of_year(text)
        or (role and _has_short_year(text))
    )


def _has_short_year(text: str) -> bool:
    """Whether this may count its years from an era, as `113 1` and `11301` do."""
    return bool(re.match(r"\d{2,3}(?:$| )|1[0-2]\d[01]\d$", text) and parse_period(text, era="roc"))


def _check_undated(layout: Layout, rows: Indices, labels: Labels, is_dated: Mask) -> None:
    """Numbers without a period are an error inside the block, and at its end if they seem to belong to it."""
    grid, dated = layout.grid, np.flatnonzero(is_dated)
    periods = [labels.texts[code] for code in np.unique(labels.codes[dated[-24:]])]
    undated = np.flatnonzero(~is_dated & grid.is_any_filled(layout.numbers)[rows])
    # A label that comes back every year, while no month is missing, is a sum or a mean, such as month 13.
    shapes = [re.sub(r"\d{4}", "", labels.texts[labels.codes[index]]).strip() for index in undated]
    counts = Counter(shapes)
    found = (parse_period(text) or parse_period(f"2000 {text}") for text in labels.texts)
    is_complete = len({period[0].month for period in found if period and period[1] != "day"}) in (4, 12)
    last = dated[-1] if len(dated) else len(rows)
    for index, shape in zip(undated, shapes, strict=True):
        cells, label = grid.row(rows[index]), labels.texts[labels.codes[index]]
        if any(map(is_total, cells)) or not any(is_number(cells[column]) for column in layout.numbers):
            continue
        is_aside = is_beside_price(label) or (is_complete and shape and counts[shape] > 1)
        is_next = rows[index] == rows[last - (last == len(rows))] + 1
        if not is_aside and (index < last or (is_next and is_misspelt(label, periods))):
            problem = f"{quote(label)} is not a period such as 2026-05" if label else "the period is blank"
            remedy = (
                f"correct it, or set skip_rows = {[cells[layout.down[-1]]]}" if cells[layout.down[-1]] else ""
            )
            raise grid.error(rows[index], layout.down[-1], problem, remedy or "fill it in, or set `range`")


def _carried_part(text: str) -> bool:
    return bool(re.fullmatch(r"0?[1-9]|1[0-2]", text) or parse_year_part(text))


def _carry_years(labels: Labels) -> Labels:
    """`2024 Jan`, `Feb`, `Mar`: a year stands until the next, if the periods then run one way."""
    year, texts = "", []
    for text in (labels.texts[code] for code in labels.codes):
        if period := parse_period(text):
            year = str(period[0].year)
        texts.append(f"{year} {text}" if year and _carried_part(text) else text)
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


def _join(cells: Sequence[str], role: str | None = None) -> str:
    """One label for a year and its month or quarter, with the provisional mark of either."""
    if len(cells) == 1:
        return cells[0]
    cells = [  # a PDF may break a name, as `Ma r`
        cell.replace(" ", "")
        if re.fullmatch(r"[A-Za-z]+ [a-z]", cell) and not parse_year_part(cell[:-2])
        else cell
        for cell in cells
    ]
    texts, marks = zip(*map(strip_marks, filter(None, cells)), strict=True) if any(cells) else ((), ())
    parts = sorted(
        (text.removesuffix(".0").removesuffix(".") for text in texts),
        key=lambda text: not re.search(r"\d{3}|年", text),
    )
    if role == "quarter" and len(parts) == 2 and re.fullmatch(r"\d+|1st|2nd|3rd|4th", parts[1]):
        parts[1] = f"Q{parts[1].rstrip('stndrh')}"
    elif role == "week" and len(parts) == 2 and parts[1].isdecimal():
        parts = [f"{parts[0]}-W{parts[1]:0>2}"]
    elif role == "month" and len(parts) == 2 and parts[1].lower() in ROMAN_MONTHS:
        parts[1] = str(ROMAN_MONTHS.index(parts[1].lower()) + 1)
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
    texts = [_join([cell for cell in (label, head) if cell]) for head in heads for label in labels.texts]
    if all(map(parse_year_part, texts)) or _are_days(texts, layout):
        year = _date_bulletin(layout, None, settings, titles)[0].year
        dated = [_join([str(year), text]) for text in texts]
        texts = dated if _run_one_way(dated) else texts  # `Dec`, `Jan` are of two years
    try:
        era = settings.era or find_era(" ".join([*layout.header.headings, *layout.notes]))
        found = parse_periods(texts, settings.day_first, era, settings.utc_offset, settings.fiscal_year_start)
        if None in found:
            text = texts[found.index(None)]
            if _has_short_year(text):
                raise CellError(found.index(None), f"{quote(text)} has no year such as 2026", "era")
            is_swapped = settings.day_first is not None and is_period(text)
            remedy = "correct it or `day_first`" if is_swapped else "correct it"
            raise CellError(found.index(None), f"{quote(text)} is not a period such as 2026-05; {remedy}")
    except CellError as error:
        head, label = divmod(error.index, len(labels.texts))
        if layout.down:
            raise layout.grid.error(
                rows[labels.first_row(label)], layout.down[-1], error.problem, error.remedy
            ) from None
        raise layout.grid.error(layout.header.row or 0, columns[head], error.problem, error.remedy) from None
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


def _are_days(texts: list[str], layout: Layout) -> bool:
    """`Jan 15` is a month of 2015, unless its neighbours, or a title with a later year, make it a day."""
    if not all(map(is_day_of_year, texts)):
        return False
    years = {period and period[0].year for period in map(parse_period, texts)}
    stated = (find_period(note) for note in layout.notes if not _NOT_THE_PERIOD.search(note))
    return None in years or any(
        len(years) == 1 and period[0].year - 1 > max(filter(None, years)) for period in stated if period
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
    corner, sheet = layout.header.headings[layout.down[0] if layout.down else 0], layout.grid.sheet or ""
    texts = [corner, *links, *notes, sheet, re.sub(r"^t\d{8}_\d+", "", file_name)]
    # A plain date is often the day of issue, and a year alone says least.
    ranked = [
        (
            0 if column is None else {"day": 0 if "旬" in text else 1, "year": 2}.get(period[1], 0),
            index,
            period,
        )
        for index, text in enumerate(texts)
        if (period := find_period(text, settings.day_first))
    ]
    if not ranked:
        raise IncompleteTableError(
            f"{layout.grid.place} states no period in its rows, its title or its file name",
            'set `period_column` or period = "2026-05", or put the month in the name of the file',
        )
    period = min(ranked)[2]
    own = parse_period(sheet) or (
        parse_period(f"{period[0].year} {sheet}") if parse_year_part(sheet) else None
    )
    return own if own and (own[1] != "year" or column is None) else period  # a sheet for each year or month
