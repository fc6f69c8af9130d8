from pathlib import Path

import pytest
from hypothesis import settings

from tests.loopback import serve_site
from tests.projects import Folder

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout. Tests that need it skip where it is absent."""
    if not (SHARED / "data").is_dir():
        pytest.skip("no shared/ folder beside the checkout")
    return SHARED


@pytest.fixture
def site():
    with serve_site() as site:
        yield site


@pytest.fixture
def project(tmp_path):
    return Folder(tmp_path / "project")
