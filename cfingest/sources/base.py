"""The settings and the one method that every kind of source has."""

from abc import abstractmethod
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from cfingest.batch import Batch, Context


class Source(BaseModel):
    """One `[[source]]` table. Modules of sources import their heavy libraries only when they fetch."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    name: str = Field(min_length=1)
    kind: str
    role: Literal["price", "indicator"] = "price"
    lag_days: int | None = Field(None, ge=0, le=1000)
    priority: int | None = Field(None, ge=-1000, le=1000)  # of two sources of one series, the higher wins
    archived: bool = False  # no more values are expected, so its series go stale without an alert

    @abstractmethod
    def fetch(self, context: Context) -> Batch | None:
        """Read the source, or raise `SourceError`. None says that nothing changed since the last read."""
