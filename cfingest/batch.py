"""What a source is given and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd

Frequency = Literal["day", "month", "quarter", "year"]
"""`day` is anything finer than a month: daily, weekly, ten-day or irregular quotes."""
MONTHS_IN: dict[str, int] = {"day": 0, "month": 1, "quarter": 3, "year": 12}

ROW_COLUMNS = ("series", "period", "value", "published", "is_provisional")


class SourceError(Exception):
    """A source could not be fetched or read. The message is one line: the place, the cause and the remedy."""


class SettingError(SourceError):
    """A table could not be read. A caller with other options than a source's words its own `remedy`."""

    def __init__(self, problem: str, remedy: str = "", setting: str | None = None) -> None:
        super().__init__(f"{problem}; {remedy}" if remedy else problem)
        self.problem, self.remedy, self.setting = problem, remedy, setting


@dataclass(frozen=True)
class SeriesInfo:
    frequency: Frequency
    title: str | None = None
    unit: str | None = None
    tax_basis: Literal["included", "excluded"] | None = None
    is_cumulative: bool = False
    code: str | None = None  # the publisher's
    specification: str | None = None
    category: str | None = None
    material: str | None = None  # of a series that has a supplier: its name without that supplier
    supplier: str | None = None
    former_names: tuple[str, ...] = ()  # under which it may be stored already, and then stays


@dataclass(frozen=True, eq=False)
class Batch:
    """What one read of a source found.

    `rows` has `ROW_COLUMNS`. `period` is the period's first day (for a `day` series, the day itself) and
    `value` is finite: a missing value has no row. `published` is the publisher's release time in UTC,
    without a zone, or NaT. A series and period repeat only as vintages, each with its own `published`.
    If some rows are not in their series' unit or tax basis, a further column, `measure`, has theirs.
    Purchases have a further column, `quantity`: the weight of each price in a mean, or NaN if unknown.

    `coverage` says what a missing row means. In a `whole` batch, a local file, it has been deleted. A `span`
    should hold every period between its first and last. A `part` holds only what is new.
    """

    rows: "pd.DataFrame"
    series: Mapping[str, SeriesInfo]
    coverage: Literal["whole", "span", "part"] = "span"
    skipped: Sequence[str] = ()  # what was passed over on purpose, for `preview`
    failures: Sequence[str] = ()  # parts that failed: the rows are stored, and the source is reported
    left_out: Sequence[str] = ()  # whole price tables that were not read, which every command names
    recognised: Mapping[str, Any] = field(default_factory=dict)  # where a table was found, as settings


@dataclass(frozen=True)
class Context:
    """A source's surroundings for one read."""

    root: Path  # the project's folder, which relative paths start from
    today: date
    keep: Callable[[bytes, str], None] = lambda content, address: None  # archives a file or download
    # JSON that the source left after its last read. It edits this in place, and the edit is saved together
    # with the rows. Empty at first and whenever the settings change.
    memory: dict[str, Any] = field(default_factory=dict)
    is_trial: bool = False  # under `status --check`: ask a service for as little as shows that it works
