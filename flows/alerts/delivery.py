"""Sending one digest a run to each destination, through Apprise, and calling the heartbeat."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cfingest.batch import SourceError
from cfingest.secrets import expand
from flows.alerts.ledger import destination_id, enqueue
from flows.errors import UsageError
from flows.project import Project
from flows.run import Run, digest, now
from flows.settings import SEVERITIES, Destination

DETAILED = 30  # alerts that a digest spells out; of the rest it gives the kinds and counts
HEARTBEAT_SECONDS = 20


def check_destinations(run: Run) -> None:
    """Apprise is slow to load, so addresses are checked when they are new."""
    destinations = run.settings.alerts.destinations
    state = digest([_address(destination) for destination in destinations])
    if destinations and run.mark("destinations") != state:
        for number, destination in enumerate(destinations, 1):
            _client(number, destination)
        run.set_mark("destinations", state)


def notify(run: Run) -> bool:
    """Send what each destination is owed. Returns whether the alerts' record has changed."""
    destinations = {
        destination_id(one): (number, one) for number, one in enumerate(run.settings.alerts.destinations, 1)
    }
    with run.db.transaction():
        enqueue(run, [*run.db.records("alerts.open"), *run.db.records("alerts.undelivered")])
        run.db.run("alerts.drop_destinations", kept=list(destinations))
    has_tried = False
    for key, (number, destination) in destinations.items():
        if not (alerts := run.db.records("alerts.owed", destination=key)):
            continue
        has_tried = True
        # Marked only after sending: a crash between the two repeats the digest, with the same ids.
        if problem := _send(number, destination, *write_digest(run.project.root.name, alerts)):
            run.problems.append(f"{problem}; its {len(alerts):,} alerts are sent again at the next run")
        else:
            run.db.run("alerts.delivered", destination=key, moment=now())
    return has_tried


def send_test(project: Project) -> Iterator[tuple[str, bool]]:
    """A line for each destination, and whether it took the message."""
    if not project.settings.alerts.destinations:
        raise UsageError("There is no destination to test. Add one under [alerts], as urls = [...].")
    for number, destination in enumerate(project.settings.alerts.destinations, 1):
        title = f"Costcast {project.root.name}: test alert"
        problem = _send(number, destination, title, "This is a test. Alerts will arrive here.")
        yield problem or f"{_name(number, destination)} took the test alert", not problem


def call_heartbeat(run: Run) -> None:
    """A monitor that misses this call raises the alarm itself, so a failure here is only noted."""
    if url := run.settings.alerts.heartbeat_url:
        from cfingest.http import download

        try:
            download(expand(url), HEARTBEAT_SECONDS)
        except SourceError:
            run.notes.append("heartbeat_url did not take the call")  # the error would name the address


def write_digest(project: str, alerts: Sequence[Mapping[str, Any]]) -> tuple[str, str]:
    ordered = sorted(alerts, key=lambda alert: -SEVERITIES.index(alert["severity"]))
    counts = {
        severity: sum(alert["severity"] == severity for alert in alerts) for severity in SEVERITIES[::-1]
    }
    title = f"Costcast {project}: " + ", ".join(
        f"{count} {severity}" for severity, count in counts.items() if count
    )
    lines = []
    for alert in ordered[:DETAILED]:
        about = f" - {alert['title']}" if alert["title"] else ""
        since = f", resolved {alert['resolved_at']:%Y-%m-%d}" if alert["resolved_at"] else ""
        footer = f"(alert {alert['alert_id']}, raised {alert['raised_at']:%Y-%m-%d}{since})"
        lines.append(f"{alert['severity'].upper()}: {alert['kind']}{about}\n{alert['message']}\n{footer}")
    rest = [alert["kind"] for alert in ordered[DETAILED:]]
    if rest:
        kinds = ", ".join(f"{rest.count(kind):,} {kind}" for kind in dict.fromkeys(rest))
        lines.append(
            f"And {len(rest):,} more ({kinds}). They are all in the report and in the view `alerts`."
        )
    return title, "\n\n".join(lines)


def _address(destination: Destination) -> str:
    try:
        return expand(destination.url)
    except SourceError as error:
        raise UsageError(f"[alerts]: {error}") from None


def _name(number: int, destination: Destination) -> str:
    """Any part of an address after its scheme may be a secret."""
    scheme, found, _ = destination.url.partition("://")
    return f"alert destination {number}" + (f" ({scheme}://)" if found and scheme.isalnum() else "")


def _client(number: int, destination: Destination) -> Any:
    import apprise

    apprise.logger.disabled = True  # it logs addresses
    client = apprise.Apprise()
    if not client.add(_address(destination)):
        raise UsageError(f"[alerts]: {_name(number, destination)} is not a valid Apprise URL")
    return client


def _send(number: int, destination: Destination, title: str, body: str) -> str | None:
    client = _client(number, destination)
    for service in client:
        service.overflow_mode = "split"  # chat services cap a message's length
    is_sent = bool(client.notify(title=title, body=body, body_format="text"))
    return None if is_sent else f"{_name(number, destination)} could not be reached, or refused the message"
