"""The publish step: the snapshot, and the report and workbook that are drawn from it."""

import gc
from contextlib import closing
from pkgutil import resolve_name

from flows.alerts.outbox import reconcile
from flows.project.checkpoint import digest
from flows.project.errors import one_line
from flows.project.run import Run, product_version
from warehouse.alerts import open_alerts, stale_series
from warehouse.derived import read_catalog
from warehouse.files import replacing
from warehouse.forecasts import standing_forecasts, weights_files
from warehouse.jobs import tracked_jobs
from warehouse.republishing import monthly_record_size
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
    content = digest(_shown(run), alerts, stale, tracked_jobs(run.db), run.moment.date().isocalendar()[:2])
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
    path = run.project.snapshot
    is_current = path.exists() and not run.checkpoint("snapshot").is_due(_stamp(run))
    run.finish()
    write_snapshot(run.db, path, run_id=run.id, moment=run.moment, reuse_figures=is_current)
    run.save_checkpoint("snapshot", _stamp(run))


def _figures(run: Run) -> str:
    return digest(run.data_digest(), run.checkpoint("forecast"), read_catalog(run.db))


def _shown(run: Run) -> str:
    """What the report and the workbook draw on. A day's quotes that moved no forecast leave it as it was."""
    forecasts = sorted((row["series"], row["run_id"], row["note"]) for row in standing_forecasts(run.db))
    stored = monthly_record_size(run.db), read_catalog(run.db), forecasts, sorted(weights_files(run.db))
    return digest(stored, run.settings.public(), product_version())


def _stamp(run: Run) -> str:
    """Differs if the figures have changed, or if anyone else has written to the snapshot."""
    path = run.project.snapshot
    return digest(_figures(run), path.stat().st_mtime_ns, path.stat().st_size)
