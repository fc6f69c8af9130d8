"""Real processes that are killed, starved or run twice. The next run must end as if nothing had happened."""

import re
import resource
import shutil
import subprocess
import sys
import time
from functools import partial

import pytest

from benchmarks.kills import survive
from tests.projects import COSTCAST, Folder, walks

pytestmark = pytest.mark.slow

DAY = "2025-02-20"
TOP = 'models = ["drift", "last_price"]\nhorizon = 6'


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A project with a shock waiting in its source, and where an untroubled run takes it."""
    project = Folder(tmp_path_factory.mktemp("faults") / "project")
    project.configure("[compute]\nmodel_timeout_seconds = 5", top=TOP)
    prices = walks("cement", "sand", last="2025-01")
    prices.loc["2025-01", "sand"] *= 1.5
    project.write(prices)
    project.run("2025-01-20")
    before = shutil.copytree(project.root, project.root.with_name("before"))
    project.run(DAY)
    return before, project.outcome()


@pytest.fixture
def waiting(project, prepared):
    shutil.copytree(prepared[0], project.root, dirs_exist_ok=True)
    return project


def assert_recovers(project, prepared):
    assert not project.run(DAY).problems
    found = project.outcome()
    assert not project.alerts("run") + project.alerts("model")
    # An alert's text quotes the forecast that was really published, which may have been a stand-in.
    alerts = [alert[:2] for alert in found["alerts"] if alert[0] not in ("run", "model")]
    assert alerts == [alert[:2] for alert in prepared[1]["alerts"]]
    assert {**found, "alerts": None} == {**prepared[1], "alerts": None}


def run_broken(project, fault, models):
    command = [sys.executable, "-m", "tests.flows.broken_model", fault, models]
    return subprocess.run(
        [*command, "run", "-C", project.root, "--as-of", DAY], capture_output=True, timeout=120
    )


def test_a_killed_run_costs_nothing(tmp_path):
    assert survive(tmp_path, points=3).total() == 3


@pytest.mark.parametrize("room", [1_000, 30_000, 2_000_000])
def test_a_full_disk_fails_in_one_line_and_the_snapshot_stands(waiting, prepared, room):
    before = waiting.outcome()
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    result = waiting.command("run", "--as-of", DAY, preexec_fn=limit)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert re.search("too large|free space", result.stderr.splitlines()[-1])
    assert waiting.outcome() == before
    assert_recovers(waiting, prepared)


def test_two_runs_at_once_take_turns(waiting, prepared):
    runs = [subprocess.Popen([*COSTCAST, "run", "-C", waiting.root, "--as-of", DAY]) for _ in range(2)]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert waiting.outcome() == prepared[1]


@pytest.mark.parametrize(
    ("fault", "reason"), [("raises", "no luck"), ("nan", "not finite"), ("hangs", "no answer in 5 s")]
)
def test_a_broken_member_is_named_and_the_others_stand_in(waiting, prepared, fault, reason):
    assert run_broken(waiting, fault, "drift").returncode == 0
    assert waiting.sql("select distinct model, weight from model_forecasts") == [("last_price", 1)]
    assert reason in waiting.one("select min(reason) from model_skips where model = 'drift' and is_failure")
    assert reason in waiting.alerts("model")[0]
    assert_recovers(waiting, prepared)


def test_when_every_member_breaks_the_last_good_forecast_stands(waiting, prepared):
    figures = "select series, period, p50, (select count(*) from forecast_paths) from forecasts"
    before = waiting.sql(figures)
    run_broken(waiting, "nan", "drift,last_price")
    assert waiting.sql(figures) == before
    assert "the last good forecast stands" in waiting.one("select min(note) from series")
    assert_recovers(waiting, prepared)


def test_a_source_that_trickles_is_cut_off_and_the_rest_is_published(waiting, prepared, site):
    def trickle():
        while True:
            yield b"<p>"
            time.sleep(0.05)

    site.routes["/slow"] = lambda request: trickle()
    settings = waiting.root / "costcast.toml"
    healthy = settings.read_text()
    settings.write_text(
        f'{healthy}\n[[source]]\nname = "slow"\nkind = "web"\ntimeout = 1\nurl = "{site.url}/slow"'
    )
    assert waiting.command("run", "--as-of", DAY).returncode == 3
    assert waiting.outcome()["forecasts"] == prepared[1]["forecasts"]


def test_after_months_of_downtime_one_run_catches_up_and_misses_no_shock(project):
    prices = walks("cement", last="2025-08")
    prices.loc["2025-02":] *= 1.5
    project.write(prices)
    project.run("2025-01-20")
    project.run("2025-09-20")
    assert project.sql("select count(*), max(period)::varchar from observations") == [(44, "2025-08-01")]
    assert project.one("select min(period)::varchar from forecasts") == "2025-09-01"
    assert "2025-02" in project.alerts("shock")[0]
