"""A time limit on models' code, so that none can hang a run. `attempt` turns it into a published failure."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from cfmodels.forecaster import SUPERVISOR


class Watchdog:
    """Raises TimeoutError in work that goes on for `seconds` without a `rewind`."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._has_signals = threading.current_thread() is threading.main_thread()
        self._deadline = float("inf")

    def rewind(self, seconds: float | None = None) -> None:
        """Zero stops the clock until the next call."""
        seconds = self.seconds if seconds is None else seconds
        if self._has_signals:
            signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
        self._deadline = time.monotonic() + (seconds or float("inf"))

    @contextmanager
    def watching(self) -> Iterator[None]:
        if not self._has_signals:
            token = SUPERVISOR.set(self._in_thread)
            try:
                yield
            finally:
                SUPERVISOR.reset(token)
            return
        handler = signal.signal(signal.SIGALRM, self._expire)
        self.rewind()
        try:
            yield
        finally:
            self.rewind(0)
            signal.signal(signal.SIGALRM, handler)

    def _expire(self, *_: object) -> None:
        raise TimeoutError(f"no answer in {self.seconds:g} s")

    def _in_thread(self, work: Callable[[], Any]) -> Any:
        """No signal reaches this thread, so the work gets another, which can be stopped or left behind."""
        outcome: Future[Any] = Future()

        def settle() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)

        thread = threading.Thread(target=settle, daemon=True)
        self.rewind()
        thread.start()
        while thread.is_alive():
            if time.monotonic() > self._deadline:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
                )
                self._expire()
            thread.join(min(self.seconds, 1))
        return outcome.result()
