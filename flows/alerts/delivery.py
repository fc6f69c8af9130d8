"""Sending one digest a run to each destination, through Apprise, and calling the heartbeat."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from cfingest.batch import SourceError
from cfingest.secrets import expand_url
from flows.alerts.outbox import destination_id, enqueue
from flows.project.checkpoint import digest
from flows.project.errors import UsageError
from flows.project.folder import Project
from flows.project.run import Run, now
from flows.project.settings import SEVERITIES, Destination
from warehouse.alerts import drop_destinations, open_alerts, owed_alerts, record_delivery, undelivered_alerts

DETAILED = 30  # alerts that a digest spells out; the rest it names
HEARTBEAT_SECONDS = 20
ONE_SMS, LONGEST_TEXT_MESSAGE = 160, 4096  # characters
NOTIFY_TYPES = {"info": "info", "warning": "warning", "critical": "failure"}  # Apprise's, for icon and colour
MENTION = re.compile(r"@(?=(?:everyone|here|channel|all)\b)")  # some chats act on these even in plain text


@contextmanager
def _unlogged() -> Iterator[None]:
    """Apprise and the HTTP libraries log addresses, and any part of one may be a secret."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)


def check_destinations(run: Run) -> None:
    """Apprise is slow to load, so addresses are checked when they are new."""
    destinations = run.settings.alerts.destinations
    _address(Destination(url=run.settings.alerts.heartbeat_url or ""))
    state = digest([_address(destination) for destination in destinations])
    if destinations and run.checkpoint("destinations").is_due(state):
        for number, destination in enumerate(destinations, 1):
            _client(number, destination)
        run.save_checkpoint("destinations", state)


def deliver(run: Run) -> bool:
    """Send what each destination is owed. Returns whether the alerts' record has changed."""
    destinations = {
        destination_id(place): (number, place)
        for number, place in enumerate(run.settings.alerts.destinations, 1)
    }
    with run.db.transaction():
        enqueue(run, [*open_alerts(run.db), *undelivered_alerts(run.db)])
        drop_destinations(run.db, kept=list(destinations))
    has_tried = False
    for key, (number, destination) in destinations.items():
        if not (alerts := owed_alerts(run.db, destination=key)):
            continue
        has_tried = True
        # Marked only after sending: a crash between the two repeats the digest, with the same ids.
        worst = max((alert["severity"] for alert in alerts), key=SEVERITIES.index)
        if problem := _send(number, destination, *write_digest(run.project.name, alerts), worst):
            run.problems.append(f"{problem}; its alerts ({len(alerts):,}) are sent again at the next run")
        else:
            record_delivery(run.db, destination=key, moment=now())
    return has_tried


def send_directly(project: Project, message: str) -> None:
    """A critical alert that cannot go through the outbox. Each failing run sends it again."""
    for number, destination in enumerate(project.settings.alerts.destinations, 1):
        if destination.series is None:
            _send(
                number,
                destination,
                f"Costcast {project.name}: 1 critical",
                f"CRITICAL: run\n{message}",
                "critical",
            )


def send_test(project: Project) -> Iterator[tuple[str, bool]]:
    """A line for each destination, and whether it took the message."""
    if not project.settings.alerts.destinations:
        raise UsageError("There is no destination to test. Add one under [alerts], as urls = [...].")
    for number, destination in enumerate(project.settings.alerts.destinations, 1):
        title = f"Costcast {project.name}: test alert"
        problem = _send(number, destination, title, "This is a test. Alerts will arrive here.", "info")
        yield problem or f"{_name(number, destination)} took the test alert", not problem


@_unlogged()
def call_heartbeat(run: Run) -> None:
    """A monitor that misses this call raises the alarm itself, so a failure here is only noted."""
    if url := run.settings.alerts.heartbeat_url:
        from cfingest.http.client import download

        try:
            download(expand_url(url), HEARTBEAT_SECONDS)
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
        heading = f"{alert['severity'].upper()}: {alert['kind']}{about}"
        lines.append(f"{_plain(heading)}\n{_plain(alert['message'])}\n{footer}")
    if rest := ordered[DETAILED:]:
        lines.append(f"And {len(rest):,} more, which are in full in the view `alerts`:")
        for severity, kind in dict.fromkeys((alert["severity"], alert["kind"]) for alert in rest):
            named = [
                f"{alert['subject']} ({alert['alert_id']})"
                for alert in rest
                if (alert["severity"], alert["kind"]) == (severity, kind)
            ]
            lines.append(_plain(f"{severity.upper()}: {kind}: {', '.join(named)}"))
    return _plain(title), "\n\n".join(lines)


def _plain(text: str) -> str:
    """A name from a file or a web page cannot start a line of its own, or call a whole channel."""
    return MENTION.sub("@\N{ZERO WIDTH SPACE}", " ".join(text.splitlines()))


def _address(destination: Destination) -> str:
    try:
        return expand_url(destination.url)
    except SourceError as error:
        raise UsageError(f"[alerts]: {error}") from None


def _name(number: int, destination: Destination) -> str:
    """Any part of an address after its scheme may be a secret."""
    scheme, found, _ = destination.url.partition("://")
    return f"alert destination {number}" + (f" ({scheme}://)" if found and scheme.isalnum() else "")


@_unlogged()
def _client(number: int, destination: Destination) -> Any:
    import apprise

    client = apprise.Apprise()
    if not client.add(_address(destination)):
        raise UsageError(f"[alerts]: {_name(number, destination)} is not a valid Apprise URL")
    return client


def _is_text_message(service: Any) -> bool:
    """Each part of a split message would be paid for. Apprise has no category for these services."""
    has_number = any("phone" in token for token in service.template_tokens)
    return service.body_maxlen <= (LONGEST_TEXT_MESSAGE if has_number else ONE_SMS)


@_unlogged()
def _send(number: int, destination: Destination, title: str, body: str, severity: str) -> str | None:
    """What went wrong, if anything. One destination's trouble never keeps a message from the others."""
    try:
        client = _client(number, destination)
    except UsageError as error:
        return str(error)
    for service in client:
        if service.overflow_mode == "upstream":  # Apprise's default: the URL gives no `overflow`
            service.overflow_mode = "truncate" if _is_text_message(service) else "split"
    if client.notify(title=title, body=body, body_format="text", notify_type=NOTIFY_TYPES[severity]):
        return None
    return f"{_name(number, destination)} could not be reached, or refused the message"
