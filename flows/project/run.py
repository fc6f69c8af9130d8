"""One run: its row in `runs`, the marks that its steps leave, and what they tell the user."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from flows.project.folder import Project
from flows.project.settings import Settings
from warehouse.queries import Database
from warehouse.runs import finish_run, read_mark, record_size, write_mark

if TYPE_CHECKING:
    from flows.modelling.history import History

ATTEMPTS = 3  # runs in a row that redo model work which failed, in case the machine was to blame


@cache
def product_version() -> str:
    return version("costcast")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


@dataclass
class Run:
    project: Project
    db: Database
    id: int
    moment: datetime  # what the run takes for now
    is_replay: bool  # the moment was given with --as-of
    notes: list[str] = field(default_factory=list)  # what was done
    problems: list[str] = field(default_factory=list)  # sources, outputs and deliveries that failed
    status: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # as in status.json, at its end
    history: "History | None" = None  # read once, by the first step that needs it

    @property
    def settings(self) -> Settings:
        return self.project.settings

    def mark(self, step: str) -> Any:
        return json.loads(read_mark(self.db, step=step) or "null")

    def set_mark(self, step: str, mark: Any) -> None:
        write_mark(self.db, step=step, mark=json.dumps(mark))

    def record_state(self) -> str:
        """Changes whenever the stored values, the settings that shape figures or the product do."""
        return digest(record_size(self.db), self.settings.public(), product_version())

    def finish(self, failure: str | None = None) -> None:
        finish_run(
            self.db,
            run_id=self.id,
            status="failed" if failure else "partial" if self.problems else "ok",
            message=failure or "; ".join(self.problems) or None,
            finished_at=now(),
            fingerprint=(self.mark("forecast") or {}).get("fingerprint"),
        )
