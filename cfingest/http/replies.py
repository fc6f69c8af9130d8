"""A server's reply, and the telling of a block or an error page from data."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from email.message import Message
from typing import Any
from urllib.parse import unquote

import httpx

from cfingest.batch import SourceError
from cfingest.http.failures import StopError, UnavailableError
from cfingest.secrets import redact, show_address

CHALLENGE = re.compile(
    r"enable javascript|captcha|just a moment|checking your browser|access denied"
    r"|验证码|安全验证|[开启]{2}\s*javascript|启用\s*javascript",
    re.IGNORECASE,
)
CHALLENGE_BYTES = 50_000  # a longer page is a real one that merely uses such words


@dataclass(frozen=True)
class Reply:
    url: str = field(repr=False)  # after redirects; it may hold a key, so messages use `address`
    status: int
    headers: httpx.Headers = field(repr=False)
    content: bytes = field(repr=False)

    @property
    def address(self) -> str:
        return show_address(self.url)

    @property
    def charset(self) -> str | None:
        return self._header("Content-Type").get_content_charset()

    @property
    def file_name(self) -> str:
        return unquote(self._header("Content-Disposition").get_filename(""))

    def _header(self, name: str) -> Message:
        message = Message()
        message[name] = self.headers.get(name, "")
        return message

    @property
    def is_markup(self) -> bool:
        return self.content[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", errors="replace")

    @property
    def validators(self) -> dict[str, str]:
        """What `Client.get_if_changed` needs to know of this reply next time."""
        stated = {name: self.headers.get(name, "") for name in ("etag", "last-modified")}
        known = {name: text for name, text in stated.items() if text and text.isascii()}  # or unsendable
        return known | {"sha256": hashlib.sha256(self.content).hexdigest()}

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except (ValueError, RecursionError):
            raise self.error("the reply is not JSON; check the address") from None

    def check(self) -> "Reply":
        """Pass on a successful reply that has content."""
        if not httpx.codes.is_success(self.status) or not self.content.strip():
            raise self.error("the reply is empty")
        return self

    def check_not_challenge(self) -> None:
        """Call this only on a reply that lacks what was wanted: good pages ask for JavaScript too."""
        is_small_page = len(self.content) < CHALLENGE_BYTES and self.is_markup
        is_challenge = is_small_page and CHALLENGE.search(self.text)
        if is_challenge or self.status == 403:
            raise (StopError if is_challenge else UnavailableError)(
                f"{self.address}: blocked by the site (HTTP {self.status}, a refusal or a challenge page); "
                "it is asked again at the next run, and a longer `pause` may help"
            )

    def error(self, cause: str) -> SourceError:
        """The failure of a reply that is not what was wanted. A block or an error status explains it best."""
        self.check_not_challenge()
        if not httpx.codes.is_success(self.status):
            cause = f"{status_text(self.status)}; check the address"
        return SourceError(redact(f"{self.address}: {cause}"))


def status_text(status: int) -> str:
    return f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
