"""The steps of `flows.refresh`, in its order, without a server or the cost of importing Prefect."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import date
from pathlib import Path

from flows.project.folder import load_project
from flows.project.lifecycle import start_run
from flows.project.run import Run, now
from flows.steps.carry import carry
from flows.steps.drift import check_drift
from flows.steps.export import export
from flows.steps.fetch import fetch_all
from flows.steps.forecast import forecast
from flows.steps.impute import impute
from flows.steps.jobs import price_jobs
from flows.steps.notify import notify
from flows.steps.publish import publish
from flows.steps.store.sources import store
from flows.steps.tidy import tidy
from flows.steps.train import Scope, train

Progress = Callable[[str], AbstractContextManager[object]]
"""Shows a named step while it lasts."""


def ingest(root: Path, as_of: date | None = None, progress: Progress = nullcontext) -> Run:
    project = load_project(root)
    with progress("fetch"):
        fetched = fetch_all(project, as_of or now().date())
    with start_run(project, "ingest", as_of) as run, progress("store"):
        store(run, fetched)
        impute(run)
    return run


def refresh(
    root: Path, as_of: date | None = None, scope: Scope = "due", progress: Progress = nullcontext
) -> Run:
    project = load_project(root)
    with progress("fetch"):
        fetched = fetch_all(project, as_of or now().date())
    with start_run(project, "run" if scope == "due" else "retrain", as_of) as run:
        with progress("store"):
            store(run, fetched)
            impute(run)
        del fetched  # a large source's rows would stay in memory beside the models
        with progress("train"):
            carry(run)
            train(run, scope)
        with progress("forecast"):
            forecast(run)
            price_jobs(run)
            check_drift(run)
        with progress("publish"):
            publish(run)
            notify(run)
            export(run)
            tidy(run)
    return run
