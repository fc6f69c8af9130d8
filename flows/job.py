"""The steps in their order. `costcast run` and the Prefect flows both call this.

Each step works out from the warehouse whether it is due, and loads its libraries only if it is.
"""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cfingest.batch import SourceError
from flows.alerts.delivery import call_heartbeat, check_destinations, notify
from flows.project.errors import one_line
from flows.project.folder import RAW, WEIGHTS, load_project
from flows.project.lifecycle import start_run
from flows.project.run import ATTEMPTS, Run
from flows.steps.drift import review
from flows.steps.fetch import Fetched, fetch
from flows.steps.publish import publish, publish_snapshot
from flows.steps.store.sources import store_all
from warehouse import blobs
from warehouse.derived import has_partial_month
from warehouse.forecasts import weights_files
from warehouse.sources import expire_downloads

if TYPE_CHECKING:
    from flows.steps.train import Scope

Step = Callable[[str, Callable[[], Any]], Any]
"""Does a named piece of work: plainly, with a progress line, or as a Prefect task."""


def plainly(name: str, work: Callable[[], Any]) -> Any:
    return work()


def ingest(root: Path, *, as_of: date | None = None, step: Step = plainly) -> Run:
    """Fetch, store and fill gaps."""
    with start_run(load_project(root), "ingest", as_of) as this:
        _take_in(this, step)
    return this


def run(
    root: Path, *, as_of: date | None = None, train: "Scope" = "due", step: Step = plainly, wait: float = 0
) -> Run:
    """The whole job.

    `train` is `due` for the series with no valid training, `drifted` for those that drift has queued too, or
    `all`. `wait` lengthens the wait for another run to end, in seconds.
    """
    with start_run(load_project(root), "run" if train == "due" else "retrain", as_of, wait) as this:
        check_destinations(this)
        _take_in(this, step)
        step("train", partial(_train, this, train))
        step("forecast", partial(_forecast, this))
        step("check drift", partial(review, this))
        step("publish", partial(publish, this))
        step("notify", partial(_notify, this))
        step("tidy", partial(_tidy, this))
    if not this.problems:
        call_heartbeat(this)
    return this


def fill(this: Run) -> None:
    if this.mark("derive") != this.record_state() or has_partial_month(this.db):
        from flows.steps.impute import derive

        derive(this)


def _take_in(this: Run, step: Step) -> None:
    fetches = []
    for source in this.settings.source:
        try:
            fetches.append(step(f"fetch {source.name}", partial(fetch, this, source)))
        except SourceError as error:
            fetches.append(Fetched(source, errors=[one_line(error)]))
    step("store", partial(store_all, this, fetches))
    step("fill gaps", partial(fill, this))


def _is_modelled(this: Run) -> bool:
    marks = [this.mark(step) or {} for step in ("train", "forecast")]
    should_retry = any(0 < mark.get("failed_attempts", 0) < ATTEMPTS for mark in marks)
    return this.mark("modelled") == [this.record_state(), marks[0].get("run_id")] and not should_retry


def _train(this: Run, scope: "Scope") -> None:
    if scope != "due" or not _is_modelled(this):
        from flows.steps.train import train

        train(this, scope)


def _forecast(this: Run) -> None:
    if not _is_modelled(this):
        from flows.steps.forecast import forecast

        forecast(this)
        this.set_mark("modelled", [this.record_state(), (this.mark("train") or {}).get("run_id")])


def _notify(this: Run) -> None:
    if notify(this):
        publish_snapshot(this)


def _tidy(this: Run) -> None:
    before = this.moment - timedelta(days=this.settings.retention_days)
    for folder, wanted in (
        (RAW, expire_downloads(this.db, before=before)),
        (WEIGHTS, weights_files(this.db)),
    ):
        blobs.prune(this.project.state / folder, set(wanted))
