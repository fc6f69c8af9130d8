"""A project's folder, and reading its settings."""

import sys
import tomllib
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from cfingest.sources import source_class, source_kinds
from cfingest.sources.base import Source
from cfreport.wording import unknown
from flows.project.errors import UsageError
from flows.project.settings import Settings
from warehouse.database import open_warehouse
from warehouse.queries import Database
from warehouse.snapshot import SNAPSHOT

SETTINGS = "costcast.toml"
RAW, WEIGHTS, BILLS = "raw", "weights", "bills"  # folders of state/

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings

    @property
    def name(self) -> str:
        return self.settings.name or self.root.name

    @property
    def state(self) -> Path:
        return self.root / "state"

    @property
    def published(self) -> Path:
        return self.root / "published"

    @property
    def snapshot(self) -> Path:
        return self.published / SNAPSHOT

    def warehouse(self, wait: float = 0) -> AbstractContextManager[Database]:
        wait = max(wait, self.settings.compute.lock_wait_seconds)
        return open_warehouse(self.state, wait=wait, is_expected=self.snapshot.exists())


def load_project(root: Path) -> Project:
    if sys.platform == "win32":
        raise UsageError("Windows is not supported for running a project. Use Linux, macOS or WSL.")
    if "?" in str(root.resolve()):
        raise UsageError(
            f"DuckDB cannot write under a path with a '?' in it. Rename or move {root.resolve()}."
        )
    path = root / SETTINGS
    if not path.is_file():
        raise UsageError(
            f"There is no {path}. Name a project with -C DIR, or make one with `costcast init DIR`."
        )
    try:
        return Project(root.resolve(), parse_settings(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse_settings(text: str) -> Settings:
    raw = tomllib.loads(text)
    if "source" in raw:
        if not isinstance(raw["source"], list) or not all(isinstance(table, dict) for table in raw["source"]):
            raise UsageError("write each source under [[source]], with two brackets")
        raw["source"] = [_source(table, number) for number, table in enumerate(raw["source"], 1)]
    return validate(Settings, raw)


def _source(raw: dict[str, Any], number: int) -> Source:
    place = f"source '{raw['name']}': " if "name" in raw else f"source {number}: "
    if "kind" not in raw:
        raise UsageError(f"{place}kind is missing; it is one of {', '.join(source_kinds())}")
    if not (model := source_class(str(raw["kind"]))):
        raise UsageError(place + unknown("kind", str(raw["kind"]), source_kinds()))
    return validate(model, raw, place)


def validate(model: type[Model], raw: dict[str, Any], place: str = "") -> Model:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the more useful news.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    table = [str(part) for part in first["loc"] if not isinstance(part, int) and "[" not in part]
    if first["type"] == "extra_forbidden":
        message = unknown("key", table.pop() if table else "", _keys(model, table))
    else:
        message = "is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
    where = ".".join(table)
    raise UsageError(f"{place}{where}: {message}" if where else place + message)


def _keys(model: type[BaseModel], table: list[str]) -> list[str]:
    """The valid keys of the table at a path."""
    for part in table:
        if part in model.model_fields:
            model = _model_in(model.model_fields[part].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
