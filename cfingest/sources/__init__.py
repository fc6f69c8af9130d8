"""The list of sources, by their `kind`."""

from pkgutil import resolve_name

from cfingest.sources.base import Source

SOURCES = {
    "file": "cfingest.sources.file:FileSource",
    "web": "cfingest.sources.web:WebSource",
    "json": "cfingest.sources.json_api:JsonSource",
    "fred": "cfingest.sources.fred:FredSource",
    "bls": "cfingest.sources.bls:BlsSource",
    "sdmx": "cfingest.sources.sdmx:SdmxSource",
    "nbs": "cfingest.sources.nbs:NbsSource",
}


def source_class(kind: str) -> type[Source]:
    return resolve_name(SOURCES[kind])
