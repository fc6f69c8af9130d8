"""The two Prefect flows. They only show `flows.job`'s steps as tasks; all the work is there."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
from prefect import flow, get_client, get_run_logger, runtime, task
from prefect.artifacts import create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.deployments import run_deployment
from prefect.states import Completed, State

from cfingest.batch import SourceError
from cfingest.http.failures import StopError, UnavailableError
from cfreport.summary import outlook_table
from flows import job
from flows.project.errors import one_line
from flows.project.run import Run

LOCK_WAIT_SECONDS = 4 * 3600  # no one is waiting at a terminal, and a large retrain takes long
RETRY_SECONDS: list[float] = [5, 30]


@flow(name="costcast")
def refresh(project: str) -> State[None]:
    """Ingest, fill gaps, forecast what is due, check drift, publish and notify."""
    done = job.run(Path(project), step=_as_task, wait=LOCK_WAIT_SECONDS)
    if done.status["drifted"] and runtime.deployment.id:
        _start_retrain(project)
    return _summarise(done)


@flow(name="costcast")
def retrain(project: str, only_drifted: bool = False) -> State[None]:
    """Tune, backtest and reweight the models, and publish."""
    scope: Any = "drifted" if only_drifted else "all"
    return _summarise(job.run(Path(project), train=scope, step=_as_task, wait=LOCK_WAIT_SECONDS))


def _start_retrain(project: str) -> None:
    """Starts the `retrain` deployment that stands beside the one this run belongs to."""
    with get_client(sync_client=True) as client:
        flow_name = client.read_flow(client.read_deployment(runtime.deployment.id).flow_id).name
    parameters = {"project": project, "only_drifted": True}
    run_deployment(f"{flow_name}/retrain", parameters=parameters, timeout=0, as_subflow=False)


def _as_task(name: str, work: Callable[[], Any]) -> Any:
    @task(
        name=name,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_may_pass,
    )
    def step() -> Any:
        try:
            return work()
        except SourceError as error:
            failure = type(error)(one_line(error))
        raise failure  # outside the handler, so that no cause, which may name a key, reaches Prefect's log

    return step()


def _may_pass(_task: Any, _run: Any, state: State[Any]) -> bool:
    """An outage or a disk error may pass. A block or a changed layout will not."""
    error = state.data
    return isinstance(error, UnavailableError | OSError | duckdb.IOException) and not isinstance(
        error, StopError
    )


def _summarise(done: Run) -> State[None]:
    log = get_run_logger()
    for note in done.notes:
        log.info(note)
    for problem in done.problems:
        log.error(problem)
    columns, rows, more = outlook_table(done.project.snapshot)
    alerts = f"{len(done.status['alerts']):,} alerts are open."
    create_table_artifact(
        [dict(zip(columns, row, strict=True)) for row in rows],
        key="costcast-summary",
        description=f"Run {done.id} is published. {alerts} {more}",
    )
    return Completed(name="Partial", message="; ".join(done.problems)) if done.problems else Completed()
