"""SDMX-CSV from Eurostat, the OECD, the ECB, the IMF or any other SDMX 2.1 service."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from pydantic import model_validator

from cfingest.batch import Batch, Context, SourceError
from cfingest.http.failures import expecting
from cfingest.parsing.periods import parse_period
from cfingest.secrets import excerpt
from cfingest.sources.collector import Collector, Observation, read_value
from cfingest.sources.remote import NamedIds, RemoteSource, Start, Text

if TYPE_CHECKING:
    from cfingest.http.client import Client
    from cfingest.http.replies import Reply


class Provider(NamedTuple):
    base_url: str
    path: str = "data"
    format: str | None = None  # without one, CSV is asked for by the Accept header


PROVIDERS = {
    "eurostat": Provider("https://ec.europa.eu/eurostat/api/dissemination", "sdmx/2.1/data", "SDMX-CSV"),
    "oecd": Provider("https://sdmx.oecd.org/public/rest", format="csvfile"),
    "ecb": Provider("https://data-api.ecb.europa.eu/service", format="csvdata"),
    "imf": Provider("https://api.imf.org/external/sdmx/2.1"),
}
# The dimensions are the columns between these and TIME_PERIOD.
PREAMBLE = {"DATAFLOW", "LAST UPDATE", "KEY", "STRUCTURE", "STRUCTURE_ID", "STRUCTURE_NAME", "ACTION"}
DIMENSION = re.compile(r"\{(\w+)\}")
EUROSTAT_TICKET = re.compile(r"<(?:\w+:)?queued>\s*<(?:\w+:)?id>([\w-]+)<")
ERROR_TEXT = re.compile(
    r'<faultstring>([^<]+)|"label"\s*:\s*"((?:[^"\\]|\\.)+)|<\w+:Text[^>]*>([^<]+)|\A([^<{\n]+)\s*\Z'
)
POLL_SECONDS = 5.0

Row = dict[str, str]


class SdmxSource(RemoteSource):
    kind: Literal["sdmx"] = "sdmx"
    provider: Literal["eurostat", "oecd", "ecb", "imf"] | None = None
    flow: Text
    series: NamedIds  # names and keys; a name may hold dimensions, as in "cement_{geo}"
    start: Start | None = None

    @model_validator(mode="before")
    @classmethod
    def _choose_host(cls, settings: Any) -> Any:
        if isinstance(settings, dict) and str(settings.get("provider")) in PROVIDERS:
            return {"base_url": PROVIDERS[settings["provider"]].base_url} | settings
        return settings

    @model_validator(mode="after")
    def _check_host_is_known(self) -> Self:
        if self.base_url is None:
            raise ValueError(f"set `provider` to one of {', '.join(PROVIDERS)}, or give `base_url`")
        return self

    def read(self, client: "Client", context: Context) -> Batch | None:
        collector = Collector(context)
        collector.read_requests(self.series, lambda name: self._read_key(client, collector, name))
        return collector.batch()

    def _read_key(self, client: "Client", collector: Collector, template: str) -> None:
        key = self.series[template]
        reply = self._download(client, key, collector.validators(template))
        if reply is None:
            return
        place = f"{self.flow}/{key}"
        with expecting("SDMX-CSV", place):
            groups = _read_rows(reply)
        names = {codes: self._name(template, dict(codes)) for codes in groups}
        if len(set(names.values())) < len(names):
            varying = next(column[0][0] for column in zip(*groups, strict=True) if len(set(column)) > 1)
            raise SourceError(
                f'{place} matches several series; narrow it, or name them "{template}_{{{varying}}}"'
            )

        def add(codes: tuple[tuple[str, str], ...]) -> None:
            rows = groups[codes]
            with expecting("SDMX-CSV", place):
                collector.add(
                    names[codes],
                    _observations(rows),
                    place,
                    title=rows[-1].get("TITLE"),
                    unit=_unit(rows[-1]),
                )

        failed = len(collector.failures)
        collector.read_each(groups, add)
        if absent := _absent_codes(key, {code for codes in groups for _, code in codes}):
            collector.failures.append(
                SourceError(f"{place}: nothing came for {', '.join(absent)}; take it out of the key")
            )
        if len(collector.failures) == failed:
            collector.set_validators(template, reply.validators)

    def _download(self, client: "Client", key: str, validators: Mapping[str, str]) -> "Reply | None":
        provider = PROVIDERS.get(self.provider or "", Provider(""))
        params = {"format": provider.format} if provider.format else {}
        params |= {"startPeriod": _start_period(self.start)} if self.start else {}
        headers = {} if provider.format else {"Accept": "application/vnd.sdmx.data+csv"}
        url = self.address(f"{provider.path}/{self.flow}/{key}")
        reply = client.get_if_changed(url, validators, params=params, headers=headers)
        if reply is None or not (reply.is_markup and (ticket := EUROSTAT_TICKET.search(reply.text))):
            return reply
        while True:  # until the source's `timeout`
            status = client.request("GET", self.address(f"1.0/async/status/{ticket[1]}")).check().text
            if re.search(r"\bAVAILABLE\b", status):
                return client.fetch("GET", self.address(f"1.0/async/data/{ticket[1]}"))
            if not re.search("SUBMITTED|PROCESSING", status):
                raise reply.error("Eurostat queued the request and then dropped it; narrow the key")
            client.wait(POLL_SECONDS)

    def _name(self, template: str, codes: Row) -> str:
        key = self.series[template]
        if template == key and ("+" in key or "" in key.split(".")):
            return ".".join(codes.values())
        for dimension in DIMENSION.findall(template):
            if dimension.upper() not in codes:
                raise SourceError(f"{self.flow} has no dimension {dimension}; it has {', '.join(codes)}")
        return DIMENSION.sub(lambda dimension: codes[dimension[1].upper()], template)


def _start_period(start: date) -> str:
    """A year alone suits every frequency."""
    return str(start.year) if start.month == 1 else f"{start:%Y-%m}"


def _read_rows(reply: "Reply") -> dict[tuple[tuple[str, str], ...], list[Row]]:
    """The rows of each series, by its dimensions and their codes."""
    text = reply.text
    first_line = text.partition("\n")[0]
    if reply.status != 200 or reply.is_markup or "OBS_VALUE" not in first_line:
        reply.check_not_challenge()
        said = ERROR_TEXT.search(text[:5000])
        cause = excerpt(said[said.lastindex or 0]) if said else "no SDMX-CSV came"
        raise SourceError(f"{reply.address}: {cause} (HTTP {reply.status}); check `flow` and the key")
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;", key=first_line.count))
    # A label follows a colon, and brackets mark lists, as in the IMF's `STRUCTURE[;]`.
    header = [re.split(r"[:\[]", heading)[0].upper() for heading in next(lines)]
    dimensions = [column for column in header[: header.index("TIME_PERIOD")] if column not in PREAMBLE]
    groups = defaultdict(list)
    for line in filter(None, lines):
        row = dict(zip(header, line, strict=True))
        if row["TIME_PERIOD"]:  # a row without one describes the dataset or a group of series
            groups[tuple((column, row[column]) for column in dimensions)].append(row)
    if not groups:
        raise reply.error("no series matches; check the key and `start`")
    return groups


def _observations(rows: list[Row]) -> Iterator[Observation]:
    for row in rows:
        flags = set((row.get("OBS_FLAG") or row.get("OBS_STATUS") or "").lower())
        value = read_value(row["OBS_VALUE"].replace(",", "."))  # a decimal comma comes with the ; separator
        if value is None or "f" in flags or row.get("ACTION") == "D":  # a forecast, or a deletion
            continue
        period = parse_period(row["TIME_PERIOD"])
        if period is None:
            raise ValueError(f"{row['TIME_PERIOD']!r} is no day, week, month, quarter or year")
        yield Observation(*period, value, None, bool(flags & {"p", "e"}))


def _unit(row: Row) -> str | None:
    unit, power = row.get("UNIT") or row.get("UNIT_MEASURE"), row.get("UNIT_MULT")
    return f"10^{power} {unit}" if unit and power not in (None, "", "0") else unit


def _absent_codes(key: str, found: set[str]) -> list[str]:
    """Services drop an unknown alternative of `DE+XX` in silence."""
    choices = (set(part.split("+")) for part in key.split("."))
    return sorted(code for codes in choices if codes & found for code in codes - found)
