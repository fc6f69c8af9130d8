"""Finding a bill in a file: its headings, its rows, and the numbers and months in their cells."""

import re
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cfingest.formats.detection import read_grids
from cfingest.formats.grid import Grid
from cfingest.parsing.cells import CellError, fold, quote
from cfingest.parsing.numbers import is_missing, is_number, parse_numbers
from cfingest.parsing.periods import parse_periods
from cfingest.tables.settings import TableSettings
from cfmodels.costing.escalation import NEVER, Ints
from cfmodels.series import Bools, Floats
from cfreport.wording import listing
from costcast.basket.months import first_and_last
from flows.project.errors import UsageError

MAX_LINES = 100_000
HEADER_ROWS, MAX_SHEETS = 50, 100  # how far the headings are looked for

# Each column's other headings, the likeliest first.
HEADINGS = {
    "item": "description, item description, item name, name, material, 材料名称, 项目名称, 名称, 材料, 项目",
    "series": "price series, series name, price index, index, 价格序列, 序列, 价格指数, 指数",
    "quantity": "qty, 数量, 工程量",
    "unit_price": "unit cost, unit rate, price per unit, price, rate, 单价",
    "start": "start date, start month, from, 开始, 开始日期, 开始月份",
    "end": "end date, end month, finish, finish date, to, 结束, 结束日期, 结束月份",
    "curve": "spend curve, spend profile, spending, spend, profile",
    "price_date": "price month, quote date, 报价日期",
    "fixed_until": "fixed to, fixed through",
    "annual_rate": "yearly rate, escalation rate",
    "carrying_cost": "holding cost",
}
AMOUNTS = ("amount", "total", "cost", "totalcost", "totalprice", "linetotal", "sum", "value", "合价", "金额")
NEEDED = ("item", "series", "quantity", "unit_price", "start", "end")
NUMBERS = ("quantity", "unit_price", "annual_rate", "carrying_cost")
MONTHS = ("start", "end", "price_date", "fixed_until")
_SUM = re.compile(r"\b(?:sub-? ?|grand )?totals?\b|^(?:sum|summe|gesamt)\b|[合小总]计", re.I)
_REMEDIES = {"decimal": "give --decimal . or --decimal ,", "day_first": "give --day-first or --month-first"}


@dataclass(frozen=True, eq=False)
class Sheet:
    grid: Grid
    header: int
    columns: dict[str, int]
    rows: Ints  # those that are lines of the bill
    passed_over: Ints  # those with text but no line: section titles, sums and notes

    def cells(self, *names: str) -> list[str]:
        """Column after column. One that the bill lacks is blank."""
        return [
            cell
            for name in names
            for cell in (
                self.grid.column(self.columns[name]).take(self.rows).to_pylist()
                if name in self.columns
                else [""] * len(self.rows)
            )
        ]

    def error(self, line: int, name: str | None, problem: str) -> UsageError:
        column = f" ({name})" if name else ""
        return UsageError(f"{self.grid.place}, {self.grid.locate(self.rows[line])}{column}: {problem}")

    def unused_headings(self) -> list[str]:
        headings = enumerate(self.grid.row(self.header))
        return [cell for column, cell in headings if cell and column not in self.columns.values()]

    def is_typed(self, name: str) -> Bools:
        if self.grid.is_typed is None or name not in self.columns:
            return np.zeros(len(self.rows), bool)
        return self.grid.is_typed[self.grid.positions(self.rows, [self.columns[name]])]

    def numbers(self, decimal: str | None) -> dict[str, Floats]:
        """NaN where blank. The columns are read together, since one may prove the other's decimal mark."""
        is_typed = np.concatenate([self.is_typed(name) for name in NUMBERS])
        try:
            read = parse_numbers(
                self.cells(*NUMBERS), decimal, likely_decimal=self.grid.likely_decimal, is_typed=is_typed
            )
        except CellError as error:
            raise self._restate(error, NUMBERS) from None
        return dict(zip(NUMBERS, read.values.reshape(len(NUMBERS), -1), strict=True))

    def months(self, day_first: bool | None) -> dict[str, Ints]:
        """`NEVER` where blank. A quarter or a year starts with its first month and ends with its last."""
        cells = self.cells(*MONTHS)
        spellings = list(dict.fromkeys(cells))
        try:
            spans = {}
            for index, period in enumerate(parse_periods(spellings, day_first)):
                if not period and not is_missing(spellings[index]):
                    problem = f"{quote(spellings[index])} is not a month; write it as 2026-03"
                    raise CellError(index, problem)
                spans[spellings[index]] = first_and_last(period) if period else (NEVER, NEVER)
        except CellError as error:
            raise self._restate(CellError(cells.index(spellings[error.index]), str(error)), MONTHS) from None
        ends = np.array([spans[cell] for cell in cells], np.int64).reshape(len(MONTHS), -1, 2)
        return {name: ends[at, :, int(name in ("end", "fixed_until"))] for at, name in enumerate(MONTHS)}

    def _restate(self, error: CellError, names: tuple[str, ...]) -> UsageError:
        """The table reader's remedies are settings of a source. A bill has options instead."""
        problem, _, remedy = str(error).rpartition("; ")
        remedy = next((ours for key, ours in _REMEDIES.items() if key in remedy), remedy)
        column, line = divmod(error.index, len(self.rows))
        return self.error(line, names[column], f"{problem}; {remedy.partition(', or list')[0]}")


def find_sheet(content: bytes, name: str, wanted: str | None) -> tuple[Sheet, list[str]]:
    """The first table with a bill's headings, and the places of any others."""
    found, nearest = [], (0, "")
    for grid in islice(read_grids(content, name, TableSettings(sheet=wanted)), MAX_SHEETS):
        for row in np.flatnonzero(grid.is_filled.any(axis=1))[:HEADER_ROWS].tolist():
            columns = _match(grid.row(row))
            missing = [column for column in NEEDED if column not in columns]
            if missing in ([], ["item"]) or (missing == ["series"] and "annual_rate" in columns):
                found.append((grid, row, columns))
                break
            if len(NEEDED) - len(missing) > nearest[0]:
                problem = f"{grid.place}, {grid.locate(row)}: no column is headed {listing(missing, 6)}"
                nearest = len(NEEDED) - len(missing), problem
    if not found:
        problem = nearest[1] or f"{name} has no row of headings"
        raise UsageError(f"{problem}. A bill has the columns {', '.join(NEEDED)}.")
    return _select_lines(*found[0]), [grid.place for grid, _, _ in found[1:]]


def _key(heading: str) -> str:
    """`Unit price (€/t)` and `unit_price` are the same heading."""
    return re.sub(r"[(\[].*|[\W_]|(?:usd|eur|gbp|cny|rmb|sgd)$", "", fold(heading[:100]))


_SPELLINGS = {name: [_key(one) for one in (name, *others.split(","))] for name, others in HEADINGS.items()}


def _match(headings: list[str]) -> dict[str, int]:
    keys = [_key(heading) for heading in headings]
    found = {name: [key for key in spellings if key in keys] for name, spellings in _SPELLINGS.items()}
    return {name: keys.index(present[0]) for name, present in found.items() if present}


def _select_lines(grid: Grid, header: int, columns: dict[str, int]) -> Sheet:
    headings = grid.row(header)
    keys = [_key(heading) for heading in headings]
    for name, column in columns.items():
        if keys.count(keys[column]) > 1:
            raise UsageError(
                f"{grid.place}, {grid.locate(header)}: two columns are headed {name}; rename one"
            )
    rows = header + 1 + np.flatnonzero(grid.is_filled[header + 1 :].any(axis=1))
    if len(rows) > MAX_LINES:
        raise UsageError(f"{grid.place} has {len(rows):,} rows, over the limit of {MAX_LINES:,}; split it")
    everything = Sheet(grid, header, columns, rows, rows[:0])
    again = tuple(headings[columns[name]] if name in columns else "" for name in NEEDED)
    each_row = zip(*map(everything.cells, NEEDED), strict=True)
    has_amount = grid.is_any_filled({at for at, key in enumerate(keys) if key in AMOUNTS})[rows]
    is_line = np.array(
        [
            cells != again and _is_line(amount, *cells)
            for cells, amount in zip(each_row, has_amount, strict=True)
        ]
    )
    if not is_line.any():
        raise UsageError(f"{grid.place} has headings but no lines")
    if grid.is_delimited:
        width = max(column for column, heading in enumerate(headings) if heading) + 1
        if (spills := grid.is_filled[rows[is_line], width:].any(axis=1)).any():
            problem = "it has more cells than there are headings; put quotes round a cell that has a comma"
            raise everything.error(int(np.flatnonzero(is_line)[spills.argmax()]), None, problem)
    return Sheet(grid, header, columns, rows[is_line], rows[~is_line])


def _is_line(
    has_amount: bool, item: str, series: str, quantity: str, price: str, start: str, end: str
) -> bool:
    """A row that may be a line with a fault counts as one, so that it is refused rather than dropped."""
    if item and series:
        return True
    if not (label := item or series):
        return bool(re.search(r"\d", start + end) or (is_number(quantity) and is_number(price)))  # or units
    if start or end:
        return True
    is_sum = _SUM.search if not (quantity and price) else _SUM.fullmatch  # a total station can be hired
    return bool(quantity or price or has_amount) and not is_sum(label.rstrip(":："))
