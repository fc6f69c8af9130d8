"""The command line, as a user types it."""

import csv
import subprocess
import sys

import pytest

from flows.project.folder import load_project
from tests.projects import FILE_SOURCE, Folder, costcast, walks

pytestmark = pytest.mark.slow

HOSTILE = "[red]'; drop table x; -- \x1b]0;title\x07"


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "costcast", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("commands"))
    project.write(walks("cement", HOSTILE))
    project.run()
    return project


def test_init_from_a_table_makes_a_project_and_never_overwrites_one(tmp_path):
    (tmp_path / 'my "prices".csv').write_text(walks("cement", "sand").to_csv())
    assert (
        "2 series: cement, sand" in costcast("init", "job", "--from", 'my "prices".csv', cwd=tmp_path).stdout
    )
    assert "72 new values" in costcast("ingest", "-C", "job", cwd=tmp_path).stdout
    again = costcast("init", tmp_path / "job")
    assert (again.returncode, "exists already" in again.stderr) == (2, True)


def test_init_alone_writes_valid_settings_and_a_wrong_pack_is_named(tmp_path):
    assert "Did you mean 'china'?" in costcast("init", tmp_path, "--pack", "chine").stderr
    costcast("init", tmp_path)
    assert load_project(tmp_path).settings.source[0].path == "prices.csv"


def test_preview_prints_rows_or_the_setting_that_would_settle_them(tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("month;steel\n2024-01;1.320\n2024-02;1.298\n")
    doubtful = costcast("preview", path, "--csv")
    assert (doubtful.returncode, "decimal" in doubtful.stderr) == (1, True)
    settled = costcast("preview", path, "--csv", "--set", "decimal=,")
    assert settled.stdout == "series,period,value\nsteel,2024-01-01,1320.0\nsteel,2024-02-01,1298.0\n"


def test_sql_prints_unrounded_csv_and_harmless_text(published):
    rows = list(
        csv.reader(published.command("sql", "select forecast from forecasts", "--csv").stdout.splitlines())
    )
    assert [(float(value),) for (value,) in rows[1:]] == published.sql("select forecast from forecasts")
    shown = published.command("sql", "select series from series").stdout
    assert "[red]'; drop table x" in shown
    assert "\x1b" not in shown


def test_a_wrong_query_or_folder_gets_one_line(published, tmp_path):
    wrong = published.command("sql", "select * from forecast")
    assert (wrong.returncode, wrong.stderr.count("\n")) == (2, 1)
    assert costcast("run", "-C", tmp_path).returncode == 2
    assert "costcast run" in costcast("sql", "-C", tmp_path, "select 1").stderr


def test_quick_commands_load_no_model_and_no_prefect(published):
    for command in (
        ["--help"],
        *([*words, "-C", published.root] for words in (["sql", "select 1"], ["status"], ["run"])),
    ):
        modules = imported(*command)
        assert "typer" in modules
        assert not modules & {"torch", "prefect", "statsmodels", "sklearn", "scipy"}


def test_status_serves_a_monitor_also_while_a_run_has_the_lock(project):
    assert project.command("status").returncode == 1
    assert project.command("run").returncode == 1
    failed = project.command("status")
    assert (failed.returncode, "prices.csv: no such file" in failed.stdout) == (1, True)

    project.write(walks("cement"))
    assert project.command("status", "--check").returncode == 0
    assert project.command("run").returncode == 0
    with load_project(project.root).warehouse():
        assert project.command("status").returncode == 0

    project.configure(sources=FILE_SOURCE + FILE_SOURCE.replace("quotes", "lost").replace("prices", "lost"))
    assert [project.command(*words).returncode for words in (["run"], ["status"], ["status", "--check"])] == [
        3,
        3,
        3,
    ]
