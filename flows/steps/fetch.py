"""Reading one source, and keeping what it downloaded."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cfingest.batch import Batch, Context, SourceError
from cfingest.secrets import conceal
from cfingest.sources.base import Source
from flows.project.errors import one_line
from flows.project.folder import RAW, Project
from flows.project.run import Run, digest, now, product_version
from warehouse import blobs
from warehouse.sources import source_memory


@dataclass
class Fetched:
    source: Source
    batch: Batch | None = None
    errors: list[str] = field(default_factory=list)
    memory: dict[str, Any] | None = None  # None: the next run must read the source in full again
    has_same_settings: bool = False  # as at its last read
    downloads: list[tuple[str, str]] = field(default_factory=list)  # content hash and address


def fetch(run: Run, source: Source) -> Fetched:
    fetched = Fetched(source)

    def keep(content: bytes, address: str) -> None:
        fetched.downloads.append((blobs.keep(run.project.state / RAW, content), conceal(address)))

    # These settings decide what is stored of a reply, so a change in them calls for a full read.
    readers = [(other.name, other.priority) for other in run.settings.source]
    roles = {
        name: (one.role, one.cumulative)
        for name, one in run.settings.series.items()
        if one.role or one.cumulative
    }
    key = digest(source.model_dump(), readers, roles, run.settings.aliases, product_version())
    remembered = json.loads(source_memory(run.db, source=source.name) or "{}")
    context = Context(run.project.root, run.moment.date(), keep, remembered.get(key, {}))
    fetched.batch = _read(source, context)
    fetched.errors = [conceal(failure) for failure in fetched.batch.failures] if fetched.batch else []
    fetched.memory, fetched.has_same_settings = {key: context.memory}, key in remembered
    return fetched


def try_sources(project: Project) -> Iterator[tuple[str, bool]]:
    """Read each source in full and keep nothing. Yields a line for each, and whether it worked."""
    for source in project.settings.source:
        try:
            batch = _read(source, Context(project.root, now().date()))
        except SourceError as error:
            yield f"{source.name}: {one_line(error)}", False
            continue
        if batch is None or batch.rows.empty:
            yield f"{source.name}: it gave no values", False
            continue
        last = batch.rows["period"].max()
        found = f"{len(batch.rows):,} values in {len(batch.series):,} series, to {last:%Y-%m-%d}"
        yield conceal("; ".join([f"{source.name}: {found}", *batch.failures])), not batch.failures


def _read(source: Source, context: Context) -> Batch | None:
    try:
        return source.fetch(context)
    except (SourceError, OSError):  # sources report their own I/O, so an OSError is our disk's
        raise
    except Exception as error:  # a reply that no one foresaw must not stop the other sources
        raise SourceError(one_line(error)) from None
