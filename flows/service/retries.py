"""Which failures of a task are worth another try."""

from typing import Any

import duckdb
from prefect.states import State

from cfingest.http.failures import StopError, UnavailableError

RETRY_SECONDS: list[float] = [5, 30]


def is_outage(_task: Any, _task_run: Any, state: State[Any]) -> bool:
    """An outage may pass. A block, a spent quota or a changed layout will not."""
    return isinstance(state.data, UnavailableError) and not isinstance(state.data, StopError)


def is_disk_error(_task: Any, _task_run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, OSError | duckdb.IOException)
