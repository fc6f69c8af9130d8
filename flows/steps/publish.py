"""The publish step: the snapshot, and the report and workbook that are drawn from it."""

import gc
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name

from flows.alerts.outbox import reconcile
from flows.modelling.republishing import monthly_digest
from flows.project.checkpoint import digest
from flows.project.errors import one_line
from flows.project.run import Run
from warehouse.alerts import open_alerts, stale_series
from warehouse.files import replacing
from warehouse.jobs import tracked_jobs
from warehouse.snapshot import open_snapshot, write_snapshot

OUTPUTS = {
    "report.html": "cfreport.report:write_report",
    "forecasts.xlsx": "cfreport.workbook:write_workbook",
}


def publish(run: Run) -> None:
    with run.db.transaction():
        reconcile(run, ["run"], [])
    publish_snapshot(run)
    alerts = [alert["alert_id"] for alert in open_alerts(run.db)]
    stale = stale_series(run.db, moment=run.moment)
    week = run.moment.date().isocalendar()[:2]
    content = digest(monthly_digest(run), alerts, stale, tracked_jobs(run.db), week)
    problems = len(run.problems)
    for name, writer in OUTPUTS.items():
        path = run.project.published / name
        if path.exists() and not run.checkpoint(name).is_due(content):
            continue
        gc.disable()  # half of a large report's time went on looking for cycles, and it makes next to none
        try:
            with closing(open_snapshot(run.project.snapshot)) as snapshot, replacing(path) as draft:
                resolve_name(writer)(snapshot, draft)
            run.save_checkpoint(name, content)
        except Exception as error:  # such as a workbook that Excel holds open
            run.problems.append(f"{name} could not be replaced: {one_line(error)}")
        finally:
            gc.enable()
    if len(run.problems) > problems:
        publish_snapshot(run)


def publish_snapshot(run: Run) -> None:
    """The snapshot shows this run as finished, since it is for anyone who reads that file."""
    run.finish()
    for name, inputs in update_snapshot(run, run.project.snapshot).items():
        run.save_checkpoint(name, _stamp(run, inputs))


def update_snapshot(run: Run, path: Path) -> dict[str, str]:
    """Writes a snapshot from the published one and what has changed since. Returns its parts' digests."""
    parts = {"snapshot": monthly_digest(run), "snapshot's quotes": run.data_digest()}
    is_due = [run.checkpoint(name).is_due(_stamp(run, inputs)) for name, inputs in parts.items()]
    base = None if is_due[0] else run.project.snapshot
    write_snapshot(run.db, path, run_id=run.id, moment=run.moment, base=base, has_new_quotes=is_due[1])
    return parts


def _stamp(run: Run, inputs: str) -> str:
    """Also differs if the snapshot is gone, or if anyone else has written to it."""
    path = run.project.snapshot
    return digest(inputs, path.exists() and (path.stat().st_mtime_ns, path.stat().st_size))
