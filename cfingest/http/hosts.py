"""Which addresses belong to one site, and how often a site is asked."""

import math
import threading
import time
from urllib.parse import urlsplit

from cfingest.batch import SourceError

_last_asked: dict[str, float] = {}
_lock = threading.Lock()


def host_of(url: str) -> str:
    """The host and any unusual port. A site is the same with and without `www.`."""
    try:
        host = urlsplit(url).netloc.rpartition("@")[2].lower()
    except ValueError:
        raise SourceError("an address has no valid host; correct it") from None
    return host.removeprefix("www.").removesuffix(":443").removesuffix(":80")


def claim_turn(url: str, pause: float) -> float:
    """0 if the host may be asked now, or else the seconds to wait. Sources on one host share its pace."""
    host = host_of(url)
    with _lock:
        wait = max(0.0, _last_asked.get(host, -math.inf) + pause - time.monotonic())
        if not wait:
            _last_asked[host] = time.monotonic()
    return wait
