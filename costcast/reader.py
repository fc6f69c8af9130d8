"""The published views as pandas frames."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection
    from pandas import DataFrame

    from warehouse.reader import Escalation


class Reader:
    """Reads a project's folder, a copy of its `published` folder, or the snapshot itself.

    It holds no file open, so each call sees the newest snapshot. Methods that take series' names return the
    rows of those series, or with none, every row. A name may have wildcards, as in `8021*`.
    """

    def __init__(self, place: str | PathLike[str] = ".") -> None:
        self.place = Path(place).expanduser().absolute()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.place)!r})"

    def forecasts(self, *series: str) -> DataFrame:
        return self.view("forecasts", *series)

    def forecast_reasons(self, *series: str) -> DataFrame:
        return self.view("forecast_reasons", *series)

    def model_forecasts(self, *series: str) -> DataFrame:
        return self.view("model_forecasts", *series)

    def forecast_history(self, *series: str) -> DataFrame:
        return self.view("forecast_history", *series)

    def forecast_paths(self, *series: str) -> DataFrame:
        return self.view("forecast_paths", *series)

    def history(self, *series: str) -> DataFrame:
        return self.view("history", *series)

    def observations(self, *series: str) -> DataFrame:
        return self.view("observations", *series)

    def series(self, *series: str) -> DataFrame:
        return self.view("series", *series)

    def accuracy(self, *series: str) -> DataFrame:
        return self.view("accuracy", *series)

    def alerts(self, *series: str) -> DataFrame:
        return self.view("alerts", *series)

    def runs(self) -> DataFrame:
        return self.view("runs")

    def view(self, name: str, *series: str) -> DataFrame:
        """Any view, by name. An unknown series is a `LookupError`, not an empty frame."""
        from duckdb import ColumnExpression, ConstantExpression

        from flows.project.names import find_series
        from warehouse.export import series_titles
        from warehouse.queries import Database
        from warehouse.reader import alerts_about

        with self._open() as snapshot:
            rows = snapshot.view(name)
            if not series:
                return rows.df()
            names = find_series(series, dict(series_titles(Database(snapshot))))
            if name == "alerts":
                return alerts_about(Database(snapshot), names=names)
            return rows.filter(ColumnExpression("series").isin(*map(ConstantExpression, names))).df()

    def history_as_of(self, day: date | str) -> DataFrame:
        """`history` as it was known at the end of a day."""
        from warehouse import reader
        from warehouse.queries import Database

        with self._open() as snapshot:
            return reader.history_as_of(Database(snapshot), day=day)

    def escalation(
        self, series: str, from_period: date | str, to_period: date | str, as_of: date | str | None = None
    ) -> float:
        """The ratio of two months' prices, today or as known at the end of the day `as_of`.

        A month outside history and forecasts is a `duckdb.Error`.
        """
        return self.escalation_details(series, from_period, to_period, as_of).factor

    def escalation_details(
        self, series: str, from_period: date | str, to_period: date | str, as_of: date | str | None = None
    ) -> Escalation:
        """`escalation` as `factor`, with `is_forecast`, and each price and its status."""
        from warehouse.queries import Database
        from warehouse.reader import escalation, escalation_as_of

        with self._open() as snapshot:
            ask = escalation if as_of is None else partial(escalation_as_of, as_of=as_of)
            return ask(Database(snapshot), series=series, from_period=from_period, to_period=to_period)

    def sql(self, query: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> DataFrame:
        """`parameters` fill the query's `?` or `$name` places."""
        with self._open() as snapshot:
            return snapshot.execute(query, parameters).df()

    def _open(self) -> closing[DuckDBPyConnection]:
        from warehouse.snapshot import find_snapshot, open_snapshot

        return closing(open_snapshot(find_snapshot(self.place)))
