"""The step that runs every check, on whatever has changed since it last ran."""

from flows.alerts.data import check_changed_data, check_sources, check_standing_data
from flows.alerts.outbox import Finding, reconcile
from flows.project.run import Run, digest
from warehouse.alerts import changed_series, model_failures


def review(run: Run) -> None:
    with run.db.transaction():
        check_sources(run)
        check_standing_data(run)
        reconcile(run, ["model"], _model_failures(run))
        last = run.mark("review") or {"run_id": 0, "state": None}
        state = digest(run.record_state(), run.mark("forecast"), run.settings.alerts.outlook_pct)
        if state != last["state"]:
            from flows.alerts.drift import check_drift

            touched = set(changed_series(run.db, since=last["run_id"]))
            check_changed_data(run, last["run_id"], touched)
            check_drift(run, last["run_id"], touched)
            run.set_mark("review", {"run_id": run.id, "state": state})


def _model_failures(run: Run) -> list[Finding]:
    return [
        Finding(
            "model",
            one["model"],
            "warning",
            f"Model '{one['model']}' failed on {one['count']:,} series, such as {one['series']}: "
            f"{one['reason']}. The other models, or the last good forecast, stand in. "
            "The view model_skips lists them all.",
            is_about_series=False,
        )
        for one in model_failures(run.db)
    ]
