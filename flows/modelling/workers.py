"""Where models' work runs: in this process, on every core, or on a Dask cluster."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from cfingest.secrets import expand
from cfmodels.forecaster import Workers
from flows.modelling.watchdog import Watchdog
from flows.project.errors import ServiceError
from flows.project.settings import Compute
from flows.service.environment import NO_TELEMETRY

ALONE_SECONDS = 10.0  # a new process costs seconds of imports, so only longer work starts any
CHUNKS_A_WORKER = 4
CLUSTER_WAIT_SECONDS = 30.0


@contextmanager
def open_workers(compute: Compute, watchdog: Watchdog, problems: list[str]) -> Iterator[Workers]:
    """Linear algebra gets one thread everywhere: more would oversubscribe, and change the last digits."""
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        workers: Workers = _Cores(compute, watchdog)
        if compute.dask:
            workers = _Cluster(stack, compute, watchdog, workers, problems)
        stack.enter_context(watchdog.watching())
        yield workers


def _run_chunk(function: Callable[[Any], Any], seconds: float, items: Sequence[Any]) -> list[Any]:
    results = []
    with threadpool_limits(1), (watchdog := Watchdog(seconds)).watching():
        for item in items:
            results.append(function(item))
            watchdog.rewind()
    return results


def _chunks(items: Sequence[Any], workers: int) -> list[Sequence[Any]]:
    size = -(-len(items) // (CHUNKS_A_WORKER * workers)) or 1
    return [items[start : start + size] for start in range(0, len(items), size)]


class _Cores:
    """Works in this process until the job has proved long, and from then on through joblib."""

    def __init__(self, compute: Compute, watchdog: Watchdog) -> None:
        self._count, self._watchdog, self._spent = compute.workers, watchdog, 0.0

    def __call__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        results: list[Any] = []
        for done, item in enumerate(items):
            if self._spent >= ALONE_SECONDS and self._count != 1 and len(items) - done > 1:
                return results + self._spread(function, items[done:])
            began = time.perf_counter()
            results.append(function(item))
            self._spent += time.perf_counter() - began
            self._watchdog.rewind()
        return results

    def _spread(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        from joblib import Parallel, cpu_count, delayed, parallel_config

        count = self._count or cpu_count()
        if count == 1:
            self._count = 1
            return self(function, items)
        work = delayed(partial(_run_chunk, function, self._watchdog.seconds))
        self._watchdog.rewind(0)  # each process watches its own items
        with parallel_config("loky", inner_max_num_threads=1):
            chunks = Parallel(count, max_nbytes=None)(map(work, _chunks(items, count)))
        self._watchdog.rewind()
        return [result for chunk in chunks for result in chunk]


class _Cluster:
    """Dask runs a lost worker's chunks again on another. With no worker left, `local` does the work."""

    def __init__(
        self, stack: ExitStack, compute: Compute, watchdog: Watchdog, local: Workers, problems: list[str]
    ) -> None:
        os.environ.update(NO_TELEMETRY)
        try:
            from prefect_dask import DaskTaskRunner
        except ImportError:
            raise ServiceError(
                "`dask` under [compute] needs the extra: pip install 'costcast[dask]'"
            ) from None
        self._watchdog, self._local, self._problems = watchdog, local, problems
        self._patience = min(CLUSTER_WAIT_SECONDS, watchdog.seconds)
        options = {"set_as_default": False, "timeout": self._patience}
        self._client: Any = None
        try:
            self._client = stack.enter_context(
                DaskTaskRunner(address=expand(compute.dask or ""), client_kwargs=options)
            ).client
        except OSError:
            self._give_up()

    def __call__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        if self._client:
            self._watchdog.rewind(0)  # each worker watches its own items
            try:
                return self._submit(function, items)
            except OSError:  # which a timeout is too
                self._give_up()
            finally:
                self._watchdog.rewind()
        return self._local(function, items)

    def _submit(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        work = partial(_run_chunk, function, self._watchdog.seconds)
        chunks = _chunks(items, max(len(self._client.nthreads()), 1))
        futures = [self._client.submit(partial(work, chunk), pure=False) for chunk in chunks]
        for future in futures:
            while not future.done():
                self._client.wait_for_workers(1, timeout=self._patience)
                with suppress(TimeoutError):
                    future.result(timeout=1)
        return [result for future in futures for result in future.result()]

    def _give_up(self) -> None:
        self._client = None
        problem = (
            "the Dask cluster under [compute] cannot be reached or has no workers, so the models ran here"
        )
        if problem not in self._problems:
            self._problems.append(problem)
