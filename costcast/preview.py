"""Reading one table outside a project, to show what was understood."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit

import tomli_w

from cfingest.batch import Batch, Context, SettingError
from cfingest.names import is_pattern
from cfingest.secrets import show_address
from cfingest.sources.file import FileSource
from cfingest.tables.settings import TableSettings
from cfreport.wording import period_text
from flows.project.errors import UsageError
from flows.project.folder import validate


def read(place: str, folder: Path, declared: Mapping[str, Any]) -> Batch:
    settings = validate(TableSettings, dict(declared))
    try:
        if _is_address(place):
            from cfingest.http.client import download
            from cfingest.tables.reader import read_table

            return read_table(download(place), show_address(place), settings)
        source = FileSource(name="preview", path=place, **settings.model_dump(exclude_unset=True))
        batch = source.fetch(Context(folder.resolve(), date.today()))
    except SettingError as error:
        hint = f"{error.remedy} (here, a setting is given as --set KEY=VALUE)" if error.remedy else ""
        raise SettingError(error.problem, hint) from None
    assert batch is not None  # only a source with a memory can find nothing new
    return batch


def _is_address(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def source_name(place: str, declared: Mapping[str, Any]) -> str:
    """After the file and its sheet or table, so that the blocks for several can stand in one project."""
    path = PurePath(urlsplit(show_address(place)).path if _is_address(place) else place)
    parts = [
        path.parent.name * is_pattern(path.name),
        path.stem,
        declared.get("sheet"),
        declared.get("table"),
    ]
    return "_".join(re.findall(r"\w+", " ".join(str(part) for part in parts if part))) or "prices"


def source_block(
    name: str, place: str, declared: Mapping[str, Any], recognised: Mapping[str, Any] | None = None
) -> str:
    """For costcast.toml. What was recognised stands in comments, so that a table may still move or grow."""
    where = (
        {"kind": "web", "url": show_address(place)} if _is_address(place) else {"kind": "file", "path": place}
    )
    found = {key: value for key, value in (recognised or {}).items() if key not in declared}
    lines = ["[[source]]", *_settings_lines({"name": name, **where, **declared})]
    return "\n".join(lines + [f"# {line}" for line in _settings_lines(found)]) + "\n"


def _settings_lines(settings: Mapping[str, Any]) -> list[str]:
    """Each on one line, as `where.region`: a heading of its own would fall outside the source's block."""
    lines = []
    for key, value in settings.items():
        if isinstance(value, dict):
            lines += [f"{key}.{line}" for line in _settings_lines(value)]
        else:
            lines.append(
                re.sub(r",?\n *(?=\])|(?<=\[)\n *|\n   (?= )", "", tomli_w.dumps({key: value})).strip()
            )
    return lines


def parse_declared(pairs: Sequence[str], **options: Any) -> dict[str, Any]:
    """Values are TOML, as in costcast.toml, and anything else is text."""
    declared = {key: value for key, value in options.items() if value is not None}
    for pair in pairs:
        key, is_pair, value = pair.partition("=")
        if not is_pair:
            raise UsageError(f"--set takes KEY=VALUE, not '{pair}'.")
        try:
            declared[key.strip()] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            declared[key.strip()] = value
    return declared


def describe(batch: Batch) -> tuple[list[str], list[list[Any]]]:
    """A row for each series."""
    by_series = batch.rows.sort_values("period", kind="stable").groupby("series", observed=True)
    spans = by_series.agg(
        count=("value", "size"), first=("period", "min"), last=("period", "max"), value=("value", "last")
    )
    others = batch.rows.dropna(subset="measure")["series"] if "measure" in batch.rows else ()
    mixed = dict.fromkeys(others, "some rows have another unit or tax basis")
    lines = []
    for name, count, first, last, value in spans.itertuples():
        info = batch.series[name]
        tax = info.tax_basis and f"tax {info.tax_basis}"
        remarks = ", ".join(
            filter(None, [info.title, tax, mixed.get(name), "year to date" if info.is_cumulative else None])
        )
        ends = [period_text(period, info.frequency) for period in (first, last)]
        lines.append([name, info.frequency, count, *ends, value, info.unit, remarks])
    return ["series", "by", "values", "first", "last", "last value", "unit", "remarks"], lines
