import re
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import duckdb
import pytest

from costcast import NotPublishedError, Reader
from tests.projects import walks
from tests.snapshots import ODD_NAME, published

VIEWS = (
    "forecasts model_forecasts forecast_history forecast_paths history observations series accuracy alerts"
)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return published(tmp_path_factory).root


def test_the_package_imports_nothing_heavy():
    script = "import sys, costcast; print(*{'pandas', 'numpy', 'duckdb', 'typer'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "\n"


@pytest.mark.parametrize("view", VIEWS.split())
def test_a_method_gives_its_views_rows_for_the_series_named(root, view):
    reader = Reader(root)
    expected = reader.sql(f"select * from {view} where series in (?, 'glass')", [ODD_NAME])
    assert len(expected) and getattr(reader, view)(ODD_NAME, "glass").equals(expected)


def test_macros_take_dates_and_text(root):
    reader = Reader(root / "published" / "forecasts.duckdb")
    prices = reader.history("rebar").set_index("period")["value"]
    assert (
        reader.escalation("rebar", date(2024, 1, 9), "2024-06") == prices["2024-06-01"] / prices["2024-01-01"]
    )
    assert 0 < len(reader.history_as_of(date(2023, 1, 1))) < len(reader.history())
    with pytest.raises(duckdb.Error, match="no value or forecast"):
        reader.escalation("rebar", "2024-01", "2099-01")


def test_what_is_not_there_is_an_error(root, tmp_path):
    with pytest.raises(LookupError, match="Did you mean 'rebar'"):
        Reader(root).forecasts("rebr")
    with pytest.raises(NotPublishedError):
        Reader(tmp_path).runs()


def test_the_manuals_example_runs(root, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")
    shutil.copytree(root / "published", tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names := {})
    assert set(names["ahead"]["series"]) == {"rebar", "cement"}


@pytest.mark.slow
def test_a_reader_sees_each_new_snapshot(project):
    reader = Reader(project.root)
    project.write(walks("rebar"))
    for day, origin in (("2024-12-20", "2024-11"), ("2025-01-20", "2024-12")):
        project.run(day)
        assert f"{reader.forecasts()['origin'][0]:%Y-%m}" == origin
