"""The one HTTP client: deadline, retries, pacing, conditional requests and limits."""

import logging
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from importlib.metadata import version
from typing import Any

import anyio
import httpx
import stamina
from anyio.from_thread import BlockingPortal, start_blocking_portal

from cfingest.batch import SourceError
from cfingest.http.failures import StopError, UnavailableError
from cfingest.http.hosts import claim_turn, host_of
from cfingest.http.replies import Reply, status_text
from cfingest.secrets import conceal, redact, show_address

PRODUCT = "costcast"
# The library's own token comes first, since FRED is reported to stall clients that it does not know.
USER_AGENT = f"python-httpx/{httpx.__version__} {PRODUCT}/{version('costcast')}"
MAX_BYTES = 100_000_000  # of one reply, after any compression is undone
MAX_REDIRECTS = 5
ATTEMPTS = 4
SILENCE_SECONDS = 30.0
MAX_RETRY_AFTER_SECONDS = 120.0
UNIX_TIME_FROM = 1e9  # a larger Retry-After is a moment, not a wait
PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524}  # 52x are Cloudflare's
PUBLIC_HEADERS = {"accept", "accept-encoding", "host", "if-modified-since", "if-none-match", "user-agent"}

_trusted_authorities = cache(httpx.create_ssl_context)  # loading them costs more than most requests


class _PassingError(SourceError):
    """A failure that may be gone in a moment."""

    def __init__(self, message: str, status: int | None = None, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds
        self.is_rate_limit = status == 429 or bool(wait_seconds)


@dataclass
class Client:
    """Blocking requests that run on an event loop, where a deadline can cut off even trickling headers."""

    portal: BlockingPortal
    session: httpx.AsyncClient
    timeout: float
    pause: float
    admit: Callable[[str], None] = lambda url: None  # raises for an address that must not be asked
    keep: Callable[[Reply], None] = lambda reply: None
    started: float = field(default_factory=time.monotonic)
    answered: float = float("-inf")

    def request(self, method: str, url: str, **options: Any) -> Reply:
        """Send a request, with httpx's options. The reply may have a lasting error status, such as 404."""
        try:
            params = options.pop("params", None)
            target = httpx.URL(url).copy_merge_params(params) if params else url
            request = self.session.build_request(method, target, **options)
        except (httpx.InvalidURL, ValueError):
            raise SourceError(f"{show_address(url)}: not a valid address or header") from None
        for _ in range(MAX_REDIRECTS + 1):
            self.admit(str(request.url))
            reply, redirect = self._send(request)
            if redirect is None:
                return reply
            request = _without_secrets(redirect, request)
        raise SourceError(f"{show_address(url)}: more than {MAX_REDIRECTS} redirects; check the address")

    def fetch(self, method: str, url: str, **options: Any) -> Reply:
        """`request`, for data: the reply is archived."""
        reply = self.request(method, url, **options)
        if reply.status == 200 and reply.content:
            self.keep(reply)
        return reply

    def get_if_changed(self, url: str, validators: Mapping[str, str], **options: Any) -> Reply | None:
        """`fetch`, or None if the content is still the one that `validators` came from."""
        conditions = {"If-None-Match": "etag", "If-Modified-Since": "last-modified"}
        headers = {header: validators[name] for header, name in conditions.items() if name in validators}
        reply = self.request("GET", url, headers=headers | options.pop("headers", {}), **options)
        if validators and (reply.status == 304 or reply.validators["sha256"] == validators.get("sha256")):
            return None
        if reply.status == 200 and reply.content:
            self.keep(reply)
        return reply

    def wait(self, seconds: float) -> None:
        """Put off the next request. The deadline still holds."""
        self.answered += seconds

    @property
    def seconds_left(self) -> float:
        return self.started + self.timeout - time.monotonic()

    def _send(self, request: httpx.Request) -> tuple[Reply, httpx.Request | None]:
        address = conceal(show_address(str(request.url)))
        try:
            for attempt in stamina.retry_context(
                _backoff, ATTEMPTS, timeout=max(self.seconds_left, 0.001), wait_initial=1, wait_max=20
            ):
                with attempt:
                    return self.portal.call(self._exchange, request, address)
        except _PassingError as error:
            if error.is_rate_limit:
                raise StopError(f"{error}; it is asked again at the next run") from None
            raise UnavailableError(f"{error}; it is asked again at the next run") from None
        except TimeoutError:
            pass
        raise StopError(
            f"{address}: the source's {self.timeout:g} seconds ran out; raise `timeout` if it is just slow"
        )

    async def _exchange(self, request: httpx.Request, address: str) -> tuple[Reply, httpx.Request | None]:
        try:
            with anyio.fail_after(self.seconds_left):
                await anyio.sleep(max(0.0, self.answered + self.pause - time.monotonic()))
                while seconds := claim_turn(str(request.url), self.pause):
                    await anyio.sleep(seconds)
                response = await self.session.send(request, stream=True)
                try:
                    content = await _read_body(response, address)
                finally:
                    await response.aclose()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise _transport_error(error, address) from None
        finally:
            self.answered = time.monotonic()
        if response.status_code in PASSING_STATUSES:
            wait = _retry_after(response.headers)
            asked = f", and it asks for a wait of {wait:.0f} seconds" if wait else ""
            raise _PassingError(
                f"{address}: {status_text(response.status_code)}{asked}", response.status_code, wait
            )
        return Reply(str(request.url), response.status_code, response.headers, content), response.next_request


@contextmanager
def connect(timeout: float, pause: float = 0.0) -> Iterator[Client]:
    """A client that has `timeout` seconds for all its requests, and waits `pause` seconds between them."""
    logging.getLogger("httpx").addFilter(_redact_record)
    session = httpx.AsyncClient(
        headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"},
        timeout=SILENCE_SECONDS,
        verify=_trusted_authorities(),
    )
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(session):
        yield Client(portal, session, timeout, pause)


def download(url: str, timeout: float = 120.0) -> bytes:
    """The content at an address, which may be empty."""
    with connect(timeout) as client:
        reply = client.request("GET", url)
    if not httpx.codes.is_success(reply.status):
        raise reply.error("")
    return reply.content


def _without_secrets(redirect: httpx.Request, origin: httpx.Request) -> httpx.Request:
    """Any header or body may hold a key, so neither follows a redirect to another host or out of TLS."""
    is_downgrade = (origin.url.scheme, redirect.url.scheme) == ("https", "http")
    if host_of(str(redirect.url)) == host_of(str(origin.url)) and not is_downgrade:
        return redirect
    if redirect.method != "GET":
        raise SourceError(
            f"{show_address(str(origin.url))} redirects to {show_address(str(redirect.url))}; a request's "
            "body is not passed on to another host. If the service has moved, set its new address"
        )
    headers = {name: value for name, value in redirect.headers.items() if name in PUBLIC_HEADERS}
    return httpx.Request("GET", redirect.url, headers=headers, extensions=redirect.extensions)


async def _read_body(response: httpx.Response, address: str) -> bytes:
    too_large = SourceError(f"{address}: the reply is larger than {MAX_BYTES // 10**6} MB; ask for less")
    if "," in response.headers.get("Content-Encoding", ""):  # one chunk could unpack to gigabytes
        raise SourceError(f"{address}: the reply is compressed more than once, which is refused")
    if int(response.headers.get("Content-Length", 0)) > MAX_BYTES:
        raise too_large
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_BYTES:
            raise too_large
    return bytes(content)


def _transport_error(error: Exception, address: str) -> SourceError:
    if isinstance(error, httpx.TimeoutException):
        return _PassingError(f"{address}: no answer for {SILENCE_SECONDS:g} seconds")
    if _is_untrusted(error):
        return UnavailableError(
            f"{address}: its TLS certificate is not trusted; for a private authority, set SSL_CERT_FILE"
        )
    if isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError | httpx.ProxyError):
        return _PassingError(redact(f"{address}: the connection failed ({error!r})"))
    return SourceError(redact(f"{address}: {error}"))


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _backoff(error: BaseException) -> bool | float:
    if not isinstance(error, _PassingError):
        return False
    if not error.wait_seconds:
        return True
    return error.wait_seconds if error.wait_seconds <= MAX_RETRY_AFTER_SECONDS else False


def _retry_after(headers: httpx.Headers) -> float | None:
    """RFC 9110, 10.2.3: seconds, or a date by the server's own clock. Some send a fraction or a Unix time."""
    stated = headers.get("Retry-After", "")
    now = _timestamp(headers.get("Date", "")) or time.time()
    if number := re.fullmatch(r"(\d+(?:\.\d*)?)(?:,.*)?", stated):  # a proxy may repeat the header
        seconds = float(number[1])
        return seconds if seconds < UNIX_TIME_FROM else max(0.0, seconds - now)
    moment = _timestamp(stated)
    return moment and max(0.0, moment - now)


def _timestamp(http_date: str) -> float | None:
    parts = parsedate_tz(http_date)
    return mktime_tz(parts) if parts and parts[0] < 10_000 else None


def _redact_record(record: logging.LogRecord) -> bool:
    """httpx logs every address that it asks."""
    record.msg, record.args = conceal(show_address(record.getMessage())), None
    return True
