"""The data portal of China's National Bureau of Statistics, as it has been since 2026."""

import re
from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cfingest.batch import MONTHS_IN, Batch, Context, SourceError
from cfingest.http.failures import expecting
from cfingest.secrets import excerpt
from cfingest.sources.collector import Collector, Observation, read_value
from cfingest.sources.remote import Address, Pause, RemoteSource, Start, Text

if TYPE_CHECKING:
    from cfingest.http.client import Client

ROOT_IDS = {
    "month": "fc982599aa684be7969d7b90b1bd0e84",
    "quarter": "a94b8b7365a94874968cabbe392cf679",
    "year": "884c062607104a91967b22742537f44f",
}
RANGES = {"month": "{}01MM-{}12MM", "quarter": "{}01SS-{}04SS", "year": "{}YY-{}YY"}
PERIOD_CODES = {"month": r"(\d{4})(\d\d)MM", "quarter": r"(\d{4})(\d\d)SS", "year": r"(\d{4})()YY"}
YEAR_TO_DATE = "累计值"
NO_UNIT = {"", "无"}


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    cid: Text
    indicator: Text


class NbsSeries(BaseModel):
    """One series, which the portal may have split by years over several tables."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    tables: tuple[Table, ...] = Field(min_length=1)
    frequency: Literal["month", "quarter", "year"] = "month"
    label: re.Pattern[str] | None = None  # what the portal must call it
    cumulative: bool | None = None
    area: str = Field("000000", pattern=r"^\d{6}$")
    area_name: str = "全国"
    root_id: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _wrap_single_table(cls, settings: Any) -> Any:
        if not isinstance(settings, dict) or "tables" in settings:
            return settings
        table = {key: value for key, value in settings.items() if key in Table.model_fields}
        return {key: value for key, value in settings.items() if key not in table} | {"tables": [table]}


class NbsSource(RemoteSource):
    kind: Literal["nbs"] = "nbs"
    base_url: Address = "https://data.stats.gov.cn/dg/website/publicrelease/web/external"
    values_path: Text = "stream/esData"
    series: dict[Text, NbsSeries] = Field(min_length=1)
    start: Start = date(2010, 1, 1)
    pause: Pause = 1

    def read(self, client: "Client", context: Context) -> Batch | None:
        collector = Collector(context)
        collector.read_requests(self.series, lambda name: self._read_series(client, collector, name))
        return collector.batch()

    def _read_series(self, client: "Client", collector: Collector, name: str) -> None:
        series, place = self.series[name], f"NBS series {name}"
        observations: list[Observation] = []
        label, units = "", set()
        with expecting("that of the NBS portal", place):
            for table in series.tables[-1:] if collector.context.is_trial else series.tables:
                cells = list(self._read_cells(client, series, table, collector.context.today))
                if observations and not cells:  # the first tables may end before `start`
                    raise SourceError(f"{place}: table {table.cid} has no values; check its ids")
                for period, cell in cells:
                    label = self._check_label(collector.context, name, table, cell["i_showname"].strip())
                    units.add((cell.get("du_name") or "").strip())
                    observations.append(Observation(period, series.frequency, read_value(str(cell["value"]))))
        if len(units := units - NO_UNIT) > 1:
            raise SourceError(f"{place}: its tables have different units, so they cannot be joined")
        is_cumulative = YEAR_TO_DATE in label if series.cumulative is None else series.cumulative
        unit = min(units, default=None)
        collector.add(name, observations, place, title=label, unit=unit, is_cumulative=is_cumulative)

    def _read_cells(
        self, client: "Client", series: NbsSeries, table: Table, today: date
    ) -> Iterator[tuple[date, Any]]:
        area = f"{series.area}000000"
        query = {
            "cid": table.cid,
            "indicatorIds": [table.indicator],
            "das": [{"text": series.area_name, "value": area}],
            "daCatalogId": "",
            "showType": "1",
            "rootId": series.root_id or ROOT_IDS[series.frequency],
            "dts": [RANGES[series.frequency].format(self.start.year, today.year)],
        }
        reply = client.fetch("POST", self.address(self.values_path), json=query).check()
        body = reply.json()
        if not body["success"]:
            raise reply.error(f"the portal refused table {table.cid}: {excerpt(reply.text)}")
        for item in body["data"]:
            code = re.fullmatch(PERIOD_CODES[series.frequency], item["code"])
            if code is None:
                raise reply.error(
                    f"{item['code']} in table {table.cid} is no {series.frequency}; set `frequency`"
                )
            period = date(int(code[1]), (int(code[2] or 1) - 1) * MONTHS_IN[series.frequency] + 1, 1)
            for cell in item["values"] or ():
                if (
                    cell["_id"] == table.indicator
                    and cell.get("da", area) == area
                    and cell["value"] not in ("", None)
                ):
                    yield period, cell

    def _check_label(self, context: Context, name: str, table: Table, label: str) -> str:
        """An id can come to mean another series. Without a `label`, the first name seen must stay."""
        pattern = self.series[name].label
        first = context.memory.setdefault("labels", {}).setdefault(table.indicator, label)
        if not (pattern.search(label) if pattern else label == first):
            raise SourceError(
                f"NBS series {name}: the portal calls indicator {table.indicator} {label!r}, "
                f"not {pattern.pattern if pattern else first!r}; correct its ids or `label`"
            )
        return label
