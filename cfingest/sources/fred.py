"""FRED: the CSV that needs no key, or the API with every vintage."""

import csv
import math
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, Literal

from pydantic import model_validator

from cfingest.batch import Batch, Context, Frequency, SourceError
from cfingest.http.failures import StopError, UnavailableError, expecting
from cfingest.secrets import expand
from cfingest.sources.collector import Collector, Observation, read_value
from cfingest.sources.remote import Key, NamedIds, RemoteSource, Start

if TYPE_CHECKING:
    from cfingest.http.client import Client

FIRST_DAY, LAST_DAY = "1776-07-04", "9999-12-31"
MAX_VINTAGES = 2000  # in one request
MAX_PAGES = 100
API_FREQUENCIES: dict[str, Frequency] = {
    "D": "day",
    "W": "day",
    "BW": "day",
    "M": "month",
    "Q": "quarter",
    "A": "year",
}


class RefusedError(SourceError):
    """FRED answered with an error of its own."""


class FredSource(RemoteSource):
    kind: Literal["fred"] = "fred"
    series: NamedIds
    start: Start | None = None
    api_key: Key | None = None
    vintages: bool = True

    @model_validator(mode="before")
    @classmethod
    def _choose_host(cls, settings: Any) -> Any:
        if not isinstance(settings, dict):
            return settings
        return {
            "base_url": f"https://{'api' if settings.get('api_key') else 'fred'}.stlouisfed.org"
        } | settings

    def read(self, client: "Client", context: Context) -> Batch | None:
        key = expand(self.api_key) if self.api_key else None
        collector = Collector(context)
        if key:
            collector.read_requests(self.series, lambda name: self._read_api(client, collector, name, key))
        else:
            collector.read_requests(self.series, lambda name: self._read_csv(client, collector, name))
        return collector.batch()

    def _read_csv(self, client: "Client", collector: Collector, name: str) -> None:
        code = self.series[name]
        params = {"id": code} | ({"cosd": str(self.start)} if self.start else {})
        reply = client.get_if_changed(
            self.address("graph/fredgraph.csv"), collector.validators(name), params=params
        )
        if reply is None:
            return
        if reply.status == 404:
            raise SourceError(f"{reply.address}: FRED has no series {code}; check the id")
        with expecting("FRED's CSV", reply.address):
            header, *rows = filter(None, csv.reader(reply.check().text.splitlines()))
            # The date column's name has changed before, so only the value column's is checked.
            if len(header) != 2 or header[1].upper().partition("_")[0] != code.upper().partition("_")[0]:
                raise reply.error(f"the reply is not FRED's CSV of dates and {code}")
            values = {date.fromisoformat(day): read_value(value) for day, value in rows}
        frequency = _infer_frequency(sorted(values), reply.address)
        collector.add(
            name, [Observation(day, frequency, value) for day, value in values.items()], reply.address
        )
        collector.set_validators(name, reply.validators)

    def _read_api(self, client: "Client", collector: Collector, name: str, key: str) -> None:
        query = {"series_id": self.series[name], "api_key": key, "file_type": "json"}
        place = f"FRED series {self.series[name]}"
        has_vintages = self.vintages and not collector.context.is_trial
        with expecting("that of FRED's API", place):
            about = self._call(client, "series", query)["seriess"][0]
            validators = {"last_updated": about["last_updated"]}
            if collector.validators(name) == validators:
                return
            frequency = API_FREQUENCIES.get(about["frequency_short"])
            if frequency is None:
                raise SourceError(f"{place} is {about['frequency']}, which Costcast cannot forecast")
            rows = self._read_rows(client, query, has_vintages)
            observations = list(_distinct_vintages(rows, frequency, is_dated=has_vintages))
        collector.add(name, observations, place, title=about.get("title"), unit=about.get("units"))
        collector.set_validators(name, validators)

    def _read_rows(self, client: "Client", query: dict[str, str], has_vintages: bool) -> list[dict[str, str]]:
        since = {"observation_start": str(self.start)} if self.start else {}

        def read(window: dict[str, str]) -> list[dict[str, str]]:
            return self._read_pages(client, "series/observations", query | since | window, "observations")

        if not has_vintages:
            return read({})
        try:
            return read({"realtime_start": FIRST_DAY, "realtime_end": LAST_DAY})
        except RefusedError as refusal:  # too many vintages for one request, or no record of them
            try:
                days = self._read_pages(client, "series/vintagedates", query, "vintage_dates")
            except UnavailableError:
                raise
            except SourceError:
                days = []
            if not days:
                raise SourceError(f"{refusal} If it has no vintages, set `vintages = false`") from None
        starts = sorted(days)[:: min(MAX_VINTAGES, math.ceil(len(days) / 2))]
        ends = [str(date.fromisoformat(day) - timedelta(1)) for day in starts[1:]]
        windows = zip(starts, [*ends, LAST_DAY], strict=True)
        return [row for start, end in windows for row in read({"realtime_start": start, "realtime_end": end})]

    def _read_pages(self, client: "Client", path: str, query: dict[str, str], field: str) -> list[Any]:
        items: list[Any] = []
        for _ in range(MAX_PAGES):
            page = self._call(client, path, query | {"offset": str(len(items))})
            if page["offset"] != len(items) or (not page[field] and len(items) < page["count"]):
                break
            items += page[field]
            if len(items) >= page["count"]:
                return items
        raise SourceError(f"FRED series {query['series_id']}: only {len(items)} of {page['count']} rows came")

    def _call(self, client: "Client", path: str, query: dict[str, str]) -> Any:
        reply = client.fetch("GET", self.address(f"fred/{path}"), params=query)
        body = reply.json()
        if "error_message" not in body:
            reply.check()
            return body
        message = f"FRED series {query['series_id']}: {body['error_message']}"
        if "api_key" in body["error_message"]:  # a wrong key and a wrong id have the same status and code
            raise StopError(f"{message} Check {self.api_key}")
        raise RefusedError(message)


def _distinct_vintages(
    rows: list[dict[str, str]], frequency: Frequency, is_dated: bool
) -> Iterator[Observation]:
    """Each value from the day it was first published. A request's window cuts spans; that is no revision."""
    rows = sorted(rows, key=lambda row: (row["date"], row["realtime_start"]))
    for day, group in groupby(rows, lambda row: row["date"]):
        spans = [(row["realtime_start"], read_value(row["value"])) for row in group]
        if spans[-1][1] is None:  # withdrawn: its earlier values would pass for the current one
            continue
        for value, same in groupby((span for span in spans if span[1] is not None), lambda span: span[1]):
            published = datetime.fromisoformat(next(same)[0]) if is_dated else None
            yield Observation(date.fromisoformat(day), frequency, value, published)


def _infer_frequency(days: list[date], place: str) -> Frequency:
    """The CSV does not state it, but has a row for every period, dated on its first day."""
    if len(days) < 2:
        raise SourceError(f"{place}: fewer than two periods came; check the id and `start`")
    if any(day.day != 1 for day in days):
        return "day"
    step = math.gcd(
        *(12 * (late.year - early.year) + late.month - early.month for early, late in pairwise(days))
    )
    frequencies: dict[int, Frequency] = {1: "month", 3: "quarter", 12: "year"}
    if step not in frequencies:
        raise SourceError(f"{place}: its periods are {step} months apart, which Costcast cannot forecast")
    return frequencies[step]
