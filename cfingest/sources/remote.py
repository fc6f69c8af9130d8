"""What every source on the network shares: its client, its hosts and the removal of its secrets."""

import re
from abc import abstractmethod
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from cfingest.batch import Batch, Context, SourceError
from cfingest.http.hosts import host_of
from cfingest.secrets import VARIABLE, conceal, expand_url, remove, secrets_in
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
        path = expand_url(path)
        if not self.base_url or ADDRESS.match(path):
            return path
        return f"{expand_url(self.base_url).rstrip('/')}/{path.lstrip('/')}"

    @property
    def home(self) -> str:
        """An address on the source's own host."""
        return self.address()

    def check_host(self, url: str) -> None:
        is_downgrade = url.startswith("http:") and self.home.startswith("https:")
        if is_downgrade and VARIABLE.search(self.model_dump_json()):
            raise SourceError("a link or redirect leads from https to http, where a key could be read")
        host = host_of(url)
        if host != host_of(self.home) and not any(
            fnmatchcase(host, host_of(f"//{name}")) for name in self.hosts
        ):
            raise SourceError(
                f'a link or redirect leads to another host; add "{host}" to `hosts` to allow it'
            )

    def fetch(self, context: Context) -> Batch | None:
        from cfingest.http.client import connect

        def hide(text: str) -> str:
            # Only this source's secrets: another's, such as a port number, could also be a price.
            return remove(text, secrets_in(self.model_dump()))

        def keep(reply: "Reply") -> None:
            text = hide(reply.content.decode(errors="surrogateescape"))
            context.keep(text.encode(errors="surrogateescape"), hide(reply.address))

        def shown(message: str) -> str:
            return " ".join(conceal(hide(message)).split())

        try:
            with connect(self.timeout, self.pause) as client:
                client.admit, client.keep = self.check_host, keep
                batch = self.read(client, context)
        except SourceError as error:
            raise type(error)(shown(str(error))) from None
        if batch is None:
            return None
        return replace(batch, failures=[*map(shown, batch.failures)], skipped=[*map(shown, batch.skipped)])
