"""Starting a run under the writer's lock, and recording how it ended."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time

from flows.alerts.delivery import notify
from flows.alerts.outbox import Finding, reconcile
from flows.project.errors import UsageError, one_line
from flows.project.folder import Project
from flows.project.run import Run, now, product_version
from flows.project.status import write_status
from warehouse.runs import add_run, last_moment


@contextmanager
def start_run(project: Project, command: str, as_of: date | None = None, wait: float = 0) -> Iterator[Run]:
    """Holds the writer's lock. Whatever happens inside ends up in `runs` and in the status file."""
    with project.warehouse(wait) as db:
        moment = _moment(as_of, last_moment(db))
        run_id = add_run(
            db,
            command=command,
            started_at=now(),
            acted_at=moment,
            settings=json.dumps(project.settings.public(), ensure_ascii=False),
            version=product_version(),
        )
        run = Run(project, db, run_id, moment, as_of is not None)
        try:
            write_status(run)
            yield run
            run.finish()
            run.status = write_status(run)
        except Exception as error:
            _report_failure(run, error, is_unattended=command in ("run", "retrain"))
            raise


def _moment(as_of: date | None, last: datetime | None) -> datetime:
    if as_of and as_of > max(now().date(), date.today()):
        raise UsageError(f"--as-of {as_of} is in the future.")
    if as_of and last and as_of < last.date():
        raise UsageError(
            f"--as-of {as_of} is before this project's last run, on {last.date()}. "
            f"To see what was known then, query history_as_of('{as_of}')."
        )
    return max(datetime.combine(as_of, time()) if as_of else now(), last or datetime.min)


def _report_failure(run: Run, error: BaseException, *, is_unattended: bool) -> None:
    """On a full disk each of these can fail too, and the first error is the one to raise."""
    reason = one_line(error)
    with suppress(Exception):
        run.finish(reason)
        if is_unattended:
            message = f"A run failed: {reason.rstrip('.?')}. The last forecasts stand. See `costcast status`."
            with run.db.transaction():
                reconcile(run, ["run"], [Finding("run", "run", "critical", message, is_about_series=False)])
            notify(run)
    with suppress(Exception):
        write_status(run)
