"""The kinds of source: ours, and those that installed packages add through an entry point."""

from pkgutil import resolve_name

from cfingest.sources.base import Source

ENTRY_POINTS = "costcast.sources"
SOURCES = {
    "file": "cfingest.sources.file:FileSource",
    "web": "cfingest.sources.web:WebSource",
    "json": "cfingest.sources.json_api:JsonSource",
    "sql": "cfingest.sources.sql:SqlSource",
    "fred": "cfingest.sources.fred:FredSource",
    "bls": "cfingest.sources.bls:BlsSource",
    "sdmx": "cfingest.sources.sdmx:SdmxSource",
    "nbs": "cfingest.sources.nbs:NbsSource",
}


def source_kinds() -> dict[str, str]:
    """Every kind, with the place of its class. A plug-in cannot replace one of ours."""
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)} | SOURCES


def source_class(kind: str) -> type[Source] | None:
    place = SOURCES.get(kind) or source_kinds().get(kind)  # searching the installed packages takes time
    return resolve_name(place) if place else None
