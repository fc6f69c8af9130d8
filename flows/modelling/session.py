"""Handing a project's history to the models."""

from collections.abc import Iterator
from contextlib import contextmanager

from cfmodels.forecaster import Request
from cfmodels.series import Origin, Panel
from flows.modelling.history import History
from flows.modelling.watchdog import Watchdog
from flows.modelling.workers import open_workers
from flows.project.folder import Project
from flows.project.run import Run, product_version
from warehouse.cache import open_cache


def history_of(run: Run) -> History:
    run.history = run.history or History(run.db, run.settings, run.moment)
    return run.history


@contextmanager
def open_request(project: Project, history: History, problems: list[str] | None = None) -> Iterator[Request]:
    """A request for every series that can be forecast. Trouble with a cluster is added to `problems`."""
    compute = project.settings.compute
    watchdog = Watchdog(compute.model_timeout_seconds)

    def past(origin: Origin) -> Panel:
        watchdog.rewind()  # a long walk through many origins is no hang
        return history.past(origin)

    with (
        open_cache(project.state, product_version()) as cache,
        open_workers(compute, watchdog, [] if problems is None else problems) as workers,
    ):
        yield Request(
            history.panel, history.targets, past, project.settings.horizon, workers=workers, cache=cache
        )
