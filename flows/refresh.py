"""The whole job as a Prefect flow. `flows.local` calls the same steps without a server."""

from datetime import date
from pathlib import Path

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from cfingest.sources.base import Source
from flows.project.folder import Project, load_project
from flows.project.lifecycle import start_run
from flows.project.run import now
from flows.service.reporting import outcome, show_fetched, show_run, start_retrain
from flows.service.retries import RETRY_SECONDS, is_disk_error, is_outage
from flows.steps.carry import carry
from flows.steps.drift import check_drift
from flows.steps.export import export
from flows.steps.fetch import Fetched, fetch
from flows.steps.forecast import forecast
from flows.steps.impute import impute
from flows.steps.jobs import price_jobs
from flows.steps.notify import notify
from flows.steps.publish import publish
from flows.steps.store.sources import store
from flows.steps.tidy import tidy
from flows.steps.train import Scope, train

LOCK_WAIT_SECONDS = 4 * 3600  # no one is waiting at a terminal, and a large retrain takes long

# Steps work out for themselves what is due, so Prefect must neither cache nor keep their results.
as_task = task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=RETRY_SECONDS,
    retry_condition_fn=is_disk_error,
)

store_task = as_task(store)
impute_task = as_task(impute)
carry_task = as_task(carry)
train_task = as_task(train)
forecast_task = as_task(forecast)
price_jobs_task = as_task(price_jobs)
check_drift_task = as_task(check_drift)
publish_task = as_task(publish)
notify_task = as_task(notify)
export_task = as_task(export)
tidy_task = as_task(tidy)


@task(
    name="fetch",
    task_run_name="fetch {source.name}",
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=RETRY_SECONDS,
    retry_condition_fn=is_outage,
)
def fetch_task(project: Project, source: Source, today: date) -> Fetched:
    fetched = fetch(project, source, today)
    show_fetched(fetched)
    return fetched


@flow(name="costcast")
def refresh(project: str, scope: Scope = "due") -> State[None]:
    """Fetch, store, forecast what is due, check drift, publish and notify."""
    folder = load_project(Path(project))
    sources = folder.settings.source
    fetches = [fetch_task.submit(folder, source, now().date()) for source in sources]
    fetched = [outcome(source, future) for source, future in zip(sources, fetches, strict=True)]

    with start_run(folder, "run" if scope == "due" else "retrain", wait=LOCK_WAIT_SECONDS) as run:
        store_task(run, fetched)
        impute_task(run)
        carry_task(run)
        train_task(run, scope)
        forecast_task(run)
        price_jobs_task(run)
        drifted = check_drift_task(run)
        publish_task(run)
        notify_task(run)
        export_task(run)
        tidy_task(run)

    if drifted and scope == "due":
        start_retrain(project)
    return show_run(run)
