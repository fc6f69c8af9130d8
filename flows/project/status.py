"""How things stand, in files of state/ that can be read while a run has the warehouse locked."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict

from flows.project.errors import FAILED, PARTLY_FAILED, one_line
from flows.project.folder import Project
from flows.project.run import Run
from warehouse.alerts import open_alerts
from warehouse.database import check_warehouse
from warehouse.errors import BusyError, WarehouseError
from warehouse.files import replacing
from warehouse.observations import held_values
from warehouse.runs import latest_runs
from warehouse.sources import source_freshness, source_memories

STATUS, MEMORIES = "status.json", "sources.json"
GRACE = timedelta(hours=6)

Rows = list[dict[str, Any]]


class Status(TypedDict):
    """What `costcast status --json` prints. Times are ISO 8601 text, in UTC unless they name a zone."""

    name: str
    exit_status: int
    verdict: str
    timezone: str  # of the schedule
    next_refresh: str
    next_retrain: str
    runs: Rows
    sources: Rows
    alerts: Rows
    held: Rows


def write_status(run: Run) -> None:
    run.alerts = open_alerts(run.db)
    tables = {
        "runs": latest_runs(run.db),
        "sources": source_freshness(run.db),
        "alerts": run.alerts,
        "held": held_values(run.db),
    }
    for name, content in ((STATUS, tables), (MEMORIES, dict(source_memories(run.db)))):
        with replacing(run.project.state / name) as draft:
            draft.write_text(json.dumps(content, default=lambda time: time.isoformat()), encoding="utf-8")


def read_memories(project: Project) -> dict[str, str | None]:
    """A copy of what the warehouse keeps for each source to fetch only what is new."""
    return _read(project, MEMORIES)


def read_status(project: Project) -> Status:
    now, tables = datetime.now(UTC), _read(project, STATUS)
    try:
        with check_warehouse(project.state, is_expected=project.snapshot.exists()):
            tables = _read(project, STATUS)
        for run in tables.get("runs", ()):
            run["status"] = "interrupted" if run["status"] == "running" else run["status"]
        exit_status, verdict = _judge(project, tables, now)
    except BusyError:
        exit_status, verdict = _judge(project, tables, now)
    except WarehouseError as error:
        exit_status, verdict = FAILED, one_line(error)
    schedule = project.settings.schedule
    return Status(
        name=project.name,
        exit_status=exit_status,
        verdict=verdict,
        timezone=schedule.timezone.key,
        next_refresh=schedule.next_run("refresh", now).isoformat(),
        next_retrain=schedule.next_run("retrain", now).isoformat(),
        runs=tables.get("runs", []),
        sources=tables.get("sources", []),
        alerts=tables.get("alerts", []),
        held=tables.get("held", []),
    )


def _read(project: Project, name: str) -> dict[str, Any]:
    path = project.state / name
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _judge(project: Project, tables: dict[str, Rows], now: datetime) -> tuple[int, str]:
    runs = [run for run in tables.get("runs", ()) if run["command"] in ("run", "retrain")]
    ended = next((run for run in runs if run["status"] != "running"), None)
    if ended is None:
        return (0, "The first run is under way.") if runs else (FAILED, "Nothing has been published yet.")
    if ended["status"] in ("failed", "interrupted"):
        return FAILED, f"Run {ended['run_id']} {'failed' if ended['message'] else 'was interrupted'}."
    started = datetime.fromisoformat(runs[0]["started_at"]).replace(tzinfo=UTC)
    if (due := project.settings.schedule.next_run("refresh", started)) + GRACE < now:
        return FAILED, f"The run that was due on {due:%Y-%m-%d %H:%M %Z} has not happened. Is the service up?"
    if ended["status"] == "partial":
        return PARTLY_FAILED, f"Run {ended['run_id']} published, but something failed."
    if any(source["error"] for source in tables["sources"]):
        return PARTLY_FAILED, "A source is failing."
    return 0, "The last run went well." if runs[0] is ended else "A run is under way."
