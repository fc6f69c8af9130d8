"""The export step: bring each `[[publish]]` target up to date with the snapshot."""

from contextlib import closing

from cfingest.databases import POSTGRES_DRIVER
from flows.alerts.delivery import deliver
from flows.alerts.outbox import Condition, reconcile
from flows.project.errors import one_line
from flows.project.folder import Project
from flows.project.run import Run
from flows.publishing.target import PublishError, Target
from flows.publishing.views import Selection
from flows.steps.publish import publish_snapshot
from warehouse.alerts import open_alerts
from warehouse.snapshot import open_snapshot


def export(run: Run) -> None:
    """A target knows what it holds, so one that failed catches up at the next run."""
    targets = {f"[[publish]] {number}": target for number, target in enumerate(run.settings.publish, 1)}
    failures = _write_all(run.project, targets)
    was_failing = any(alert["kind"] == "publish" for alert in open_alerts(run.db))
    if not failures and not was_failing:
        return
    run.problems += failures.values()
    conditions = [
        Condition(
            "publish", name, "warning", f"{failure}. It is tried again at each run.", is_about_series=False
        )
        for name, failure in failures.items()
    ]
    with run.db.transaction():
        is_new = reconcile(run, ["publish"], conditions)
    if is_new:
        deliver(run)
    # The snapshot, and the targets that work, must show these alerts and how the run ended.
    publish_snapshot(run)
    working = {name: target for name, target in targets.items() if name not in failures}
    run.problems += _write_all(run.project, working).values()


def _write_all(project: Project, targets: dict[str, Target]) -> dict[str, str]:
    """What went wrong, by target. One that fails stops no other."""
    failures = {}
    for name, target in targets.items():
        try:
            with closing(open_snapshot(project.snapshot)) as snapshot:
                _write(project, target, Selection(snapshot, target.series))
        except Exception as error:
            failures[name] = f"{name}, {target.label}, could not be written: {one_line(error).rstrip('.')}"
    return failures


def _write(project: Project, target: Target, selection: Selection) -> None:
    if target.kind != "postgres":
        from flows.publishing.files import write_files

        return write_files(target, selection, project)
    try:
        from flows.publishing.postgres import write_postgres
    except ImportError:
        raise PublishError(f"the PostgreSQL driver is missing; {POSTGRES_DRIVER}") from None
    return write_postgres(target, selection, project.name)
