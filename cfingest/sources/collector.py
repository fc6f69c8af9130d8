"""The series that a data service returned, gathered into a batch."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import islice
from typing import Any, Literal, NamedTuple

from cfingest.batch import ROW_COLUMNS, Batch, Context, Frequency, SeriesInfo, SourceError
from cfingest.http.failures import Part, raise_first, read_each

MISSING = {"", ".", "-", ":", "NA", "NaN", "#N/A"}


class Observation(NamedTuple):
    period: date
    frequency: Frequency
    value: float | None
    published: datetime | None = None
    is_provisional: bool = False


@dataclass
class Collector:
    context: Context
    rows: dict[str, list[Observation]] = field(default_factory=dict)
    series: dict[str, SeriesInfo] = field(default_factory=dict)
    failures: list[SourceError] = field(default_factory=list)

    def add(self, name: str, observations: Iterable[Observation], place: str, **about: Any) -> None:
        """Take one whole series, or none of it. `about` holds fields of `SeriesInfo`."""
        rows: dict[tuple[date, datetime | None], Observation] = {}
        for row in observations:
            if row.value is None:
                continue
            first = rows.setdefault((row.period, row.published), row)
            if (first.value, first.frequency) != (row.value, row.frequency):
                raise SourceError(f"{place}: {name} has both {first.value} and {row.value} for {row.period}")
        frequencies = sorted({row.frequency for row in rows.values()})
        if not frequencies:
            raise SourceError(f"{place}: no values came for {name}; check its id and the dates asked for")
        if len(frequencies) > 1:
            raise SourceError(f"{place}: {name} mixes {' and '.join(frequencies)} periods; ask for one kind")
        if name in self.series:
            raise SourceError(f"{place}: another series is named {name} too; give them different names")
        self.rows[name] = sorted(rows.values(), key=lambda row: row.period)
        self.series[name] = SeriesInfo(frequencies[0], **about)

    def validators(self, part: str) -> Mapping[str, str]:
        """What identifies the version of a part that was read last time, such as its ETag."""
        return self.context.memory.get("validators", {}).get(part, {})

    def set_validators(self, part: str, validators: Mapping[str, str]) -> None:
        self.context.memory.setdefault("validators", {})[part] = dict(validators)

    def read_each(self, parts: Iterable[Part], read: Callable[[Part], None]) -> None:
        failures = read_each(parts, read)
        self.failures += failures

    def read_requests(self, parts: Iterable[Part], read: Callable[[Part], None]) -> None:
        """`read_each`, for parts that each cost a request. A trial asks for the first only."""
        self.read_each(islice(parts, 1 if self.context.is_trial else None), read)

    def batch(self, coverage: Literal["span", "part"] = "span") -> Batch | None:
        import pandas as pd

        if not self.rows:
            raise_first(self.failures)
            return None
        records = [
            (name, row.period, row.value, row.published, row.is_provisional)
            for name, rows in self.rows.items()
            for row in rows
        ]
        frame = pd.DataFrame(records, columns=list(ROW_COLUMNS))
        frame = frame.astype({"period": "datetime64[us]", "published": "datetime64[us]"})
        return Batch(frame, self.series, coverage, failures=[*map(str, self.failures)])


def read_value(text: str) -> float | None:
    """A number as the statistics services write it, with a decimal point and no grouping."""
    if text.strip() in MISSING:
        return None
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{text!r} is not a finite number")
    return value
