"""One run: its row in `runs`, its steps' checkpoints, and what they tell the user."""

from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from flows.project.checkpoint import Checkpoint, digest
from flows.project.folder import Project
from warehouse.alerts import Alert
from warehouse.queries import Database
from warehouse.runs import finish_run, read_checkpoint, record_size, write_checkpoint

if TYPE_CHECKING:
    from flows.modelling.history import History


@cache
def product_version() -> str:
    return version("costcast")


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


class Run:
    """Not a dataclass, which Prefect would search through, and may copy, each time a task is given it."""

    def __init__(
        self, project: Project, db: Database, run_id: int, moment: datetime, is_replay: bool
    ) -> None:
        self.project, self.settings, self.db, self.id = project, project.settings, db, run_id
        self.moment = moment  # what the run takes for now
        self.is_replay = is_replay  # the moment was given with --as-of
        self.notes: list[str] = []  # what was done
        self.problems: list[str] = []  # sources, outputs and deliveries that failed
        self.alerts: list[Alert] = []  # those that are open, once the run has ended
        self.history: History | None = None  # read once, by the first step that needs it

    def data_digest(self) -> str:
        """Changes whenever the stored values, the settings that shape figures or the product do."""
        return digest(record_size(self.db), self.settings.public(), product_version())

    def checkpoint(self, step: str) -> Checkpoint:
        return Checkpoint(*read_checkpoint(self.db, step=step) or ())

    def save_checkpoint(self, step: str, inputs: str, *, has_failed: bool = False) -> None:
        failures = self.checkpoint(step).failures + 1 if has_failed else 0
        write_checkpoint(self.db, step=step, inputs=inputs, run_id=self.id, failures=failures)

    def finish(self, failure: str | None = None) -> None:
        finish_run(
            self.db,
            run_id=self.id,
            status="failed" if failure else "partial" if self.problems else "ok",
            message=failure or "; ".join(self.problems) or None,
            finished_at=now(),
        )
