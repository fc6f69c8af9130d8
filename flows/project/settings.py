"""The shape of costcast.toml."""

from collections.abc import Collection
from datetime import datetime
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from cfingest.names import is_pattern, matches, matching
from cfingest.sources.base import Source
from cfreport.wording import unknown
from flows.project.contracts import ROUNDING, ClauseSettings, JobSettings
from flows.project.cron import check_cron, next_time
from flows.publishing.target import Target

Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = ("info", "warning", "critical")
MAX_HORIZON = 60  # months


def _member(name: str) -> str:
    from cfmodels.registry import BUILT_IN, available

    if name not in BUILT_IN and name not in available():
        raise ValueError(unknown("model", name, available()))
    return name


def _shares(blend: dict[str, float]) -> dict[str, float]:
    if (total := sum(blend.values())) > 1 + ROUNDING:
        raise ValueError(f"the shares add up to {total:g}, and can be 1 at most; the rest stays fixed")
    return {name: share / max(total, 1) for name, share in blend.items()}


def describe_cycle(error: CycleError) -> str:
    return f"`follows` runs in a circle: {' follows '.join(reversed(error.args[1]))}"


Blend = Annotated[
    dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]],
    BeforeValidator(lambda given: {given: 1.0} if isinstance(given, str) else given),
    AfterValidator(_shares),
]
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
    follows: Blend = {}
    models: Members | None = None
    cumulative: bool | Literal["flow", "stock"] | None = None
    aliases: tuple[str, ...] = ()
    successor: str | None = None
    alert_above: float | None = None
    alert_below: float | None = None

    @property
    def others(self) -> tuple[str, ...]:
        """The other series that this one needs."""
        return (*self.inputs, *self.indicators, *self.drivers, *self.follows, *filter(None, [self.successor]))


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
    horizon: int = Field(36, ge=1, le=MAX_HORIZON)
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
            if name in own.others and not is_pattern(name):
                raise ValueError(
                    f"series '{name}' cannot be its own input, indicator, driver, index or successor"
                )
            if own.indicators and not own.inputs:
                raise ValueError(f"series '{name}' has indicators but no inputs, and the PINN needs inputs")
        try:
            TopologicalSorter(
                {n: own.follows for n, own in self.series.items() if not is_pattern(n)}
            ).prepare()
        except CycleError as error:
            raise ValueError(describe_cycle(error)) from None
        return self

    def of(self, series: str, known: Collection[str] = ()) -> SeriesSettings:
        """Its own table over those whose wildcards match it, and of those a later over an earlier.

        A table whose name is a `known` series' is no wildcard, even if that name has a star in it.
        """
        own = self.series.get(series, _UNSET)
        tables = [self.series[p] for p in self._patterns if p not in known and matches(series, p)]
        if not tables:
            return own
        shared = {key: getattr(table, key) for table in tables for key in table.model_fields_set - _OWN_KEYS}
        if any(matches(series, index) for index in shared.get("follows", ())):  # the index itself
            del shared["follows"]
        return own.model_copy(update={k: v for k, v in shared.items() if k not in own.model_fields_set})

    @cached_property
    def _patterns(self) -> list[str]:
        return list(filter(is_pattern, self.series))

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
                if named not in known and (named == own.successor or not matching(named, known)):
                    return f"[series.{name}]: {unknown('series', named, known)}"
            if name not in known and (keys := sorted(own.model_fields_set & _OWN_KEYS)):
                return f"[series.{name}]: `{keys[0]}` is for one series, so it takes no wildcard"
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
_OWN_KEYS = {"title", "aliases", "successor"}
