"""Price tables on disk."""

import glob
import hashlib
from pathlib import Path

from pydantic import Field

from cfingest.batch import Batch, Context, SourceError
from cfingest.formats.limits import MAX_BYTES
from cfingest.secrets import expand_path
from cfingest.sources.base import Source
from cfingest.tables.settings import TableSettings

_NOT_TABLES = ("~$", ".~lock.", "._")  # the locks of Office and LibreOffice, and macOS's resource forks


class FileSource(Source, TableSettings):
    kind: str = "file"
    path: str = Field(min_length=1)

    def fetch(self, context: Context) -> Batch | None:
        contents = {name: _read(context.root, name) for name in self._find(context.root)}
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
        if hashes == context.memory.get("hashes"):
            return None

        from cfingest.tables.reader import read_tables

        for name, content in contents.items():
            context.keep(content, name)
        batch = read_tables(contents, self)
        if not batch.failures:  # else they are reported again at the next run
            context.memory["hashes"] = hashes
        return batch

    def _find(self, root: Path) -> list[str]:
        pattern = str(Path(expand_path(self.path)))
        if (root / pattern).is_file():
            return [pattern]
        if (root / pattern).is_dir():
            raise SourceError(f'{self.path} is a folder; name its files, as in path = "{self.path}/*.csv"')
        # Brackets are a set of characters, or else part of a folder's name.
        for spelling in (pattern, pattern.replace("[", "[[]")):
            found = glob.glob(spelling, root_dir=root, recursive=True)  # noqa: PTH207  (may be absolute)
            names = [n for n in found if (root / n).is_file() and not Path(n).name.startswith(_NOT_TABLES)]
            if names:
                return sorted(names)
        raise SourceError(f"{pattern}: no such file in {root}; check `path`")


def _read(root: Path, name: str) -> bytes:
    try:
        if (root / name).stat().st_size > MAX_BYTES:
            raise SourceError(f"{name} is larger than {MAX_BYTES >> 20} MB; split it into several files")
        return (root / name).read_bytes()
    except OSError as error:
        raise SourceError(f"{name} cannot be opened: {error.strerror}") from None
