"""Starting a run under the writer's lock, and recording how it ended."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date, datetime, time

from flows.alerts.delivery import call_heartbeat, check_destinations, deliver, send_directly
from flows.alerts.outbox import Condition, reconcile
from flows.project.errors import UsageError, one_line
from flows.project.folder import Project
from flows.project.run import Run, now, product_version
from flows.project.status import write_status
from warehouse.errors import DamagedError, NewerFormatError
from warehouse.runs import add_run, last_moment

UNATTENDED = ("run", "retrain")  # no one reads these commands' errors, so they raise an alert


@contextmanager
def start_run(project: Project, command: str, as_of: date | None = None, wait: float = 0) -> Iterator[Run]:
    """Holds the writer's lock. Whatever happens inside ends up in `runs` and in the status file."""
    is_unattended = command in UNATTENDED
    with ExitStack() as stack:
        try:
            db = stack.enter_context(project.warehouse(wait))
        except (DamagedError, NewerFormatError) as error:
            if is_unattended:  # the outbox is in the warehouse
                send_directly(project, _failure_message(error))
            raise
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
            if is_unattended:
                check_destinations(run)
            yield run
            run.finish()
            write_status(run)
        except Exception as error:
            _report_failure(run, error, is_unattended)
            raise
    if is_unattended and not run.problems:
        call_heartbeat(run)


def _moment(as_of: date | None, last: datetime | None) -> datetime:
    if as_of and as_of > max(now().date(), date.today()):
        raise UsageError(f"--as-of {as_of} is in the future.")
    if as_of and last and as_of < last.date():
        raise UsageError(
            f"--as-of {as_of} is before this project's last run, on {last.date()}. "
            f"To see what was known then, query history_as_of('{as_of}')."
        )
    return max(datetime.combine(as_of, time()) if as_of else now(), last or datetime.min)


def _failure_message(error: BaseException) -> str:
    return f"A run failed: {one_line(error).rstrip('.?')}. The last forecasts stand. See `costcast status`."


def _report_failure(run: Run, error: BaseException, is_unattended: bool) -> None:
    """On a full disk each of these can fail too, and the first error is the one to raise."""
    try:
        run.finish(one_line(error))
        if is_unattended:
            with run.db.transaction():
                failure = Condition("run", "run", "critical", _failure_message(error), is_about_series=False)
                reconcile(run, ["run"], [failure])
            deliver(run)
    except Exception:
        if is_unattended:
            send_directly(run.project, _failure_message(error))
    with suppress(Exception):
        write_status(run)
