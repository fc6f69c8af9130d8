"""Keeping a command's `--out` off the files that a project lives on."""

import glob
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from cfingest.batch import SourceError
from cfingest.secrets import expand_path
from flows.project.errors import UsageError
from flows.project.folder import SETTINGS, Project, load_project


def check_output(root: Path, path: Path) -> None:
    """`root` may also be a copy of a snapshot, which has no files to protect."""
    if not (root / SETTINGS).is_file():
        return
    project, target = load_project(root), path.resolve()
    is_ours = target.is_relative_to(project.state) or target in _own_files(project)
    if is_ours or any(_would_match(target, pattern) for pattern in _patterns(project)):
        raise UsageError(f"{path} is a file that the project reads or keeps. Give --out another name.")


def _own_files(project: Project) -> set[Path]:
    published = [project.published / name for name in ("forecasts.duckdb", "forecasts.xlsx", "report.html")]
    find = partial(glob.glob, recursive=True)  # a pattern may be absolute, which Path.glob refuses
    matches = [Path(name) for pattern in _patterns(project) for name in find(str(pattern))]
    for job in project.settings.job:
        with suppress(UsageError):
            matches += filter(None, (job.bill_path(project.root), job.orders_path(project.root)))
    return {path.resolve() for path in (project.root / SETTINGS, *published, *matches)}


def _patterns(project: Project) -> Iterator[Path]:
    for source in project.settings.source:
        with suppress(SourceError):  # a variable that is not set here names no file
            if pattern := getattr(source, "path", None):
                yield project.root / expand_path(pattern)


def _would_match(target: Path, pattern: Path) -> bool:
    """A new file that a source's pattern takes in would be read as prices at the next run."""
    return target == pattern.resolve() or target.match(str(pattern.resolve()))
