"""Everything about a table that can be declared instead of recognised."""

import codecs
import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from cfingest.batch import Frequency
from cfingest.parsing.eras import Era
from cfingest.parsing.periods import parse_period

Column = str | Annotated[int, Field(ge=1)]
"""A column's heading, or its position counting from 1."""

_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
Columns = Annotated[tuple[Column, ...], _OneOrMany]
Texts = Annotated[tuple[str, ...], _OneOrMany]


def parse_range(cells: str) -> tuple[slice, slice]:
    """The rows and the columns, counted from 0."""
    if match := re.fullmatch(
        r"([A-Z]{1,3})([1-9]\d*):([A-Z]{1,3})?(\d+)?", re.sub(r"[$ ]", "", cells).upper()
    ):
        left, right = (
            sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters or "")))
            for letters in match.group(1, 3)
        )
        if left <= (right or left) and int(match[2]) <= int(match[4] or match[2]):
            return slice(int(match[2]) - 1, int(match[4] or 0) or None), slice(left - 1, right or None)
    raise ValueError(f'{cells!r} is not a range such as "A10:H300", or "A10:H" for a table that grows')


class TableSettings(BaseModel):
    """A mixin for sources that read tables. docs/tables.md describes each setting."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    sheet: str | int | None = None  # a name, a pattern such as "20*", or a position from 1
    table: Annotated[int, Field(ge=1)] | str | None = None  # a position from 1, or in HTML a CSS selector
    encoding: str | None = None
    separator: str | None = Field(None, min_length=1, max_length=1)
    range: str | None = None  # "A10:H300", or "A10:H" for a table that grows
    header_row: int | None = Field(None, ge=1)
    header_rows: int | None = Field(None, ge=0)  # how many, from the top of `range` or from `header_row`

    period_column: Columns = ()  # one column, or the year's and the month's
    key_columns: Columns | None = None  # together they name the series
    value_columns: Columns = ()
    unit_column: Column | None = None
    published_column: Column | None = None
    quantity_column: Column | None = None
    where: dict[str, Texts] = Field(default_factory=dict)  # heading = the cells whose rows are kept
    skip_rows: Texts = ()  # a row with one of these cells is passed over

    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    era: Era | None = None
    fiscal_year_start: int | None = Field(None, ge=2, le=12)  # its first month
    utc_offset: float | None = Field(None, ge=-12, le=14)  # hours; where times in UTC stand for local days
    missing: Texts = ()  # further markers of a missing value
    period: str | None = None  # of a bulletin that does not state it
    frequency: Frequency | None = None
    duplicates: Literal["error", "mean", "first", "last"] = "error"

    # Which series to keep: a list of labels, or `our_name = "label"`. `*` in a label stands for any text.
    series: dict[str, Texts] | Texts = ()
    unit: str | None = None  # for series whose table gives none
    tax_basis: Literal["included", "excluded"] | None = None  # likewise; picks one where both are given

    @property
    def holds_indicators(self) -> bool:
        """Whether these are the settings of a source with that role."""
        return getattr(self, "role", None) == "indicator"

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, encoding: str | None) -> str | None:
        try:
            return encoding and codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"unknown encoding {encoding!r}; try utf-8, utf-16, gbk or cp1252") from None

    @field_validator("range")
    @classmethod
    def _check_range(cls, cells: str | None) -> str | None:
        if cells is not None:
            parse_range(cells)
        return cells

    @field_validator("period")
    @classmethod
    def _check_period(cls, period: str | None) -> str | None:
        if period is not None and parse_period(period) is None:
            raise ValueError(f"{period!r} is not a period such as 2026-05, 2026-Q2 or 2026")
        return period
