"""`costcast init`: a commented costcast.toml from a pack, from a user's table, or from nothing."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from cfreport.wording import command, listing, unknown
from costcast.preview import read, source_block
from costcast.suggestions import suggest_follows
from flows.project.errors import UsageError
from flows.project.folder import SETTINGS

RESOURCES = files("costcast")


def create(root: Path, pack: str | None, table_file: Path | None, declared: dict[str, Any]) -> list[str]:
    """Returns what to tell the user."""
    path = root / SETTINGS
    if path.exists():
        raise UsageError(f"{path} exists already. Edit it, or choose another folder.")
    block = source_block("prices", "prices.csv", {})
    lines = []
    if table_file:
        batch = read(str(table_file), Path(), declared)
        place, home = table_file.resolve(), root.resolve()
        written = place.relative_to(home) if place.is_relative_to(home) else place
        block = source_block("prices", written.as_posix(), declared)
        lines.append(f"Found {len(batch.series):,} series: {listing(list(batch.series), 8)}.")
        lines += batch.left_out
        if materials := list(dict.fromkeys(filter(None, (info.material for info in batch.series.values())))):
            lines.append(f"Each material also gets one price, whoever supplied it: {listing(materials, 8)}.")
        lines.append(f"Each run reads {place} where it is, so keep adding to that file.")
    elif not pack:
        lines.append(f"Put your prices in {root / 'prices.csv'}, or name other sources in {SETTINGS}.")
    if pack:
        text = _pack(pack) + (f"\n{block}" if table_file else "")
        if table_file and (suggestions := suggest_follows(batch, text)):
            text += suggestions
            lines.append(f"The end of {SETTINGS} suggests an index for your prices to follow. Check each.")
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
