import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

from tests.projects import walks
from warehouse.database import migrations, open_warehouse
from warehouse.errors import BusyError, NewerFormatError
from warehouse.runs import record_size

pytestmark = pytest.mark.slow

NEXT = [*migrations(), "ALTER TABLE runs ADD COLUMN host VARCHAR"]


@contextmanager
def holding(path, *, read_only=False, first="select 1"):
    """Another process has the file open, until its input is closed."""
    code = f"import duckdb; c = duckdb.connect({str(path)!r}, {read_only}).execute({first!r}); input('\\n')"
    with subprocess.Popen(
        [sys.executable, "-uc", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        yield other
        other.kill()


@pytest.fixture
def published(project):
    project.write(walks("cement", last="2025-01"))
    project.run("2025-01-20")
    return project


def test_a_migration_keeps_the_data_and_a_backup_and_older_versions_refuse_it(published):
    state = published.root / "state"
    with open_warehouse(state, wait=0, scripts=NEXT) as db:
        assert db.connection.sql("select count(*), count(host) from observations, runs").fetchall() == [
            (36, 0)
        ]
    with open_warehouse(state / "backups" / f"format-{len(migrations())}", wait=0) as db:
        assert record_size(db)[0] == 36
    with pytest.raises(NewerFormatError, match=f"has format {len(NEXT)}"):
        published.run("2025-01-21")


def test_a_curve_is_published_as_the_rows_that_format_8_stored_for_it(published):
    state, insert = (
        published.root / "state",
        "insert into details (series, model, kind, term, period, {}) values {}",
    )
    with open_warehouse(state, wait=0) as db:
        db.connection.execute("alter table details drop curve; update format set version = 8")
        for month, value in (("2024-11-01", 1.5), ("2024-12-01", 2.5)):
            db.connection.execute(insert.format("value", ("cement", "hybrid", "hp", "old", month, value)))
    with open_warehouse(state, wait=0) as db:
        db.connection.execute(
            insert.format("curve", ("cement", "hybrid", "hp", "new", "2024-12-01", [1.5, 2.5]))
        )
    (published.root / "published" / "forecasts.duckdb").unlink()
    published.run("2025-01-21")
    old, new = (
        published.sql(f"select * exclude (term) from model_details where term = '{term}' order by period")
        for term in ("old", "new")
    )
    assert (len(old), old) == (2, new)


def test_a_migration_that_fails_changes_nothing(published):
    scripts = [*NEXT, "SELECT error('broken')"]
    with (
        pytest.raises(duckdb.Error, match="broken"),
        open_warehouse(published.root / "state", wait=0, scripts=scripts),
    ):
        pass
    assert not published.run("2025-01-21").problems


def test_a_second_writer_waits_for_a_bounded_time(tmp_path):
    with (
        open_warehouse(tmp_path, wait=0),
        pytest.raises(BusyError, match="database busy"),
        open_warehouse(tmp_path, wait=0.1),
    ):
        pass


def test_a_client_on_the_private_file_gives_one_line_and_no_half_run(published):
    published.configure("[compute]\nlock_wait_seconds = 0.2")
    with holding(published.root / "state/warehouse.duckdb"):
        result = published.command("run")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "database busy" in result.stderr
    published.run("2025-01-21")
    assert published.sql("select status from runs") == [("ok",), ("ok",)]


@pytest.mark.parametrize("writes", [False, True])
def test_an_open_client_neither_blocks_nor_corrupts_the_next_snapshot(published, writes):
    path = published.root / "published/forecasts.duckdb"
    assert path.stat().st_mode & 0o777 == 0o444
    path.chmod(0o644)
    with holding(
        path, read_only=not writes, first="update data.history set value = -1" if writes else "select 1"
    ):
        published.run("2025-01-21")
        assert published.one("select min(value) from history") > 0
        published.run("2025-02-20")
    assert published.sql("select count(*), min(value) > 0 from history") == [(37, True)]
