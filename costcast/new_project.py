"""`costcast init`: a commented costcast.toml from a pack, from a user's table, or from nothing."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import tomli_w

from cfreport.wording import command, listing, unknown
from flows.project.errors import UsageError
from flows.project.folder import SETTINGS

RESOURCES = files("costcast")


def create(root: Path, pack: str | None, table_file: Path | None, declared: dict[str, Any]) -> list[str]:
    """Returns what to tell the user."""
    path = root / SETTINGS
    if path.exists():
        raise UsageError(f"{path} exists already. Edit it, or choose another folder.")
    source: dict[str, Any] = {"name": "prices", "kind": "file", "path": "prices.csv"}
    lines = []
    if table_file:
        from costcast.preview import read

        batch = read(str(table_file), Path(), declared)
        place, home = table_file.resolve(), root.resolve()
        source |= {
            "path": (place.relative_to(home) if place.is_relative_to(home) else place).as_posix(),
            **declared,
        }
        lines.append(f"Found {len(batch.series):,} series: {listing(list(batch.series), 8)}.")
        if any(" | " in name for name in batch.series):
            lines.append(
                "Each supplier or specification is its own series, so that changing one is no price move. "
                'To pool them, set key_columns = ["the heading of the material"] and duplicates = "mean".'
            )
        lines.append(f"Each run reads {place} where it is, so keep adding to that file.")
    elif not pack:
        lines.append(f"Put your prices in {root / 'prices.csv'}, or name other sources in {SETTINGS}.")
    block = f"[[source]]\n{tomli_w.dumps(source)}"
    if pack:
        text = _pack(pack) + (f"\n{block}" if table_file else "")
    else:
        text = (RESOURCES / "starter.toml").read_text(encoding="utf-8").replace("[[source]]\n", block, 1)
    root.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return [f"Wrote {path}.", *lines, f"Next: {command('run', '-C', str(root))}"]


def _pack(name: str) -> str:
    packs = {file.name.removesuffix(".toml"): file for file in (RESOURCES / "packs").iterdir()}
    if name not in packs:
        raise UsageError(unknown("pack", name, packs))
    return packs[name].read_text(encoding="utf-8")
