import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from costcast.cli import main
from tests.loopback import serve_site
from tests.postgres import find_programs, serve_postgres
from tests.projects import Folder, make_demo

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout. Tests that need it skip where it is absent."""
    if not (SHARED / "data").is_dir():
        pytest.skip("no shared/ folder beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """Tests that use it are slow, and in the xdist group `demo`, so that it is made once."""
    return make_demo(tmp_path_factory.mktemp("manual"))


@pytest.fixture
def site():
    with serve_site() as site:
        yield site


@pytest.fixture(scope="session")
def postgres():
    if os.environ.get("COSTCAST_TEST_POSTGRES") != "required":
        pytest.importorskip("psycopg", reason="no driver: pip install 'costcast[postgres]'")
        if not find_programs():
            pytest.skip("no PostgreSQL server is installed: apt-get install postgresql")
    with serve_postgres() as server:
        yield server


@pytest.fixture
def database(postgres, monkeypatch):
    """A connection to a new, empty database, whose URL is in DATABASE_URL."""
    name = postgres.new_database()
    monkeypatch.setenv("DATABASE_URL", postgres.url(name))
    with postgres.connect(name) as connection:
        yield connection


@pytest.fixture
def project(tmp_path):
    return Folder(tmp_path / "project")


@pytest.fixture
def invoke(monkeypatch, capsys):
    """Runs the command line in this process, checks its exit status and returns what it printed."""
    monkeypatch.delenv("COSTCAST_DEBUG", raising=False)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["costcast", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run
