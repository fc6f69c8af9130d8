"""Finding a bill or its orders in a file: the headings, the rows, and the numbers and months in the cells."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from cfingest.batch import MONTHS_IN, SettingError, SourceError
from cfingest.bills import MAX_BYTES
from cfingest.bills.headings import IGNORE, candidates, choose
from cfingest.formats.detection import read_grids
from cfingest.formats.grid import Grid, Indices
from cfingest.parsing.cells import CellError, fold, quote
from cfingest.parsing.currencies import could_be, currency_in, parse_currency
from cfingest.parsing.numbers import Numbers, is_missing, parse_numbers
from cfingest.parsing.period_columns import parse_periods
from cfingest.parsing.periods import is_dotted_month, is_period
from cfingest.tables.settings import TableSettings
from cfingest.tables.vocabulary import TaxBasis

Bools = NDArray[np.bool_]
Dates = NDArray[np.datetime64]

MAX_LINES = 100_000
MAX_FAULTS = 10  # that one error names
HEADER_ROWS, MAX_SHEETS = 50, 100  # how far the headings are looked for
SUM = re.compile(
    r"\b(?:sub-? ?|grand )?totals?\b|^(?:sum|summe|gesamt)\b|[合小总]计"
    r"|\b(?:carried|brought) (?:forward|to)\b",
    re.I,
)
_SCALES = {"百万|million": 1e6, "万": 1e4, r"千元|thousand|(?<!\d)000": 1e3}
_REMEDIES = {"decimal": "give --decimal . or --decimal ,", "day_first": "give --day-first or --month-first"}


@dataclass(frozen=True)
class Layout:
    """What the user may say about a file, where it cannot be recognised."""

    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    tax: TaxBasis | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # heading: field


@dataclass(frozen=True, eq=False)
class Sheet:
    grid: Grid
    layout: Layout
    header: int
    columns: dict[str, int]  # by field
    period_columns: list[int]  # the others that a month, a quarter or a year heads
    rows: Indices

    def heading(self, name: str) -> str:
        return self.grid.cell(self.header, self.columns[name]) if name in self.columns else ""

    def cells(self, name: str) -> list[str]:
        """Blank, if the file lacks the column."""
        if name not in self.columns:
            return [""] * len(self.rows)
        return self.grid.column(self.columns[name]).take(self.rows).to_pylist()

    def texts(self, name: str) -> list[str]:
        return [" ".join(cell.split()) for cell in self.cells(name)]

    def error(self, line: int, name: str | None, problem: str) -> SourceError:
        return self.errors([(line, name, problem)])

    def errors(self, faults: Sequence[tuple[int, str | None, str]]) -> SourceError:
        """Several lines' faults at once, so that one round of corrections is enough."""
        texts = [
            f"{self.grid.locate(self.rows[line])}{f' ({name})' if name else ''}: {problem}"
            for line, name, problem in sorted(faults, key=lambda fault: fault[0])[:MAX_FAULTS]
        ]
        texts += ["further rows have faults."] * (len(faults) > MAX_FAULTS)
        earlier = "".join(f"{text.removesuffix('.')}. Also " for text in texts[:-1])
        return SourceError(f"{self.grid.place}, {earlier}{texts[-1]}")

    def refuse(self, is_wrong: Bools, name: str | None, problem: str) -> None:
        if count := np.count_nonzero(is_wrong):
            more = f" ({count - 1:,} more rows have the same fault)" if count > 1 else ""
            raise self.error(int(is_wrong.argmax()), name, problem + more)

    def unused_headings(self) -> list[str]:
        used = {*self.columns.values(), *self.period_columns}
        return [cell for column, cell in enumerate(self.grid.row(self.header)) if cell and column not in used]

    def is_typed(self, name: str) -> Bools:
        if self.grid.is_typed is None or name not in self.columns:
            return np.zeros(len(self.rows), bool)
        return self.grid.is_typed[self.grid.positions(self.rows, [self.columns[name]])]

    def scale(self, name: str) -> float:
        """What a column's money counts in, as under `万元` or `€000`; not under `€ per thousand`."""
        money = re.split(r"/|\bper\b", self.heading(name), flags=re.I)[0]
        if name == "amount" or (name == "unit_price" and currency_in(money)):
            return next((by for words, by in _SCALES.items() if re.search(words, fold(money))), 1)
        return 1

    def numbers(self, cells: Mapping[str, list[str]]) -> dict[str, Numbers]:
        """NaN where blank. The columns are read together, since one may prove another's decimal mark."""
        try:
            read = parse_numbers(
                [cell for column in cells.values() for cell in column],
                self.layout.decimal,
                likely_decimal=self.grid.likely_decimal,
                is_typed=np.concatenate([self.is_typed(name) for name in cells]),
            )
        except CellError as error:
            raise self._restated(error, error.index, list(cells)) from None
        parts = np.arange(len(read.values)).reshape(len(cells), -1)
        return {
            name: Numbers(
                read.values[at] * self.scale(name),
                read.is_provisional[at],
                None if read.units is None else read.units[at],
            )
            for name, at in zip(cells, parts, strict=True)
        }

    def dates(self, *names: str) -> dict[str, tuple[Dates, Dates]]:
        """The first day and the last month that each cell covers; NaT where it is blank."""
        cells = [cell for name in names for cell in self.cells(name)]
        spellings, codes = np.unique(np.array(cells, object), return_inverse=True)
        try:
            days, ends = self.spans(spellings.tolist())
        except CellError as error:
            raise self._restated(error, cells.index(spellings[error.index]), names) from None
        return {
            name: (days[at], ends[at]) for name, at in zip(names, codes.reshape(len(names), -1), strict=True)
        }

    def spans(self, cells: list[str]) -> tuple[Dates, Dates]:
        for index, cell in enumerate(cells):
            if is_dotted_month(cell) and cell.endswith(".1"):  # as a spreadsheet shows 2026.10
                problem = f"could be January or October; write it as {cell[:4]}-01 or {cell[:4]}-10"
                raise CellError(index, f"{quote(cell)} {problem}")
        spelled = [cell.replace(".", "-0") if is_dotted_month(cell) else cell for cell in cells]
        periods = parse_periods(spelled, self.layout.day_first)
        for index, (cell, period) in enumerate(zip(cells, periods, strict=True)):
            if not period and not is_missing(cell):
                raise CellError(index, f"{quote(cell)} is not a month; write it as 2026-03")
        days = np.array([period[0] if period else None for period in periods], "datetime64[D]")
        further = np.array([max(MONTHS_IN[period[1]] - 1, 0) if period else 0 for period in periods], int)
        return days, days.astype("datetime64[M]") + further

    def currencies(self, prices: Numbers, amounts: Numbers) -> list[str]:
        """By line: from its `currency`, its price's sign, its unit or the heading. Empty if none says."""
        is_priced, blank = ~np.isnan(prices.values), np.full(len(self.rows), "", object)
        signs = np.where(
            is_priced, *(blank if read.units is None else read.units for read in (prices, amounts))
        )
        headings = np.where(is_priced, self.heading("unit_price"), self.heading("amount"))
        spellings = list(
            zip(self.cells("currency"), signs, self.cells("unit"), headings.tolist(), strict=True)
        )
        found = {}
        for spelling in dict.fromkeys(spellings):
            cell, sign, unit, heading = spelling
            stated = "" if is_missing(cell) else parse_currency(cell)
            if stated is None:
                problem = f"{quote(cell)} is not a currency; write a code such as EUR"
                raise self.error(spellings.index(spelling), "currency", problem)
            signed = parse_currency(re.split("/|per ", sign)[0]) or ""
            if stated and signed and not (could_be(signed, stated) or could_be(stated, signed)):
                problem = f"it says {stated}, but the price is in {signed}; correct one"
                raise self.error(spellings.index(spelling), "currency", problem)
            own = stated or signed or (currency_in(unit.partition("/")[0]) if "/" in unit else "")
            usual = currency_in(heading)
            found[spelling] = usual if not own or could_be(own, usual) else own
        return [found[spelling] for spelling in spellings]

    def _restated(self, error: CellError, index: int, names: Sequence[str]) -> SourceError:
        """The table reader's remedies are settings of a source. A bill has options instead."""
        column, line = divmod(index, len(self.rows))
        remedy = f"; {_REMEDIES.get(error.setting, 'correct it')}" if error.setting else ""
        return self.error(line, names[column], error.problem + remedy)


def find_sheet(
    content: bytes,
    name: str,
    layout: Layout,
    fields: Mapping[str, str],
    lacking: Callable[[Collection[str], int], list[str]],
    example: str,
) -> tuple[Sheet, list[str]]:
    """The first table with the right headings, and the places of any others.

    `lacking` names the fields that are missing, given those found and the number of columns of periods.
    """
    if len(content) > MAX_BYTES:
        raise SourceError(f"{name} is larger than {MAX_BYTES >> 20} MB; save its sheet alone")
    for heading, named in layout.columns.items():
        if named not in (*fields, IGNORE):
            raise SourceError(f"--column {heading}={named}: the fields are {', '.join((*fields, IGNORE))}")
    ignored = {fold(heading) for heading in layout.columns}
    found, nearest = [], (0, f"{name} has no row of headings")
    for grid in _grids(content, name, layout.sheet):
        for row in np.flatnonzero(grid.is_filled.any(axis=1))[:HEADER_ROWS].tolist():
            headings = grid.row(row)
            if not (columns := candidates(headings, fields, layout.columns)):
                continue
            periods = [
                at for at, text in enumerate(headings) if is_period(text) and fold(text) not in ignored
            ]
            if not (missing := lacking(columns, len(periods))):
                found.append((grid, row, columns, periods))
                break
            if len(columns) > nearest[0]:
                place = f"{grid.place}, {grid.locate(row)}"
                nearest = len(columns), f"{place}: no column is headed {', '.join(missing)}"
    if not found:
        raise SourceError(f"{nearest[1]}. {example}")
    return _sheet(*found[0], layout), [grid.place for grid, *_ in found[1:]]


def _grids(content: bytes, name: str, sheet: str | None) -> Iterator[Grid]:
    try:
        yield from islice(read_grids(content, name, TableSettings(sheet=sheet)), MAX_SHEETS)
    except SettingError as error:
        if error.setting == "encoding":
            raise SourceError(f"{error.problem}; save it as a workbook or as UTF-8") from None
        raise


def _sheet(grid: Grid, header: int, found: dict[str, list[int]], periods: list[int], layout: Layout) -> Sheet:
    headings = grid.row(header)
    for heading in layout.columns:
        if fold(heading) not in map(fold, headings):
            raise grid.error(header, None, f"--column names {quote(heading)}, but no column has that heading")
    try:
        columns = choose(headings, found, layout.tax)
    except SourceError as error:
        raise grid.error(header, None, str(error)) from None
    rows = header + 1 + np.flatnonzero(grid.is_filled[header + 1 :].any(axis=1))
    if len(rows) > MAX_LINES:
        raise SourceError(f"{grid.place} has {len(rows):,} rows, over the limit of {MAX_LINES:,}; split it")
    sheet = Sheet(grid, layout, header, columns, periods, rows)
    is_heading = np.all(
        [np.array(sheet.cells(name), object) == sheet.heading(name) for name in columns], axis=0
    )
    return replace(sheet, rows=rows[~is_heading])  # a printed table repeats its headings


def keep_lines(sheet: Sheet, is_line: Bools) -> Sheet:
    lines = replace(sheet, rows=sheet.rows[is_line])
    if sheet.grid.is_delimited:
        width = max(column for column, heading in enumerate(sheet.grid.row(sheet.header)) if heading) + 1
        problem = "it has more cells than there are headings; put quotes round a cell that has a comma"
        lines.refuse(np.asarray(sheet.grid.is_filled[lines.rows, width:].any(axis=1)), None, problem)
    return lines
