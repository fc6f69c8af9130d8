"""The same forecasts in one process, on every core and on a Dask cluster."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from cfmodels import registry
from cfmodels.forecaster import Request, Skip
from cfmodels.series import Origin, to_month
from flows.modelling import workers
from flows.modelling.history import History
from flows.modelling.session import open_request
from flows.modelling.watchdog import Watchdog
from flows.project.folder import load_project
from flows.project.settings import Compute
from tests.projects import Folder, walks

pytestmark = pytest.mark.slow

TOP = 'models = ["drift", "theta", "pooled"]\nhorizon = 6'


def run(folder, compute):
    project = Folder(folder)
    project.configure(f"[compute]\n{compute}", top=TOP)
    project.write(walks(*"abcdef", first="2020-01"))
    assert not project.run("2025-01-20").problems
    assert project.sql("select * from model_skips where is_failure") == []
    return project.outcome()


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    return run(tmp_path_factory.mktemp("alone"), "workers = 1")


def pid_after(seconds):
    time.sleep(seconds)
    return os.getpid()


def test_a_small_job_stays_in_this_process():
    with workers.open_workers(Compute(workers=2), Watchdog(60), []) as spread:
        assert set(spread(pid_after, [0.01] * 8)) == {os.getpid()}


def test_a_long_job_spreads_and_a_hanging_item_fails_alone(monkeypatch):
    monkeypatch.setattr(workers, "ALONE_SECONDS", 0)
    with workers.open_workers(Compute(workers=2), Watchdog(3), []) as spread:
        waits = {str(number): (600 if number == 6 else 0.1,) for number in range(10)}
        results = Request({}, (), dict, workers=spread).each(time.sleep, waits)
    assert [name for name, result in results.items() if isinstance(result, Skip)] == ["6"]


def test_every_core_gives_the_same_forecasts(tmp_path, alone, monkeypatch):
    monkeypatch.setattr(workers, "ALONE_SECONDS", 0)
    assert run(tmp_path, "workers = 2") == alone


def test_a_dask_cluster_gives_the_same_forecasts_though_a_worker_is_killed(tmp_path, alone):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, ThreadPoolExecutor() as side:

        def kill_a_busy_worker():
            deadline = time.monotonic() + 120
            while time.monotonic() < deadline:
                for state in list(cluster.scheduler.workers.values()):
                    if state.processing:
                        os.kill(state.pid, signal.SIGKILL)
                        return True
                time.sleep(0.005)
            return False

        killed = side.submit(kill_a_busy_worker)
        assert run(tmp_path, f'dask = "{cluster.scheduler_address}"') == alone
        assert killed.result()


def test_a_long_walk_through_the_past_is_no_hang(project):
    project.configure("[compute]\nmodel_timeout_seconds = 3")
    project.write(walks("cement"))
    project.ingest("2025-01-20")
    loaded = load_project(project.root)
    with loaded.warehouse() as db, open_request(loaded, History(db, loaded.settings)) as request:
        for _ in range(20):
            assert request.past(Origin(1, to_month("2024-06")))["cement"].end == to_month("2024-06")
            time.sleep(0.2)
        with pytest.raises(TimeoutError):
            time.sleep(30)


@pytest.mark.parametrize("hang", [lambda *_: time.sleep(600), lambda *_: [None for n in iter(int, 1) if n]])
def test_the_time_limit_holds_outside_the_main_thread(project, monkeypatch, hang):
    project.configure("[compute]\nmodel_timeout_seconds = 2", top='models = ["drift", "last_price"]')
    project.write(walks("cement", first="2024-11"))
    monkeypatch.setattr(registry.load("drift"), "forecast", hang)
    with ThreadPoolExecutor() as side:
        side.submit(project.run, "2025-01-20").result(120)
    assert "no answer in 2 s" in project.one("select reason from model_skips where is_failure")
    assert project.sql("select distinct model from model_forecasts") == [("last_price",)]


def test_a_cluster_with_no_workers_is_named_and_the_work_is_done_here(project, alone, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "CLUSTER_WAIT_SECONDS", 3)
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        project.configure(f'[compute]\ndask = "{cluster.scheduler_address}"', top=TOP)
        project.write(walks(*"abcdef", first="2020-01"))
        (problem,) = project.run("2025-01-20").problems
    assert "has no workers" in problem
    assert project.outcome() == alone
