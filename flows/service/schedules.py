"""The process that registers a project's two schedules and starts their runs: `python -m` this, with DIR."""

import secrets
import sys
from pathlib import Path
from typing import Any

from prefect import get_client, serve
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterName, FlowFilter, FlowFilterName
from prefect.deployments import run_deployment
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from flows.project.checkpoint import digest
from flows.project.errors import WRONG_CALL, UsageError
from flows.project.folder import Project, load_project
from flows.refresh import refresh
from flows.retrain import retrain
from flows.service.environment import is_own_server

FLOWS: dict[str, Any] = {"refresh": refresh, "retrain": retrain}
PREFIX = "costcast-"


def serve_schedules(project: Project) -> None:
    schedule, tag = project.settings.schedule, _tag(project)
    flow_name = _claim_name(project, tag)
    print(f"The deployments are {flow_name}/refresh and {flow_name}/retrain.", flush=True)
    deployments: list[Any] = [
        flow.with_options(name=flow_name).to_deployment(
            name,
            schedule=Cron(getattr(schedule, name), timezone=schedule.timezone.key),
            parameters={"project": str(project.root)},
            tags=[tag],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for name, flow in FLOWS.items()
    ]
    if not project.snapshot.exists():
        for deployment in deployments:
            deployment.apply()
        run_deployment(f"{flow_name}/refresh", timeout=0)
    # Unpaused, the runs that fall due while the service is down are made up for when it is back.
    serve(*deployments, limit=1, pause_on_shutdown=False, print_starting_message=False)


def _tag(project: Project) -> str:
    """Tells this project from one at the same path on another machine."""
    path = project.state / "serve.id"
    if not path.exists():
        path.write_text(secrets.token_hex(4))
    return PREFIX + path.read_text()


def _claim_name(project: Project, tag: str) -> str:
    """A flow name that no other project on the server has. What it left under other names is deleted."""
    wanted = PREFIX + "".join(c if c.isalnum() else "-" for c in project.name)
    with get_client(sync_client=True) as client:
        flows = client.read_flows(flow_filter=FlowFilter(name=FlowFilterName(like_=PREFIX)))
        names = {flow.id: flow.name for flow in flows}
        served = [
            deployment
            for deployment in client.read_deployments(
                deployment_filter=DeploymentFilter(name=DeploymentFilterName(any_=list(FLOWS)))
            )
            if deployment.flow_id in names
        ]
        ours = [
            deployment
            for deployment in served
            if is_own_server(project)
            or (
                deployment.parameters.get("project") == str(project.root)
                and all(other == tag for other in deployment.tags if other.startswith(PREFIX))
            )
        ]
        if rival := next((d for d in served if names[d.flow_id] == wanted and d not in ours), None):
            if project.settings.name:
                raise UsageError(
                    f"The project in {rival.parameters.get('project')} is already served as "
                    f"'{project.name}' on this Prefect server. Choose another `name` or, if that project "
                    "has moved here, delete its deployments."
                )
            wanted += "-" + digest(tag, project.root)[:6]
        for deployment in ours:
            if names[deployment.flow_id] != wanted and not deployment.work_pool_name:
                client.delete_deployment(deployment.id)
    return wanted


if __name__ == "__main__":
    try:
        serve_schedules(load_project(Path(sys.argv[1])))
    except UsageError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(WRONG_CALL)
