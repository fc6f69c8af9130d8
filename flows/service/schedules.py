"""The process that registers a project's two schedules and starts their runs: `python -m` this, with DIR."""

import sys
from pathlib import Path
from typing import Any

from prefect import serve
from prefect.deployments import run_deployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from flows.project.folder import Project, load_project
from flows.service.deployments import refresh, retrain


def serve_schedules(project: Project) -> None:
    schedule = project.settings.schedule
    # A shared server may hold several projects, so the flow is named for this one.
    flow_name = f"costcast-{''.join(c if c.isalnum() else '-' for c in project.root.name)}"
    deployments: list[Any] = [
        flow.with_options(name=flow_name).to_deployment(
            name,
            schedule=Cron(getattr(schedule, name), timezone=schedule.timezone.key),
            parameters={"project": str(project.root)},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for name, flow in (("refresh", refresh), ("retrain", retrain))
    ]
    if not project.snapshot.exists():
        for deployment in deployments:
            deployment.apply()
        run_deployment(f"{flow_name}/refresh", timeout=0)
    # Unpaused, the runs that fall due while the service is down are made up for when it is back.
    serve(*deployments, limit=1, pause_on_shutdown=False, print_starting_message=False)


if __name__ == "__main__":
    serve_schedules(load_project(Path(sys.argv[1])))
