"""Where models' work runs: in this process, on every core, or on a Dask cluster. No model may hang a run."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from cfingest.secrets import expand
from cfmodels.forecaster import Skip, Workers
from flows.project.settings import Compute

ALONE_SECONDS = 20.0  # a worker's imports cost about 8 CPU-seconds, so only longer jobs start any
WORTH_SENDING_SECONDS = 0.3
CHUNKS_A_WORKER = 4


@contextmanager
def open_workers(compute: Compute) -> Iterator[Workers]:
    """Linear algebra gets one thread everywhere: more would oversubscribe, and change the last digits."""
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        stack.enter_context(_watchdog(compute.model_timeout_seconds))
        if compute.dask:
            yield _Cluster(stack, compute).map
        else:
            yield _Cores(stack, compute).map


def note_progress() -> None:
    """Give the watchdog, if there is one, its full time again."""
    if threading.current_thread() is threading.main_thread():
        _, seconds = signal.getitimer(signal.ITIMER_REAL)
        signal.setitimer(signal.ITIMER_REAL, seconds, seconds)


@contextmanager
def _watchdog(seconds: float) -> Iterator[None]:
    """Raises TimeoutError in whatever runs for this long without `note_progress`. Zero is no limit.

    Models' code is called through `attempt`, which turns that into a published failure.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        raise TimeoutError(f"no answer in {seconds:g} s")

    handler = signal.signal(signal.SIGALRM, interrupt)
    _, before = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, before, before)
        signal.signal(signal.SIGALRM, handler)


def _run_chunk(function: Callable[[Any], Any], seconds: float, items: Sequence[Any]) -> list[Any]:
    results = []
    with threadpool_limits(1), _watchdog(seconds):
        for item in items:
            results.append(function(item))
            note_progress()
    return results


def _chunks(items: Sequence[Any], workers: int) -> list[Sequence[Any]]:
    size = -(-len(items) // (CHUNKS_A_WORKER * workers))
    return [items[start : start + size] for start in range(0, len(items), size)]


class _Cores:
    """Works in this process until the job has proved long enough to repay starting others."""

    def __init__(self, stack: ExitStack, compute: Compute) -> None:
        self._stack, self._compute = stack, compute
        self._spent = 0.0
        self._pool: Any = None

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        results: list[Any] = []
        quickest = float("inf")
        for done, item in enumerate(items, 1):
            began = time.perf_counter()
            results.append(function(item))
            note_progress()
            taken = time.perf_counter() - began
            self._spent += taken
            # The first item may pay for an import, so it alone says little about the rest.
            quickest = min(quickest, taken) if done < 3 else (quickest * (done - 2) + taken) / (done - 1)
            ahead = quickest * (len(items) - done)
            is_long = done >= 2 and ahead > WORTH_SENDING_SECONDS and self._spent + ahead > ALONE_SECONDS
            if is_long and self._compute.workers != 1:
                return results + self._spread(function, items[done:])
        return results

    def _spread(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        from joblib import Parallel, cpu_count, delayed, parallel_config

        count = self._compute.workers or cpu_count()
        if self._pool is None:
            self._stack.enter_context(parallel_config("loky", inner_max_num_threads=1))
            self._pool = self._stack.enter_context(Parallel(count, max_nbytes=None))
        work = delayed(partial(_run_chunk, function, self._compute.model_timeout_seconds))
        with _watchdog(0):  # each worker watches its own items
            return [result for chunk in self._pool(map(work, _chunks(items, count))) for result in chunk]


class _Cluster:
    """Dask runs a lost worker's chunks again on another."""

    def __init__(self, stack: ExitStack, compute: Compute) -> None:
        from flows.service.environment import NO_TELEMETRY

        os.environ.update(NO_TELEMETRY)
        try:
            from prefect_dask import DaskTaskRunner
        except ImportError as error:
            raise ImportError(
                "`dask` under [compute] needs the extra: pip install 'costcast[dask]'"
            ) from error

        runner = DaskTaskRunner(address=expand(compute.dask or ""), client_kwargs={"set_as_default": False})
        self._client = stack.enter_context(runner).client
        self._seconds = compute.model_timeout_seconds

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        if not items:
            return []
        chunks = _chunks(items, max(len(self._client.nthreads()), 1))
        work = partial(_run_chunk, function, self._seconds)
        futures = [self._client.submit(partial(work, chunk), pure=False) for chunk in chunks]
        results = []
        for future, chunk in zip(futures, chunks, strict=True):
            try:
                results += future.result()
            except TimeoutError as error:  # the watchdog: Dask's workers run in threads, which have none
                future.cancel()
                results += [Skip(f"failed: TimeoutError: {error}", is_failure=True)] * len(chunk)
            note_progress()
        return results
