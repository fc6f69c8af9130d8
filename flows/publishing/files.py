"""The public views as Parquet or CSV files in a folder, each replaced whole."""

import codecs
import json
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.csv
from duckdb import ColumnExpression, ConstantExpression, FunctionExpression

from cfingest.secrets import expand_path
from cfreport.csv_text import as_text
from flows.project.errors import UsageError
from flows.project.folder import Project
from flows.project.outputs import check_output
from flows.publishing.target import PublishError, Target, check_owner
from flows.publishing.views import BATCH_ROWS, Selection, replace_texts
from warehouse.files import replacing


def write_files(target: Target, selection: Selection, project: Project) -> None:
    folder = project.root / expand_path(target.path)
    views = {f"{view.name}.{target.kind}": view for view in selection.public_views()}
    try:
        check_output(project.root, folder / f"forecasts.{target.kind}")
    except UsageError:
        raise PublishError("the project reads or keeps its own files there. Choose another `path`") from None

    # The register lists our files, each with the fingerprint of its content. No other file is touched.
    register = folder / f".costcast-{target.kind}.json"
    stored: dict[str, Any] = (
        json.loads(register.read_bytes()) if register.exists() else {"project": project.name, "files": {}}
    )
    check_owner(stored["project"], project.name)
    made: dict[str, str | None] = stored["files"]
    if foreign := [name for name in views if name not in made and (folder / name).exists()]:
        raise PublishError(
            f"it has a {foreign[0]} that Costcast did not make. Move it, or choose another `path`"
        )

    def save(files: dict[str, str | None]) -> None:
        with replacing(register) as draft:
            draft.write_text(json.dumps({"project": project.name, "files": files}, indent=1))

    fingerprints: dict[str, str | None] = {name: view.measure()[1] for name, view in views.items()}
    due = [name for name in views if made.get(name) != fingerprints[name] or not (folder / name).exists()]
    save(made | dict.fromkeys(due))  # first, so that a run that is cut short still knows them for its own
    for name in sorted(due, key=lambda name: views[name].name == "publication"):  # which marks the end
        with replacing(folder / name) as draft:
            (_write_csv if target.kind == "csv" else _write_parquet)(views[name].rows, draft)
    for name in made.keys() - views.keys():  # what another version published would go stale
        (folder / Path(name).name).unlink(missing_ok=True)
    save(fingerprints)


def _write_parquet(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    rows.write_parquet(str(path), compression="zstd")


def _write_csv(rows: duckdb.DuckDBPyRelation, path: Path) -> None:
    def mark_as_text(name: str) -> duckdb.Expression:
        return FunctionExpression("concat", ConstantExpression("'"), ColumnExpression(name))

    rows = replace_texts(rows, rows.columns, lambda text: as_text(text) != text, mark_as_text)
    batches = rows.to_arrow_reader(BATCH_ROWS)
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # without it, Excel takes the file for its local encoding
        with pyarrow.csv.CSVWriter(file, batches.schema) as writer:
            for batch in batches:
                writer.write(batch)
