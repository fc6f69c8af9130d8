"""Prefect's settings under `costcast serve`. Its defaults are telemetry, no password and open CORS."""

import os
import secrets
from pathlib import Path

from flows.project.folder import Project
from warehouse.files import replacing

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


def login_file(project: Project) -> Path:
    return project.state / "prefect" / "login"


def own_server(project: Project, port: int) -> dict[str, str]:
    """The variables for a server of the project's own, and for its clients."""
    path = login_file(project)
    if not path.exists():
        with replacing(path, mode=0o600) as draft:
            draft.write_text(f"costcast:{secrets.token_urlsafe(24)}")
    login = os.environ.get("PREFECT_API_AUTH_STRING") or path.read_text().strip()
    return {
        "PREFECT_HOME": str(path.parent),
        "PREFECT_API_URL": f"http://127.0.0.1:{port}/api",
        "PREFECT_API_AUTH_STRING": login,
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port},http://localhost:{port}",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(path.parent / "ui"),
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": f"P{project.settings.retention_days}D",
    }


def is_own_server(project: Project) -> bool:
    """In a process that `serve` started."""
    return os.environ.get("PREFECT_HOME") == str(login_file(project).parent)


def loopback_unproxied() -> dict[str, str]:
    """A proxy cannot reach a server on this machine, and must not be sent its login."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    hosts = exempt if exempt == "*" else ",".join(filter(None, [exempt, "127.0.0.1", "localhost"]))
    return {"no_proxy": hosts, "NO_PROXY": hosts}
