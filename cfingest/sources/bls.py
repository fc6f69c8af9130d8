"""The Public Data API of the US Bureau of Labor Statistics, whose failures arrive as HTTP 200."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import filterfalse
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from cfingest.batch import Batch, Context, Frequency, SourceError
from cfingest.http.failures import StopError, UnavailableError, expecting
from cfingest.secrets import excerpt, expand
from cfingest.sources.collector import Collector, Observation, read_value
from cfingest.sources.remote import Address, Key, NamedIds, RemoteSource, Start

if TYPE_CHECKING:
    from cfingest.http.client import Client


class Limits(NamedTuple):
    requests: int  # a day
    series: int  # a request
    years: int  # a request


KEYLESS, KEYED = Limits(25, 25, 10), Limits(500, 50, 20)
WHOLE_HISTORY_EVERY = timedelta(30)  # in between, one request's years are enough
# M13 and Q05 are annual averages, and S01 to S03 half-years.
PERIODS: dict[str, tuple[Frequency, int]] = {
    **{f"M{month:02}": ("month", month) for month in range(1, 13)},
    **{f"Q{quarter:02}": ("quarter", 3 * quarter - 2) for quarter in range(1, 5)},
    "A01": ("year", 1),
}
# BLS has no error codes, only these sentences. Any other one means that values may be missing.
HARMLESS_NOTE = re.compile(r"No Data Available for Series|Unable to get Catalog Data", re.IGNORECASE)
UNKNOWN_ID_NOTE = re.compile(r"Invalid Series|Series does not exist", re.IGNORECASE)


class BlsSource(RemoteSource):
    kind: Literal["bls"] = "bls"
    base_url: Address = "https://api.bls.gov"
    series: NamedIds
    start: Start = date(1990, 1, 1)
    api_key: Key | None = None

    @property
    def limits(self) -> Limits:
        return KEYED if self.api_key else KEYLESS

    def read(self, client: "Client", context: Context) -> Batch | None:
        if self.start > context.today:
            raise SourceError(f"`start` is {self.start}, which is still to come")
        collector = Collector(context)
        collector.read_requests(self._plan(context), lambda part: self._read_group(client, collector, *part))
        return collector.batch()

    def _plan(self, context: Context) -> Iterator[tuple[list[str], bool]]:
        """Groups of series, and whether their whole history is due. Those that waited longest come first."""
        read_whole = context.memory.setdefault("read_whole", {})
        names = sorted(self.series, key=lambda name: read_whole.get(name, ""))
        expired = str(context.today - WHOLE_HISTORY_EVERY)
        for first in range(0, len(names), self.limits.series):
            group = names[first : first + self.limits.series]
            yield group, read_whole.get(group[0], "") <= expired

    def _read_group(self, client: "Client", collector: Collector, names: list[str], is_whole: bool) -> None:
        context = collector.context
        ends = range(context.today.year, self.start.year - 1, -self.limits.years)
        codes = sorted({self.series[name].upper() for name in names})
        rows: dict[str, list[Any]] = {code: [] for code in codes}
        titles: dict[str, str | None] = {}
        faults: dict[str, SourceError] = {}
        with expecting("that of BLS's API", "BLS"):
            for end in ends if is_whole and not context.is_trial else ends[:1]:
                body = self._call(
                    client, context, codes, max(self.start.year, end - self.limits.years + 1), end
                )
                faults |= _faults(body, codes)
                for found in body["Results"]["series"]:
                    rows[found["seriesID"]] += found["data"]
                    titles[found["seriesID"]] = found.get("catalog", {}).get("series_title") or titles.get(
                        found["seriesID"]
                    )

        def add(name: str) -> None:
            code = self.series[name].upper()
            if code in faults:  # not raised, since the others came whole in the same reply
                collector.failures.append(faults[code])
                return
            if rows[code] or is_whole:
                with expecting("that of BLS's API", f"BLS series {code}"):
                    collector.add(
                        name, _observations(rows[code], code), f"BLS series {code}", title=titles[code]
                    )
            if is_whole:
                context.memory["read_whole"][name] = str(context.today)

        collector.read_each(names, add)

    def _call(self, client: "Client", context: Context, codes: list[str], start: int, end: int) -> Any:
        spent = context.memory.get("requests", {}).get(str(context.today), 0)
        if spent >= self.limits.requests:
            raise self._quota_error()
        context.memory["requests"] = {str(context.today): spent + 1}
        query: dict[str, Any] = {"seriesid": codes, "startyear": str(start), "endyear": str(end)}
        if self.api_key:
            query |= {"registrationkey": expand(self.api_key), "catalog": True}
        path = f"publicAPI/{'v2' if self.api_key else 'v1'}/timeseries/data/"
        reply = client.fetch("POST", self.address(path), json=query).check()
        body = reply.json()
        message = " ".join(body.get("message", []))
        if "daily threshold" in message:
            raise self._quota_error()
        if body["status"] != "REQUEST_SUCCEEDED":
            raise StopError(f"BLS refused the request: {message or body['status']}")
        return body

    def _quota_error(self) -> StopError:
        remedy = "" if self.api_key else f", or set `api_key` for {KEYED.requests} a day"
        return StopError(f"BLS's daily quota of {self.limits.requests} requests is spent; wait a day{remedy}")


def _faults(body: Any, codes: list[str]) -> dict[str, SourceError]:
    """What is wrong with each series of a reply. A note that names no series counts against them all."""
    answered = {found["seriesID"] for found in body["Results"]["series"]}
    faults = {
        code: SourceError(f"BLS did not answer for the series {code}; check its id")
        for code in set(codes) - answered
    }
    for note in filterfalse(HARMLESS_NOTE.match, body.get("message", [])):
        for code in set(codes) & set(re.findall(r"\w+", note)) or codes:
            faults[code] = (
                SourceError(f"BLS has no series {code}; check the id, or whether it was discontinued")
                if UNKNOWN_ID_NOTE.match(note)
                else UnavailableError(f"BLS series {code} is left for the next run: {excerpt(note)}")
            )
    return faults


def _observations(rows: list[Any], code: str) -> list[Observation]:
    observations = []
    for row in rows:
        if row["period"] in PERIODS:
            frequency, month = PERIODS[row["period"]]
            is_preliminary = any(note and note.get("code") == "P" for note in row.get("footnotes", ()))
            period = date(int(row["year"]), month, 1)
            observations.append(
                Observation(period, frequency, read_value(row["value"]), None, is_preliminary)
            )
    if rows and not observations:
        raise SourceError(f"BLS series {code} has no monthly data, only annual or half-year averages")
    return observations
