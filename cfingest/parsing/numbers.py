"""Numbers as price tables spell them. A column is read as a whole, because it proves its own decimal mark."""

import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cfingest.parsing.cells import LONGEST_VALUE, CellError, fold, quote, strip_marks
from cfingest.parsing.languages import currency_codes

_MISSING = re.compile(
    r"[-–—−―‐ー_.:/\\?*x×]*|:[a-z]{1,2}|[\[(][a-z-]{1,3}[\])]|n[./]?[adce]|s[./][dio]|nan|null|none|nil|missing|notavailable"
    r"|tb[acd]|poa|onrequest|noquote|k\.a|#(?:n/a|nv|div/0!|value!|ref!|num!|name\?|null!)"
    r"|无|暂无|暂缺|缺|面议|停产"
)
_SIGNS = "".join(sign for sign in map(chr, range(0x2100)) if unicodedata.category(sign) == "Sc")
CURRENCY = (  # the lookahead spares a figure the trial of 200 names
    rf"(?:(?![\d-])(?:[a-z]{{0,2}}\$|[{_SIGNS}元円원]|yuan|euros?|kr\.?|zł|kč|rs\.?|rp\.?|rm|tl|rmb"
    rf"|{'|'.join(sorted(currency_codes()))}))"
)
_DIGITS = r"(?:\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)(?:e[-+]?\d{1,3})?"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+−–(▲△]?) ?(?P<before>{CURRENCY})? ?(?P<minus>[-−]?)(?P<low>{_DIGITS})(?:[.,][-–])?"
    rf"(?: ?(?:[-–—~〜至]|to) ?{CURRENCY}? ?(?P<high>{_DIGITS}))?"
    rf" ?(?P<after>{CURRENCY}|%)?(?P<per> ?(?:/|per ) ?[^\W\d]{{1,6}}[23]?)?(?P<close>\)?)"
)
_WRITTEN_WITH = {
    ".": re.compile(r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d*)?(?:e.+)?"),
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d*)(?:,\d*)?(?:e.+)?"),
}
_PLAIN = re.compile(r"-?[0-9]{1,30}(?:[.,][0-9]+)?")
_POINT_CURRENCIES = {"$", "us$", "s$", "£", "¥", "元", "円", "₩", "₹"}


@dataclass(frozen=True)
class Numbers:
    values: NDArray[np.float64]  # NaN where the cell is missing
    is_provisional: NDArray[np.bool_]
    units: NDArray[np.object_] | None = None  # what cells such as `€53/t` add, if any does


@dataclass(frozen=True)
class _Readings:
    """What a cell means with a decimal point and with a decimal comma; NaN where it cannot be read so."""

    point: float
    comma: float
    is_provisional: bool = False
    unit: str = ""


def _to_float(digits: str, mark: str) -> float:
    digits = re.sub("[ '’]", "", digits)
    if not _WRITTEN_WITH[mark].fullmatch(digits):
        return math.nan
    value = float(digits.replace("," if mark == "." else ".", "").replace(",", "."))
    return value if math.isfinite(value) else math.nan


@lru_cache(maxsize=1 << 14)
def _read(cell: str) -> _Readings | None:
    text, is_provisional = strip_marks(cell)
    match = _AMOUNT.fullmatch(text.lower()) if len(text) <= LONGEST_VALUE else None
    if not match or (match["sign"] == "(") != bool(match["close"]):
        return None
    sign = -1 if match["minus"] or match["sign"] not in ("", "+") else 1
    values = []
    for mark in ".,":
        low, high = _to_float(match["low"], mark), _to_float(match["high"] or match["low"], mark)
        is_range = sign > 0 and 0 < low <= high <= 10 * low  # 2024-03 is none
        values.append(math.nan if match["high"] and not is_range else sign * (low / 2 + high / 2))
    if all(map(math.isnan, values)):
        return None
    unit = "".join(text[slice(*match.span(part))] for part in ("before", "after", "per") if match[part])
    return _Readings(values[0], values[1], is_provisional, unit)


def is_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell)) or _read(cell) is not None


@lru_cache(maxsize=1 << 14)
def is_missing(cell: str) -> bool:
    return any(_MISSING.fullmatch(fold(text)) for text in (cell, strip_marks(cell)[0]))


def _matches(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def parse_numbers(
    cells: Sequence[str] | pa.Array,
    decimal: str | None = None,
    *,
    likely_decimal: str | None = None,
    is_typed: NDArray[np.bool_] | None = None,
    missing: Collection[str] = (),
) -> Numbers:
    """Read a column of cells, or raise `CellError` for one that is no number or could be two.

    `decimal` is the declared mark. Without it the cells prove it, and failing that `likely_decimal` holds.
    `is_typed` marks the cells that a workbook or JSON stored as numbers. A range is read as its midpoint.

    >>> parse_numbers(["53,2", "1.320", "-"]).values
    array([  53.2, 1320. ,    nan])
    """
    if not isinstance(cells, pa.Array):
        cells = pa.array(cells, pa.large_string())
    is_provisional = np.zeros(len(cells), bool)
    if missing:
        cells = pc.if_else(pc.is_in(cells, pa.array(missing, cells.type)), "", cells)
    if (decimal or likely_decimal) == ".":
        with suppress(pa.ArrowInvalid):
            is_blank = pc.equal(pc.binary_length(cells), 0)
            plain = pc.cast(pc.if_else(is_blank, None, cells) if is_blank.true_count else cells, pa.float64())
            if not np.isinf(values := plain.to_numpy(zero_copy_only=False)).any():
                return Numbers(values, is_provisional)

    # Both readings of every cell: digits with one mark in bulk, the rest once for each spelling.
    point, comma = np.full(len(cells), np.nan), np.full(len(cells), np.nan)
    is_simple = _matches(cells, r"^-?\d{1,30}([.,]\d+)?$")
    simple = cells.filter(is_simple)
    values = pc.cast(pc.replace_substring(simple, ",", "."), pa.float64()).to_numpy()
    as_grouped = np.where(_matches(simple, r"^-?[1-9]\d{0,2}[.,]\d{3}$"), np.round(values * 1000), np.nan)
    point[is_simple] = np.where(_matches(simple, ","), as_grouped, values)
    comma[is_simple] = np.where(_matches(simple, r"\."), as_grouped, values)

    others = np.flatnonzero(~is_simple)
    encoded = cells.take(others).dictionary_encode()
    codes, readings = encoded.indices.to_numpy(), []
    for code, cell in enumerate(encoded.dictionary.to_pylist()):
        reading = _read(cell)
        if reading is None and not is_missing(cell):
            raise CellError(
                int(others[np.argmax(codes == code)]), f"{quote(cell)} is not a number", "missing"
            )
        readings.append(reading or _Readings(math.nan, math.nan))
    point[others] = np.array([reading.point for reading in readings])[codes]
    comma[others] = np.array([reading.comma for reading in readings])[codes]
    is_provisional[others] = np.array([reading.is_provisional for reading in readings], bool)[codes]
    if is_typed is not None:
        comma[is_typed] = point[is_typed]

    units = None
    if signs := {reading.unit for reading in readings} - {""}:
        units = np.full(len(cells), "", object)
        units[others] = np.array([reading.unit for reading in readings], object)[codes]
        if signs <= _POINT_CURRENCIES:
            likely_decimal = likely_decimal or "."
    return Numbers(_choose(cells, point, comma, decimal, likely_decimal), is_provisional, units)


def _choose(
    cells: pa.Array,
    point: NDArray[np.float64],
    comma: NDArray[np.float64],
    decimal: str | None,
    likely_decimal: str | None,
) -> NDArray[np.float64]:
    def refuse(is_wrong: NDArray[np.bool_], problem: str) -> None:
        if is_wrong.any():
            index = int(np.argmax(is_wrong))
            problem = problem.format(point=point[index], comma=comma[index])
            raise CellError(index, f"{quote(cells[index].as_py())} {problem}", "decimal")

    proves = {".": np.isnan(comma) & ~np.isnan(point), ",": np.isnan(point) & ~np.isnan(comma)}
    if decimal:
        refuse(proves["," if decimal == "." else "."], f'does not fit the decimal mark "{decimal}"')
    else:
        proven = [mark for mark, proofs in proves.items() if proofs.any()]
        decimal = None if len(proven) == 2 else proven[0] if proven else likely_decimal
    if decimal is None:
        refuse(np.abs(point - comma) > 0, "could be {point:.10g} or {comma:.10g}")
    first, second = (comma, point) if decimal == "," else (point, comma)
    return np.where(np.isnan(first), second, first)
