"""Opening and resolving alerts. A check says what is the case, and an alert stays open while it is."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from cfingest.names import matches
from cfingest.secrets import conceal
from flows.project.checkpoint import digest
from flows.project.run import Run
from flows.project.settings import SEVERITIES, Destination, Severity
from warehouse.alerts import add_alerts, add_deliveries, open_alerts, resolve_alerts


class Condition(NamedTuple):
    kind: str
    subject: str  # a series or a source
    severity: Severity
    message: str
    is_about_series: bool = True
    affected: Sequence[str] = ()  # the series of an alert that several share

    @property
    def series_names(self) -> list[str]:
        return [self.subject] if self.is_about_series else list(self.affected)


def reconcile(
    run: Run, kinds: Collection[str], conditions: Iterable[Condition], subjects: Collection[str] | None = None
) -> list[Condition]:
    """Make the open alerts of these kinds, and of these subjects if given, match. Returns the new ones."""
    found = {(condition.kind, condition.subject): condition for condition in conditions}
    standing = {(row["kind"], row["subject"]): row["alert_id"] for row in open_alerts(run.db)}
    ended = [
        alert_id
        for (kind, subject), alert_id in standing.items()
        if kind in kinds and (subjects is None or subject in subjects) and (kind, subject) not in found
    ]
    resolve(run, ended)
    new = [condition for key, condition in found.items() if key not in standing]
    if new:
        _raise(run, new)
    return new


def resolve(run: Run, alert_ids: Sequence[str]) -> None:
    if alert_ids:
        resolve_alerts(run.db, alert_ids=alert_ids, moment=run.moment)


def destination_id(destination: Destination) -> str:
    return digest(destination.url)


def enqueue(run: Run, alerts: Sequence[Mapping[str, Any]]) -> None:
    owed = {
        (alert["alert_id"], destination_id(destination))
        for destination in run.settings.alerts.destinations
        for alert in alerts
        if _wants(destination, alert)
    }
    if owed:
        add_deliveries(run.db, given=_table([{"alert_id": a, "destination": d} for a, d in sorted(owed)]))


def _raise(run: Run, conditions: Sequence[Condition]) -> None:
    alerts = [
        {
            "alert_id": digest(row.kind, row.subject, run.id, run.moment)[:12],
            "kind": row.kind,
            "subject": row.subject,
            "series": row.subject if row.is_about_series else None,
            "affected": row.series_names,
            "severity": row.severity,
            "message": conceal(row.message),
        }
        for row in conditions
    ]
    add_alerts(run.db, given=_table(alerts), run_id=run.id, moment=run.moment)
    enqueue(run, alerts)


def _wants(destination: Destination, alert: Mapping[str, Any]) -> bool:
    if SEVERITIES.index(alert["severity"]) < SEVERITIES.index(destination.severity):
        return False
    if destination.series is None:
        return True
    return any(matches(name, wanted) for name in alert["affected"] for wanted in destination.series)


def _table(records: list[dict[str, Any]]) -> Any:
    import pyarrow as pa

    return pa.Table.from_pylist(records)
