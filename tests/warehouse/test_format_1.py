"""A project that Costcast 0.1.0 stored opens whole.

format_1/ has that version's own rows and what it published from them: revisions, a rebase, retracted values
and a retracted series, held values, a filled gap, ten-day quotes, forecasts, trainings and alerts.
"""

import shutil
from datetime import date
from pathlib import Path

import duckdb
import pytest

from tests.projects import Folder
from warehouse.database import DATABASE, migrations

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("format_1")]

SAVED = Path(__file__).parent / "format_1"
VIEWS = {"as_of_january": "history_as_of('2025-01-20')", "as_of_february": "history_as_of('2025-02-20')"}


def old_project(root):
    project = Folder(root)
    for name in ("costcast.toml", "prices.csv", "yard.csv"):
        shutil.copy(SAVED / name, root)
    (root / "state").mkdir()
    with duckdb.connect(root / "state" / DATABASE) as db:
        db.execute(migrations()[0])
        db.execute("create table format (version integer not null)")
        db.execute((SAVED / "rows.sql").read_text(encoding="utf-8"))
    return project


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    project = old_project(tmp_path_factory.mktemp("old"))
    assert not project.run("2025-03-23").problems
    return project


def differences(project, name):
    """The rows that 0.1.0 published and that are gone, and those that are new."""
    saved = duckdb.read_csv(SAVED / "published" / f"{name}.csv")
    before = set(saved.fetchall())
    now = set(project.sql(f"select {', '.join(saved.columns)} from {VIEWS.get(name, name)}"))
    return before - now, now - before


@pytest.mark.parametrize("name", ["as_of_january", "as_of_february", "readings", "adjustments"])
def test_the_past_is_as_it_was(upgraded, name):
    assert differences(upgraded, name) == (set(), set())


def test_history_only_gains_the_value_that_was_restored_and_kept_out(upgraded):
    gone, new = differences(upgraded, "history")
    assert {(row[0], row[1], row[3]) for row in gone} == {("sand", date(2024, 11, 1), "imputed")}
    assert new == {("sand", date(2024, 11, 1), 104.85, "final", None)}
    gone, new = differences(upgraded, "observations")
    assert (gone, [row[:3] for row in new]) == (set(), [("sand", date(2024, 11, 1), 104.85)])


def test_old_forecasts_and_alerts_stay_and_none_is_raised_again(upgraded):
    assert differences(upgraded, "forecast_history")[0] == set()
    assert differences(upgraded, "alerts") == (set(), set())
    assert upgraded.sql("select distinct series from forecasts order by 1") == [
        (name,) for name in ("cement", "index", "rebar", "sand")
    ]


def test_what_was_held_or_retracted_stays_out(upgraded):
    assert upgraded.sql("select series, kind, count(*) from held_values group by all order by all") == [
        ("cement", "future", 1),
        ("cement", "scale", 1),
        ("lime", "retracted", 14),
        ("sand", "retracted", 1),
    ]


def test_the_old_file_is_kept_and_a_budget_row_does_not_become_an_actual(tmp_path):
    project = old_project(tmp_path / "old")
    project.run("2025-10-20")
    assert project.one("select max(period) from history where series = 'cement'") == date(2025, 1, 1)
    with duckdb.connect(project.root / "state/backups/format-1" / DATABASE, read_only=True) as backup:
        assert backup.execute("select max(version) from format").fetchall() == [(1,)]
