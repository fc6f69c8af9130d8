"""The shape of costcast.toml."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from cfingest.names import is_pattern
from cfingest.sources.base import Source
from cfreport.wording import unknown
from flows.project.contracts import ClauseSettings, JobSettings
from flows.project.cron import check_cron, next_time
from flows.publishing.target import Target

Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "critical")


def _member(name: str) -> str:
    from cfmodels.registry import BUILT_IN, available

    if name not in BUILT_IN and name not in available():
        raise ValueError(unknown("model", name, available()))
    return name


Members = Annotated[tuple[Annotated[str, AfterValidator(_member)], ...], Field(min_length=1)]
Cron = Annotated[str, AfterValidator(check_cron)]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class SeriesSettings(Table):
    title: str | None = None
    unit: str | None = None
    role: Literal["price", "indicator"] | None = None
    inputs: tuple[str, ...] = ()
    indicators: tuple[str, ...] = ()
    drivers: tuple[str, ...] = ()
    models: Members | None = None
    cumulative: bool | Literal["flow", "stock"] | None = None
    aliases: tuple[str, ...] = ()
    successor: str | None = None
    alert_above: float | None = None
    alert_below: float | None = None

    @property
    def others(self) -> tuple[str, ...]:
        """The other series that this one needs."""
        return (*self.inputs, *self.indicators, *self.drivers, *filter(None, [self.successor]))


class Schedule(Table):
    refresh: Cron = "0 7 * * *"
    retrain: Cron = "0 3 2 * *"
    timezone: ZoneInfo = ZoneInfo("UTC")

    def next_run(self, flow: str, after: datetime) -> datetime:
        return next_time(getattr(self, flow), after.astimezone(self.timezone))


class Destination(Table):
    url: str = Field(repr=False)
    severity: Severity = "info"
    series: tuple[str, ...] | None = None  # names, or patterns such as "steel*"


class Alerts(Table):
    urls: tuple[str, ...] = Field((), repr=False)
    destination: tuple[Destination, ...] = ()
    heartbeat_url: str | None = Field(None, repr=False)
    outlook_pct: float = Field(10, gt=0)
    revision_pct: float = Field(5, gt=0)

    @property
    def destinations(self) -> list[Destination]:
        return [*(Destination(url=url) for url in self.urls), *self.destination]


class Gaps(Table):
    method: Literal["linear", "akima"] = "akima"
    longest: int = Field(6, ge=0, le=24)


class Compute(Table):
    workers: int | None = Field(None, ge=1)
    dask: str | None = Field(None, repr=False)
    model_timeout_seconds: float = Field(600, gt=0)
    lock_wait_seconds: float = Field(60, ge=0)


class Settings(Table):
    name: str | None = Field(None, min_length=1, max_length=100)
    horizon: int = Field(36, ge=1, le=60)
    models: Members | None = None
    retention_days: int = Field(90, ge=1)
    source: tuple[Source, ...] = Field(min_length=1, repr=False)
    series: dict[str, SeriesSettings] = {}
    clause: dict[str, ClauseSettings] = {}
    job: tuple[JobSettings, ...] = ()
    publish: tuple[Target, ...] = ()
    schedule: Schedule = Schedule()
    alerts: Alerts = Alerts()
    gaps: Gaps = Gaps()
    compute: Compute = Compute()

    @model_validator(mode="after")
    def _check_names(self) -> "Settings":
        if twice := _repeated([source.name for source in self.source]):
            raise ValueError(f"two sources are named '{twice}'")
        if twice := _repeated([job.name for job in self.job]):
            raise ValueError(f"two jobs are named '{twice}'")
        if _repeated([f"{target.label} {target.url}" for target in self.publish]):
            raise ValueError("two [[publish]] tables write to the same place")
        if twice := _repeated([*self.series, *(a for own in self.series.values() for a in own.aliases)]):
            raise ValueError(f"'{twice}' is an alias, so it cannot be a series or another's alias as well")
        for name, own in self.series.items():
            if name in own.others:
                raise ValueError(f"series '{name}' cannot be its own input, indicator, driver or successor")
            if own.indicators and not own.inputs:
                raise ValueError(f"series '{name}' has indicators but no inputs, and the PINN needs inputs")
        return self

    def of(self, series: str) -> SeriesSettings:
        return self.series.get(series, _UNSET)

    @property
    def named_models(self) -> set[str]:
        return {
            model
            for models in (self.models, *(own.models for own in self.series.values()))
            for model in models or ()
        }

    @property
    def aliases(self) -> dict[str, str]:
        return {alias: name for name, own in self.series.items() for alias in own.aliases}

    def unknown_series(self, known: Collection[str]) -> str | None:
        """A complaint about the first series that the settings name and no source has."""
        for name, own in self.series.items():
            for named in (name, *own.others):
                if named not in known:
                    return f"[series.{name}]: {unknown('series', named, known)}"
        for wanted in (name for own in self.alerts.destination for name in own.series or ()):
            if not is_pattern(wanted) and wanted not in known:
                return f"[[alerts.destination]]: {unknown('series', wanted, known)}"
        return None

    def public(self) -> dict[str, Any]:
        """What shapes the published figures. Addresses are left out, since they may hold secrets."""
        shown = {"name", "kind", "role", "lag_days", "priority"}
        return {
            **self.model_dump(mode="json", include={"horizon", "models", "gaps"}),
            "source": [source.model_dump(include=shown, exclude_none=True) for source in self.source],
            "series": {name: own.model_dump(exclude_defaults=True) for name, own in self.series.items()},
        }


def _repeated(names: list[str]) -> str | None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


_UNSET = SeriesSettings()
