"""Which addresses belong to one site."""

from urllib.parse import urlsplit

from cfingest.batch import SourceError


def host_of(url: str) -> str:
    """The host and any unusual port. A site is the same with and without `www.`."""
    try:
        host = urlsplit(url).netloc.rpartition("@")[2].lower()
    except ValueError:
        raise SourceError("an address has no valid host; correct it") from None
    return host.removeprefix("www.").removesuffix(":443").removesuffix(":80")
