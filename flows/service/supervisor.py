"""`costcast serve`: keep a Prefect server and the schedules' process alive, and stop both when told."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import httpx
import psutil
from filelock import FileLock, Timeout

from flows.project.errors import WRONG_CALL, ServiceError, UsageError
from flows.project.folder import Project
from flows.service.environment import NO_TELEMETRY, login_file, loopback_unproxied, own_server

START_SECONDS = 240
STOP_SECONDS = 15
RESTARTS = 5  # in a row, each within STEADY_SECONDS of the last; then whatever started us should know
STEADY_SECONDS = 600

Modules = dict[str, list[str]]  # by what messages call it, a module to run and its arguments


def supervise(project: Project, port: int, say: Callable[[str], None], beside: Modules) -> None:
    """`beside` are further processes to keep alive."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    project.state.mkdir(mode=0o700, exist_ok=True)
    try:
        with FileLock(project.state / "serve.lock", timeout=0):
            failures = 0
            while not stop.is_set():
                began = time.monotonic()
                if ended := _serve_once(project, port, stop, say, beside):
                    failures = failures + 1 if time.monotonic() - began < STEADY_SECONDS else 1
                    if failures > RESTARTS:
                        raise ServiceError(f"{ended} keeps stopping; its messages are above.")
                    say(f"{ended} stopped. Starting again.")
    except Timeout:
        raise ServiceError(f"`costcast serve` is already running for {project.root}.") from None
    say("Stopped.")


def _serve_once(
    project: Project, port: int, stop: threading.Event, say: Callable[[str], None], beside: Modules
) -> str | None:
    """Returns the name of the process that died, or None if told to stop."""
    environment = {**os.environ, **NO_TELEMETRY, **loopback_unproxied()}
    with ExitStack() as stack:  # stops the schedules before the server, which they need in order to end
        children = {name: stack.enter_context(_child(module, environment)) for name, module in beside.items()}
        if os.environ.get("PREFECT_API_URL"):
            say("Using the Prefect server of PREFECT_API_URL.")
        else:
            _check_free(port)
            environment |= own_server(project, port)
            arguments = ["prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port)]
            server = children["The Prefect server"] = stack.enter_context(
                _child(arguments, environment, quiet=True)
            )
            if _wait_until_healthy(environment["PREFECT_API_URL"], server, stop):
                say(f"Prefect is at http://127.0.0.1:{port}, and its login is in {login_file(project)}.")
        if not stop.is_set() and all(child.poll() is None for child in children.values()):
            arguments = ["flows.service.schedules", str(project.root)]
            children["The schedules' process"] = stack.enter_context(_child(arguments, environment))
            schedule = project.settings.schedule
            say(f"Schedules in {schedule.timezone}: refresh {schedule.refresh}, retrain {schedule.retrain}")
        while not stop.wait(0.5):
            for name, child in children.items():
                if child.poll() == WRONG_CALL:
                    raise UsageError(f"{name} cannot start; its message is above.")
                if child.poll() is not None:
                    return name
    return None


def _check_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise ServiceError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Choose one with --port."
        ) from None


def _wait_until_healthy(api: str, server: subprocess.Popen[bytes], stop: threading.Event) -> bool:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while server.poll() is None and not stop.wait(0.3):
            with suppress(httpx.TransportError):
                if client.get(f"{api}/health").is_success:
                    return True
            if time.monotonic() > deadline:
                raise ServiceError(f"The Prefect server did not answer within {START_SECONDS} s.")
    return False


@contextmanager
def _child(
    arguments: list[str], environment: dict[str, str], *, quiet: bool = False
) -> Iterator[subprocess.Popen[bytes]]:
    """A module run in a process group of its own, so that Ctrl-C reaches us alone and nothing outlives it."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL if quiet else None,
        process_group=0,
    )
    try:
        yield child
    finally:
        family = []
        with suppress(psutil.NoSuchProcess):
            family = psutil.Process(child.pid).children(recursive=True)
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        for process in family:  # Prefect may give a flow's run a group of its own
            with suppress(psutil.NoSuchProcess):
                process.kill()
        child.wait()
