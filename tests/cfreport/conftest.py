import pytest

from tests.reports import awkward_project, chromium


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return awkward_project(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="module")
def report(awkward):
    return awkward.root / "published" / "report.html"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
