"""One cause is one alert, however many of a source's series it touches."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from cfreport.wording import listing
from flows.alerts.outbox import Condition, reconcile, resolve
from flows.project.checkpoint import digest
from flows.project.run import Run
from flows.project.settings import Severity
from warehouse.alerts import open_alerts, reword_alert

MANY = 3  # series with one cause share an alert


class Problem(NamedTuple):
    """Something that is the matter with one series."""

    kind: str
    severity: Severity
    series: str
    source: str
    message: str
    cause: str  # the rest of a sentence that starts "12 series": those that have the same one share an alert


def group(problems: Iterable[Problem], many: int = MANY) -> list[Condition]:
    by_cause = defaultdict(list)
    for problem in problems:
        by_cause[problem.kind, problem.severity, problem.source, problem.cause].append(problem)
    conditions = []
    for (kind, severity, source, cause), alike in by_cause.items():
        names = [problem.series for problem in alike]
        if len(names) < many:
            conditions += [Condition(kind, problem.series, severity, problem.message) for problem in alike]
        else:
            message = f"{len(names):,} series of source '{source}' ({listing(names)}) {cause}"
            subject = f"{source} {digest(cause)[:8]}"
            conditions.append(
                Condition(kind, subject, severity, message, is_about_series=False, affected=names)
            )
    return conditions


def keep_current(run: Run, kinds: Collection[str], conditions: Sequence[Condition]) -> None:
    """Open alerts say what is the case today. One that has spread to further series is sent again."""
    current = {(condition.kind, condition.subject): condition for condition in conditions}
    for alert in open_alerts(run.db):
        if (condition := current.get((alert["kind"], alert["subject"]))) is None:
            continue
        if not set(condition.series_names) <= set(alert["affected"]):
            resolve(run, [alert["alert_id"]])
        elif condition.message != alert["message"]:
            reword_alert(
                run.db, alert_id=alert["alert_id"], message=condition.message, affected=condition.series_names
            )
    reconcile(run, kinds, conditions)


def close(run: Run, kinds: Collection[str], names: set[str]) -> None:
    """Resolve the alerts of these kinds that are about any of these series."""
    alerts = [alert for alert in open_alerts(run.db) if alert["kind"] in kinds]
    resolve(run, [alert["alert_id"] for alert in alerts if names.intersection(alert["affected"])])
