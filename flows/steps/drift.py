"""The drift step: every check, on whatever has changed since it last ran."""

from flows.alerts import drift
from flows.alerts.data import check_sources, check_standing_data
from flows.alerts.outbox import Condition, reconcile
from flows.alerts.outliers import check_outliers
from flows.alerts.quotes import check_quotes
from flows.alerts.revisions import check_changed_data
from flows.modelling.republishing import monthly_digest
from flows.project.checkpoint import digest
from flows.project.run import Run
from warehouse.alerts import changed_series, model_failures
from warehouse.forecasts import requested_retrains


def check_drift(run: Run) -> list[str]:
    """Returns the series that wait for a retrain."""
    with run.db.transaction():
        check_sources(run)
        check_standing_data(run)
        reconcile(run, ["model"], _model_failures(run))
        inputs = digest(run.data_digest(), run.checkpoint("forecast"), run.settings.alerts.outlook_pct)
        if (last := run.checkpoint("drift")).is_due(inputs):
            touched = set(changed_series(run.db, since=last.run_id))
            check_changed_data(run, last.run_id, touched)
            figures = digest(monthly_digest(run), run.settings.alerts.outlook_pct)
            if run.checkpoint("drift in figures").is_due(figures):
                check_outliers(run)
                drift.check_drift(run, last.run_id, touched)
                check_quotes(run)
                run.save_checkpoint("drift in figures", figures)
            run.save_checkpoint("drift", inputs)
    return requested_retrains(run.db)


def _model_failures(run: Run) -> list[Condition]:
    return [
        Condition(
            "model",
            row["model"],
            "warning",
            f"Model '{row['model']}' failed on {row['count']:,} series, such as {row['series']}: "
            f"{row['reason']}. The other models, or the last good forecast, stand in. "
            "The view model_skips lists them all.",
            is_about_series=False,
        )
        for row in model_failures(run.db)
    ]
