"""The shape of `[clause.NAME]` and `[[job]]` in costcast.toml, and a job's files."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from cfingest.batch import SourceError
from cfingest.bills import MAX_BYTES
from cfingest.parsing.periods import parse_period
from cfingest.secrets import expand_path
from flows.project.errors import UsageError

Form = Literal["fidic", "nec_x1", "gb50500_index", "gb50500_band"]
FORM_DEFAULTS: dict[str, dict[str, Any]] = {
    "fidic": {"lag_days": 49},
    "gb50500_index": {"lag_days": 42},
    "gb50500_band": {"band": 0.05},
}
ROUNDING = 1e-3  # three weights of 0.333 are whole


def _share(given: Any) -> Any:
    if isinstance(given, str) and (match := re.fullmatch(r"\s*±?(\d+(?:\.\d+)?)\s*[%％]\s*", given)):
        return float(match[1]) / 100
    if isinstance(given, int | float) and given > 1:
        raise ValueError(f'{given} is more than the whole; for a percentage, write "{given}%"')
    return given


def _month(given: Any) -> str:
    if not parse_period(str(given).strip()):
        raise ValueError(f"'{given}' is not a month such as \"2026-01\"")
    return str(given)


Share = Annotated[float, BeforeValidator(_share), Field(ge=0, allow_inf_nan=False)]
MonthText = Annotated[str, BeforeValidator(_month)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class ClauseSettings(_Table):
    form: Form | None = None
    fixed: Annotated[Share, Field(le=1)] | None = None
    weights: dict[str, Share] = {}
    band: Share | None = None
    trigger: Share | None = None
    cap: Share | None = None
    lag_days: int = Field(0, ge=0, le=3660)
    values: Literal["latest", "first", "final"] = "latest"
    base_date: date | None = None
    completion: MonthText | None = None
    option: Literal["A", "B", "C", "D"] | None = None  # NEC's main option

    @model_validator(mode="before")
    @classmethod
    def _follow_form(cls, given: Any) -> Any:
        return FORM_DEFAULTS.get(str(given.get("form")), {}) | given if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _check(self) -> "ClauseSettings":
        total = sum(self.weights.values()) + (self.fixed or 0)
        if total > 1 + ROUNDING or (self.weights and self.fixed is not None and total < 1 - ROUNDING):
            raise ValueError(f"the weights and the fixed share add up to {total:g}, and must add up to 1")
        if self.form == "gb50500_band" and (self.trigger or len(self.weights) > 1):
            raise ValueError(
                "gb50500_band compares one series with a band, so it takes no trigger and one weight"
            )
        if self.band and self.trigger:
            raise ValueError("a clause has a band or a trigger, and not both")
        if self.option and self.form != "nec_x1":
            raise ValueError('option is NEC\'s main option, so it needs form = "nec_x1"')
        return self


class JobSettings(_Table):
    name: str = Field(min_length=1)
    bill: str
    base: MonthText
    budget: float | None = Field(None, gt=0, allow_inf_nan=False)
    orders: str | None = None
    # As the options of `costcast basket`.
    curve: Literal["even", "s-curve", "midpoint"] | None = None
    currency: str | None = None
    tax: Literal["included", "excluded"] | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    columns: dict[str, str] = {}
    order_columns: dict[str, str] = {}

    def bill_path(self, root: Path) -> Path:
        return _path(root, self.bill)

    def orders_path(self, root: Path) -> Path | None:
        return _path(root, self.orders) if self.orders else None


class JobVersion(NamedTuple):
    """What one pricing is made from."""

    job: JobSettings
    bill: bytes
    bill_sha256: str
    orders: bytes | None
    orders_sha256: str | None


def read_file(path: Path) -> bytes:
    """A bill or its orders; of one that is too large, no more than shows it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None


def _path(root: Path, given: str) -> Path:
    try:
        return root / expand_path(given)
    except SourceError as error:
        raise UsageError(str(error)) from None
