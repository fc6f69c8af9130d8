import csv
from contextlib import closing

import pandas as pd
import pytest

from flows.project.errors import UsageError
from flows.project.folder import load_project, parse_settings
from flows.publishing.files import write_files
from flows.publishing.target import PublishError, Target
from flows.publishing.views import WITHHELD, Selection
from tests.projects import FILE_SOURCE, Folder, walks
from warehouse.snapshot import open_snapshot

FORMULA = "=SUM(1+1) 钢"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Concrete's model leans on cement, and its notes say so."""
    project = Folder(tmp_path_factory.mktemp("exported"))
    project.configure(
        '[series.cement]\ntitle = "Grey powder"\nalert_above = 1\n[series.concrete]\ninputs = ["cement"]'
    )
    project.write(walks("cement", "cement board", "concrete", FORMULA))
    project.run("2025-01-20")
    return project


def write(source, folder, kind, **settings):
    target, project = Target(kind=kind, path=str(folder), **settings), load_project(source.root)
    with closing(open_snapshot(project.snapshot)) as snapshot:
        write_files(target, Selection(snapshot, target.series), project)


def test_parquet_has_a_file_for_each_view_and_rewrites_only_what_is_missing(source, tmp_path):
    write(source, tmp_path, "parquet")
    views = source.sql("select view_name from duckdb_views() where not internal and schema_name = 'main'")
    assert {path.stem for path in tmp_path.glob("*.parquet")} == {name for (name,) in views}
    written = (tmp_path / "history.parquet").stat().st_ino
    (tmp_path / "forecasts.parquet").unlink()
    write(source, tmp_path, "parquet")
    assert source.sql(f"from '{tmp_path}/forecasts.parquet'") == source.sql("from forecasts")
    assert (tmp_path / "history.parquet").stat().st_ino == written


def test_csv_keeps_every_digit_and_its_text_is_no_formula(source, tmp_path):
    write(source, tmp_path, "csv")
    with (tmp_path / "forecasts.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["series"], float(row["forecast"])) for row in csv.DictReader(file)]
    expected = source.sql("select series, forecast from forecasts")
    assert rows == [(f"'{name}" if name == FORMULA else name, figure) for name, figure in expected]


def test_a_filter_passes_on_nothing_of_other_series(source, tmp_path):
    write(source, tmp_path, "csv", series=["concrete"])
    everything = "".join(path.read_text().lower() for path in tmp_path.glob("*.csv"))
    assert [word for word in ("cement", "powder", "sum(") if word in everything] == []
    assert pd.read_csv(tmp_path / "forecasts.csv")["series"].tolist() == ["concrete"] * 6


def test_text_is_withheld_only_where_it_names_another_series(source):
    notes = ["Follows Cement.", "grey powder rose", "cement board is stale", "after replacement"]
    with closing(open_snapshot(load_project(source.root).snapshot)) as snapshot:
        rows = snapshot.sql(f"select 'cement board' as series, unnest({notes}) as note")
        kept = Selection(snapshot, ["cement b*"])._narrow("later_view", rows).fetchall()
    assert [note for _, note in kept] == [WITHHELD, WITHHELD, *notes[2:]]


def test_a_misspelt_filter_and_files_that_it_did_not_make_are_refused(source, tmp_path):
    with pytest.raises(PublishError, match="Did you mean 'concrete'"):
        write(source, tmp_path, "csv", series=["concrte"])
    (tmp_path / "series.csv").write_text("mine")
    with pytest.raises(PublishError, match=r"series\.csv that Costcast did not make"):
        write(source, tmp_path, "csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_files_are_not_put_where_a_source_would_read_them_back(project):
    project.write(walks("steel"))
    project.configure('[[publish]]\nkind = "csv"\npath = "."', sources=FILE_SOURCE.replace("prices", "*"))
    assert "Choose another `path`" in project.run("2025-01-20").problems[0]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('kind = "postgres"', "takes `url`"),
        ('kind = "csv"\npath = "a"\nschema = "b"', "takes `path`"),
        ('kind = "postgres"\nurl = "u"\nshema = "b"', "Did you mean 'schema'"),
        ('kind = "csv"\npath = "a"\n[[publish]]\nkind = "csv"\npath = "a"\nseries = ["b"]', "same place"),
    ],
)
def test_bad_settings_are_refused(table, cause):
    with pytest.raises(UsageError, match=cause):
        parse_settings(f"{FILE_SOURCE}[[publish]]\n{table}")
