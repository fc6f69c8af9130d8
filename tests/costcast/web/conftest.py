import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from costcast.web.access import Access
from costcast.web.server import create_app, listen
from tests.reports import awkward_project


@contextmanager
def running(place, access):
    """A real server on loopback, and a client of it."""
    server = uvicorn.Server(uvicorn.Config(create_app(place, access), log_config=None, ws="none"))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda place, access=None: stack.enter_context(running(place, access or Access()))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return awkward_project(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def web(awkward):
    """It serves the snapshot alone, without its project."""
    with running(awkward.root / "published" / "forecasts.duckdb", Access()) as client:
        yield client
