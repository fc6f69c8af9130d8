"""What a flow run tells its Prefect server: logs, artifacts, its final state, and a call for a retrain."""

from prefect import get_client, get_run_logger, runtime
from prefect.artifacts import create_table_artifact
from prefect.deployments import run_deployment
from prefect.futures import PrefectFuture
from prefect.states import Completed, State

from cfingest.batch import SourceError
from cfingest.sources.base import Source
from cfreport.summary import summary_table
from flows.project.run import Run
from flows.steps.fetch import Fetched


def outcome(source: Source, future: PrefectFuture[Fetched]) -> Fetched:
    """A source's failed task stays failed in Prefect, and stops no other."""
    try:
        return future.result()
    except SourceError as error:
        return Fetched(source, errors=[str(error)])


def show_fetched(fetched: Fetched) -> None:
    get_run_logger().info("%s", fetched.summary)
    create_table_artifact([{"source": fetched.source.name, "result": fetched.summary}])


def show_run(run: Run) -> State[None]:
    log = get_run_logger()
    for note in run.notes:
        log.info("%s", note)
    for problem in run.problems:
        log.error("%s", problem)
    columns, rows, more = summary_table(run.project.snapshot)
    create_table_artifact(
        [dict(zip(columns, row, strict=True)) for row in rows],
        key="costcast-summary",
        description=f"Run {run.id} is published. {len(run.alerts):,} alerts are open. {more}",
    )
    return Completed(name="Partial", message="; ".join(run.problems)) if run.problems else Completed()


def start_retrain(project: str) -> None:
    """Starts the `retrain` deployment that stands beside the one that this run belongs to, if any."""
    if not runtime.deployment.id:
        return
    with get_client(sync_client=True) as client:
        flow_name = client.read_flow(client.read_deployment(runtime.deployment.id).flow_id).name
    parameters = {"project": project, "only_drifted": True}
    run_deployment(f"{flow_name}/retrain", parameters=parameters, timeout=0, as_subflow=False)
