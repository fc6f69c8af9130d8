"""Folders of files named by their content's hash: raw downloads and network weights."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from warehouse.files import replacing


def keep(folder: Path, content: bytes, suffix: str = "") -> str:
    name = hashlib.sha256(content).hexdigest() + suffix
    if read(folder, name) is None:
        with replacing(folder / name) as draft:
            draft.write_bytes(content)
    return name


def prune(folder: Path, wanted: Collection[str]) -> None:
    for path in folder.glob("*"):
        if path.name not in wanted:
            path.unlink()


def read(folder: Path, name: str) -> bytes | None:
    """None if the file is gone, or no longer holds what its name says."""
    content = (folder / name).read_bytes() if (folder / name).exists() else b""
    return content if name.startswith(hashlib.sha256(content).hexdigest()) else None
