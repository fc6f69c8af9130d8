import subprocess
import sys
from datetime import date

import pytest

from cfingest.batch import Context, SourceError
from cfingest.sources.file import FileSource
from tests.cfingest.tables.reading import values


@pytest.fixture
def context(tmp_path):
    return Context(tmp_path, date(2026, 1, 1))


def fetch(context, path, files=None):
    for name, text in (files or {}).items():
        (context.root / name).parent.mkdir(exist_ok=True)
        (context.root / name).write_text(text, encoding="utf-8")
    return FileSource(name="quotes", path=path).fetch(context)


def test_a_pattern_reads_every_file_but_the_locks_and_keeps_each(tmp_path):
    kept = []
    context = Context(tmp_path, date(2026, 1, 1), keep=lambda content, name: kept.append(name))
    files = {
        "2024-01.csv": "item,price\n砂（中）,20",
        "2024-02.csv": "item,price\n砂 (中),21",
        "~$2024-02.csv": "x",
    }
    batch = fetch(context, "*.csv", files)
    assert values(batch) == {"砂（中）": {"2024-01": 20, "2024-02": 21}}
    assert (batch.coverage, kept) == ("whole", ["2024-01.csv", "2024-02.csv"])


@pytest.mark.parametrize("path", ["q [1]/prices [2].csv", "q [1]/*.csv", "**/*.csv"])
def test_brackets_in_a_name_are_literal(context, path):
    assert list(fetch(context, path, {"q [1]/prices [2].csv": "month,x\n2024-01,1"}).series) == ["x"]


def test_unchanged_files_give_nothing_and_any_change_gives_the_whole(context):
    assert len(fetch(context, "*.csv", {"a.csv": "month,x\n2024-01,1"}).rows) == 1
    assert fetch(context, "*.csv") is None
    assert len(fetch(context, "*.csv", {"b.csv": "month,x\n2024-01,1\n2024-02,2"}).rows) == 2


@pytest.mark.slow
def test_unchanged_files_do_not_import_pandas(context):
    fetch(context, "a.csv", {"a.csv": "month,x\n2024-01,1"})
    script = f"""
import pathlib, sys
from cfingest.batch import Context
from cfingest.sources.file import FileSource
context = Context(pathlib.Path({str(context.root)!r}), None, memory={context.memory!r})
print(FileSource(name="q", path="a.csv").fetch(context), "pandas" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["None", "False"]


def test_two_files_that_disagree_are_both_named_each_time(context):
    files = {"a.csv": "month,x\n2024-01,1", "b.csv": "month,x\n2024-01,2"}
    for _ in range(2):
        with pytest.raises(
            SourceError, match=r"a\.csv and b\.csv disagree: 'x' on 2024-01-01 is 1 in one and 2"
        ):
            fetch(context, "*.csv", files)


def test_a_file_in_another_unit_says_so(context):
    files = {"2024-01.csv": "item,unit,price\nx,t,700\ny,t,5", "2024-02.csv": "item,unit,price\nx,kg,0.7"}
    batch = fetch(context, "*.csv", files)
    assert values(batch) == {"x": {"2024-01": 700, "2024-02": 0.7}, "y": {"2024-01": 5}}
    assert batch.rows.dropna(subset="measure")[["value", "measure"]].to_numpy().tolist() == [
        [700, ("t", None)]
    ]


def test_a_period_priced_in_two_units_keeps_one_and_is_reported(context):
    head = "item,month,unit,price\n"
    files = {"a.csv": f"{head}x,2024-01,t,700", "b.csv": f"{head}x,2024-01,kg,0.7\nx,2024-02,kg,0.71"}
    batch = fetch(context, "*.csv", files)
    assert values(batch) == {"x": {"2024-01": 0.7, "2024-02": 0.71}}
    assert batch.failures[0].startswith("a.csv: 'x' is priced in two ways")


def test_the_last_of_a_month_of_daily_files_stays_a_day(context):
    batch = fetch(context, "*.csv", {f"{day}.csv": f"date,x\n2024-01-{day},{day}" for day in (30, 31)})
    assert values(batch) == {"x": {"2024-01-30": 30, "2024-01-31": 31}}


@pytest.mark.parametrize(("path", "cause"), [("absent.csv", "no such file"), (".", "is a folder")])
def test_a_path_without_files_is_an_error(context, path, cause):
    with pytest.raises(SourceError, match=cause):
        fetch(context, path)


def test_variable_in_the_path_is_read_and_a_missing_one_is_named(context, monkeypatch):
    monkeypatch.setenv("PRICES", str(context.root / "drive"))
    batch = fetch(context, "${PRICES}/*.csv", {"drive/a.csv": "month,sand\n2025-01,5\n2025-02,6\n"})
    assert batch.rows["value"].tolist() == [5, 6]
    monkeypatch.delenv("PRICES")
    with pytest.raises(SourceError, match="PRICES is not set"):
        fetch(context, "${PRICES}/*.csv")
