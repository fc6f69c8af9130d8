"""Ordinary mishaps around a project's files, none of which may cost its record."""

import json
import shutil
import sys
from datetime import UTC, datetime

import pytest

from flows.project.cron import check_cron, next_time
from tests.projects import Folder, walks

pytestmark = pytest.mark.slow


@pytest.fixture
def published(project, site):
    site.routes["/hook"] = "ok"
    project.configure(f'[alerts]\nurls = ["json://{site.address}/hook"]')
    project.write(walks("cement", last="2025-01"))
    project.run("2025-01-20")
    return project


def cut(path, share):
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "state deleted": lambda path: shutil.rmtree(path.parent),
    "emptied": lambda path: cut(path, 0),
    "header only": lambda path: cut(path, 0.01),
    "halved": lambda path: cut(path, 0.5),
    "end lost": lambda path: cut(path, 0.95),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_warehouse_stops_the_run_keeps_the_snapshot_and_is_told(published, site, invoke, damage):
    snapshot = published.root / "published/forecasts.duckdb"
    before = snapshot.read_bytes()
    DAMAGE[damage](published.root / "state/warehouse.duckdb")
    assert "backup" in invoke("status", "-C", published.root, status=1).out
    for _ in range(2):
        assert "backup" in invoke("run", "-C", published.root, status=1).err
    assert snapshot.read_bytes() == before
    assert "backup" in json.loads(site.requests[-1].body)["message"]


def test_deleted_weights_are_rebuilt_by_a_run_with_nothing_new(published):
    before = published.outcome()
    shutil.rmtree(published.root / "state/weights")
    assert "trained 1 series" in published.run("2025-01-20").notes
    assert list((published.root / "state/weights").iterdir())
    assert published.outcome() == before
    assert "trained 1 series" not in published.run("2025-01-20").notes


def test_a_change_of_the_models_code_trains_again(published, monkeypatch):
    monkeypatch.setattr("flows.steps.train.code_fingerprint", lambda models: "other code")
    assert "trained 1 series" in published.run("2025-01-20").notes


@pytest.mark.parametrize(
    "name", ["prices.csv", "state/../prices.csv", "link.csv", "costcast.toml", "state/x.csv", "more/new.csv"]
)
def test_out_never_writes_what_the_project_reads_or_keeps(published, invoke, name):
    published.configure('[[source]]\nname = "more"\nkind = "file"\npath = "more/*.csv"')
    (published.root / "link.csv").symlink_to("prices.csv")
    before = (published.root / "prices.csv").read_bytes()
    printed = invoke("backtest", "-C", published.root, "--out", published.root / name, status=2)
    assert "another name" in printed.err
    assert (published.root / "prices.csv").read_bytes() == before


def test_a_question_mark_in_the_path_is_named(tmp_path, invoke):
    assert "'?'" in invoke("run", "-C", Folder(tmp_path / "really?").root, status=2).err


def test_windows_is_told_that_it_is_unsupported(project, invoke, monkeypatch):
    monkeypatch.setattr("flows.project.folder.sys", type(sys)("sys"))
    monkeypatch.setattr("flows.project.folder.sys.platform", "win32", raising=False)
    assert "Windows is not supported" in invoke("serve", "-C", project.root, status=2).err


def test_a_name_that_looks_like_a_formula_is_text_in_csv(project, invoke):
    project.write(walks("=SUM(1+1)"))
    project.run("2025-01-20")
    printed = invoke("sql", "-C", project.root, 'select series as "@a", -1.5 as b from series', "--csv")
    assert printed.out == "'@a,b\n'=SUM(1+1),-1.5\n"


@pytest.mark.parametrize(
    "expression",
    [
        "0 7 * * *",
        "0 7 * * * 30",
        "0 7 LW * *",
        "0 7 * * 5L",
        "0 7 */2 * 1",
        "0 7 L * *",
        "R 7 * * *",
        "@daily",
        "x",
    ],
)
def test_a_schedule_is_read_as_prefect_reads_it(expression):
    import asyncio

    from prefect.server.schemas.schedules import CronSchedule

    try:
        schedule = CronSchedule(cron=expression, timezone="UTC")
    except ValueError:
        with pytest.raises(ValueError, match="not a cron schedule"):
            check_cron(expression)
    else:
        start = datetime(2026, 3, 4, 12, 0, 1, tzinfo=UTC)
        assert [next_time(check_cron(expression), start)] == asyncio.run(schedule.get_dates(1, start))
