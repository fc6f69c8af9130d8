"""What every source on the network shares: its client, its hosts and the removal of its secrets."""

import re
from abc import abstractmethod
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from cfingest.batch import Batch, Context, SourceError
from cfingest.secrets import VARIABLE, expand, redact
from cfingest.sources.base import Source

if TYPE_CHECKING:
    from cfingest.http.client import Client
    from cfingest.http.replies import Reply

ADDRESS = re.compile(r"https?://|\$\{", re.IGNORECASE)


def _check_address(address: str) -> str:
    if not ADDRESS.match(address):
        raise ValueError("must start with https:// or http://")
    return address


def check_url(url: str, base_url: str | None) -> None:
    if base_url is None and not ADDRESS.match(url):
        raise ValueError("`url` must start with https:// or http://")


def _check_key(key: str) -> str:
    if not VARIABLE.fullmatch(key):
        raise ValueError('must name an environment variable, as in "${MY_KEY}", so that no key is in a file')
    return key


Address = Annotated[str, AfterValidator(_check_address)]
Key = Annotated[str, AfterValidator(_check_key)]
Pause = Annotated[float, Field(ge=0, le=600)]  # seconds between requests
Text = Annotated[str, Field(min_length=1)]
# A table of `name = "id"`, or a list of ids that are their own names.
NamedIds = Annotated[
    dict[Text, Text],
    BeforeValidator(lambda ids: {str(code): code for code in ids} if isinstance(ids, list | tuple) else ids),
    Field(min_length=1),
]
# A date, or a year for its first day.
Start = Annotated[date, BeforeValidator(lambda start: f"{start}-01-01" if len(str(start)) == 4 else start)]


class RemoteSource(Source):
    base_url: Address | None = None
    hosts: tuple[str, ...] = ()  # further hosts that links and redirects may lead to
    timeout: float = Field(600, gt=0, le=86_400)  # seconds for one whole fetch
    pause: Pause = 0.5

    @abstractmethod
    def read(self, client: "Client", context: Context) -> Batch | None:
        """`fetch`, given a client."""

    def address(self, path: str = "") -> str:
        """A path under `base_url`, or a whole address, with its variables expanded."""
        path = expand(path)
        if not self.base_url or ADDRESS.match(path):
            return path
        return f"{expand(self.base_url).rstrip('/')}/{path.lstrip('/')}"

    @property
    def home(self) -> str:
        """An address on the source's own host."""
        return self.address()

    def check_host(self, url: str) -> None:
        is_downgrade = url.startswith("http:") and self.home.startswith("https:")
        if is_downgrade and VARIABLE.search(self.model_dump_json()):
            raise SourceError("a link or redirect leads from https to http, where a key could be read")
        host = _host(url)
        if host != _host(self.home) and not any(fnmatchcase(host, _host(f"//{name}")) for name in self.hosts):
            raise SourceError(
                f'a link or redirect leads to another host; add "{host}" to `hosts` to allow it'
            )

    def fetch(self, context: Context) -> Batch | None:
        from cfingest.http.client import connect

        def keep(reply: "Reply") -> None:
            # Only this source's secrets: another's, such as a port number, could also be a price.
            text = redact(reply.content.decode(errors="surrogateescape"), self.model_dump_json())
            context.keep(text.encode(errors="surrogateescape"), reply.address)

        try:
            with connect(self.timeout, self.pause) as client:
                client.admit, client.keep = self.check_host, keep
                batch = self.read(client, context)
        except SourceError as error:
            raise type(error)(_shown(str(error))) from None
        if batch is None:
            return None
        failures = [_shown(failure) for failure in batch.failures]
        return replace(batch, failures=failures, skipped=[_shown(note) for note in batch.skipped])


def _shown(message: str) -> str:
    return " ".join(redact(message).split())


def _host(url: str) -> str:
    """The host and any unusual port. A site is the same with and without `www.`."""
    try:
        host = urlsplit(url).netloc.rpartition("@")[2].lower()
    except ValueError:
        raise SourceError("an address has no valid host; correct it") from None
    return host.removeprefix("www.").removesuffix(":443").removesuffix(":80")
