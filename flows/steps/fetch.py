"""The fetch step: read a source. It needs no lock and writes nothing, so sources are read side by side."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from cfingest.batch import Batch, Context, SourceError
from cfingest.http.failures import UnavailableError
from cfingest.secrets import conceal
from cfingest.sources.base import Source
from cfmodels.registry import package_digest
from flows.project.checkpoint import digest
from flows.project.errors import one_line
from flows.project.folder import Project
from flows.project.run import Run, now, product_version
from flows.project.status import read_memories
from warehouse.sources import source_memory

CONCURRENT_SOURCES = 8


@dataclass
class Fetched:
    source: Source
    batch: Batch | None = None  # None if nothing has changed, or the source failed
    errors: list[str] = field(default_factory=list)
    downloads: list[tuple[bytes, str]] = field(default_factory=list)  # content and address
    # What the source keeps in order to fetch only what is new, under a digest of the settings that it is for.
    memory: dict[str, Any] | None = None  # None leaves the stored one as it is
    memory_before: str | None = None  # the stored JSON that this read started from
    has_same_settings: bool = False  # as at its last read
    left_out: list[str] = field(default_factory=list)  # the price tables that its newest read passed over

    @property
    def summary(self) -> str:
        if self.batch is None or self.batch.rows.empty:
            return "; ".join(self.errors) or "nothing new"
        rows = self.batch.rows
        found = (
            f"{len(rows):,} values in {len(self.batch.series):,} series, to {rows['period'].max():%Y-%m-%d}"
        )
        return "; ".join([found, *self.errors])


def fetch(project: Project, source: Source, today: date) -> Fetched:
    """Raises a `SourceError` that holds no secret, and whose class tells an outage from a lasting fault."""
    return _read(project, source, today, read_memories(project).get(source.name))


def fetch_all(project: Project, today: date) -> list[Fetched]:
    """One source that fails stops no other."""
    sources, memories = project.settings.source, read_memories(project)
    with ThreadPoolExecutor(CONCURRENT_SOURCES) as pool:
        return list(
            pool.map(
                lambda source: _try(project, source, today=today, memory=memories.get(source.name)), sources
            )
        )


def bring_up_to_date(run: Run, fetched: Fetched) -> Fetched:
    """A read is repeated if the warehouse has changed since it began, as when another run came between."""
    memory = source_memory(run.db, source=fetched.source.name)
    if fetched.memory is None or memory == fetched.memory_before:
        return fetched
    return _try(run.project, fetched.source, today=run.moment.date(), memory=memory)


def try_sources(project: Project) -> Iterator[tuple[str, bool]]:
    """Ask each source for a little, and keep nothing. Yields a line for each, and whether it worked."""
    for source in project.settings.source:
        fetched = _try(project, source, today=now().date(), memory=None, is_trial=True)
        has_values = fetched.batch is not None and not fetched.batch.rows.empty
        summary = fetched.summary if has_values or fetched.errors else "it gave no values"
        yield f"{source.name}: {summary}", has_values and not fetched.errors


def _try(
    project: Project, source: Source, *, today: date, memory: str | None, is_trial: bool = False
) -> Fetched:
    try:
        return _read(project, source, today, memory, is_trial)
    except SourceError as error:
        return Fetched(source, errors=[str(error)])


def _read(
    project: Project, source: Source, today: date, memory: str | None, is_trial: bool = False
) -> Fetched:
    key, by_settings = _settings_digest(project, source), json.loads(memory or "{}")
    fetched = Fetched(source, memory_before=memory, has_same_settings=key in by_settings)

    def keep(content: bytes, address: str) -> None:
        fetched.downloads.append((content, conceal(address)))

    context = Context(project.root, today, keep, by_settings.get(key, {}), is_trial=is_trial)
    try:
        fetched.batch = source.fetch(context)
    except Exception as error:  # a reply that no one foresaw must not stop the other sources either
        failure = (type(error) if isinstance(error, UnavailableError) else SourceError)(one_line(error))
    else:
        fetched.errors = [conceal(failure) for failure in fetched.batch.failures] if fetched.batch else []
        earlier = context.memory.pop("left_out", [])
        fetched.left_out = list(map(conceal, fetched.batch.left_out)) if fetched.batch else earlier
        fetched.memory = {key: context.memory | ({"left_out": fetched.left_out} if fetched.left_out else {})}
        return fetched
    raise failure  # outside the handler, so that no cause, which may name a key, reaches a log


def _settings_digest(project: Project, source: Source) -> str:
    """These settings decide what is stored of a reply, so a change in them calls for a full read."""
    settings = project.settings
    priorities = [(other.name, other.priority) for other in settings.source]
    roles = {
        name: (own.role, own.cumulative)
        for name, own in settings.series.items()
        if own.role or own.cumulative
    }
    readers = package_digest("cfingest")  # a mended reader may find other values in the same file
    return digest(source.model_dump(), priorities, roles, settings.aliases, product_version(), readers)
