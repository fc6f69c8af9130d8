import asyncio
import contextlib
import gzip
import itertools
import logging
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest
import trustme

from cfingest.batch import SourceError
from cfingest.http import client as http
from cfingest.http.client import connect, download
from cfingest.http.failures import StopError
from cfingest.secrets import expand
from tests.loopback import Reply, Site, serve_site
from tests.services.fetching import without_waits


def in_turn(*replies):
    replies = iter(replies)
    return lambda request: next(replies)


def drip():
    while True:
        time.sleep(0.02)
        yield b"x"


def test_download_names_the_product_and_follows_redirects(site):
    site.routes |= {"/old": Reply(status=301, headers={"Location": "/new"}), "/new": "prices"}
    assert download(f"{site.url}/old") == b"prices"
    assert site.requests[0].headers["user-agent"].startswith(f"python-httpx/{httpx.__version__} costcast/")


def test_download_accepts_an_empty_answer_as_heartbeats_give(site):
    site.routes["/"] = Reply(status=204)
    assert download(site.url) == b""


def test_download_works_inside_an_event_loop(site):
    async def call():
        return download(site.url)

    site.routes["/"] = "prices"
    assert asyncio.run(call()) == b"prices"


def test_passing_failures_are_retried(site):
    site.routes["/"] = in_turn(
        Reply(status=503), Reply(iter([b"cut"]), headers={"Content-Length": "9"}), "ok"
    )
    with without_waits():
        assert download(site.url) == b"ok"


@pytest.mark.parametrize(
    ("status", "requests"), [(500, 4), (520, 4), (522, 4), (524, 4), (404, 1), (400, 1), (403, 1)]
)
def test_lasting_failure_is_named_after_bounded_tries(site, status, requests):
    site.routes["/"] = Reply("no", status)
    with without_waits(), pytest.raises(SourceError, match=f"HTTP {status}"):
        download(site.url)
    assert len(site.requests) == requests


def test_retry_after_is_waited_for(site):
    site.routes["/"] = in_turn(Reply(status=429, headers={"Retry-After": "2"}), "ok")
    started = time.monotonic()
    assert download(site.url) == b"ok"
    assert time.monotonic() - started >= 2


@pytest.mark.parametrize("is_date", [False, True])
def test_long_retry_after_is_left_to_the_next_run(site, is_date):
    wait = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True) if is_date else "3600"
    site.routes["/"] = Reply(status=429, headers={"Retry-After": wait})
    with pytest.raises(StopError, match=r"wait of 3[56]\d\d seconds"):
        download(site.url)
    assert len(site.requests) == 1


@pytest.mark.parametrize("route", [lambda request: Reply(drip()), lambda request: time.sleep(5)])
def test_reply_that_trickles_or_hangs_ends_at_the_deadline(site, route):
    site.routes["/"] = route
    started = time.monotonic()
    with pytest.raises(StopError, match=r"0\.3 seconds ran out"):
        download(site.url, timeout=0.3)
    assert time.monotonic() - started < 4


def test_headers_that_trickle_end_at_the_deadline():
    def answer():
        with server.accept()[0] as connection, contextlib.suppress(OSError):
            for chunk in itertools.chain([b"HTTP/1.1 200 OK\r\nX: "], drip()):
                connection.sendall(chunk)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer, daemon=True).start()
        with pytest.raises(StopError, match="ran out"):
            download(f"http://127.0.0.1:{server.getsockname()[1]}", timeout=0.3)


def test_silence_is_retried_within_the_deadline(site, monkeypatch):
    monkeypatch.setattr(http, "SILENCE_SECONDS", 0.5)
    site.routes["/"] = lambda request: time.sleep(5) if len(site.requests) == 1 else "ok"
    with without_waits():
        assert download(site.url) == b"ok"


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"x" * 1_000_001),
        Reply(itertools.repeat(b"x" * 65536)),
        Reply(gzip.compress(b"x" * 1_000_001), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["stated", "endless", "packed"],
)
def test_reply_past_the_size_limit_is_refused(site, monkeypatch, reply):
    monkeypatch.setattr(http, "MAX_BYTES", 1_000_000)
    site.routes["/"] = reply
    with pytest.raises(SourceError, match="larger than 1 MB"):
        download(site.url)


def test_twice_compressed_reply_is_refused(site):
    site.routes["/"] = Reply(gzip.compress(gzip.compress(b"x")), headers={"Content-Encoding": "gzip, gzip"})
    with pytest.raises(SourceError, match="more than once"):
        download(site.url)


def test_endless_redirects_are_cut_off(site):
    site.routes["/"] = Reply(status=302, headers={"Location": "/"})
    with pytest.raises(SourceError, match="more than 5 redirects"):
        download(site.url)


def test_untrusted_certificate_is_refused():
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with Site() as site:
        site.socket = context.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.handle_request, daemon=True).start()
        with pytest.raises(SourceError, match="certificate is not trusted"):
            download(f"https://{site.address}")


def test_unchanged_content_is_recognised_with_or_without_validators(site):
    site.routes["/plain"] = Reply("prices", headers={"ETag": '"é"'})
    site.routes["/tagged"] = lambda request: (
        Reply(status=304)
        if request.headers.get("if-none-match") == '"1"'
        else Reply("a", headers={"ETag": '"1"'})
    )
    with connect(30) as client:
        for url in (f"{site.url}/plain", f"{site.url}/tagged"):
            assert client.get_if_changed(url, client.get_if_changed(url, {}).validators) is None
        assert client.get_if_changed(f"{site.url}/plain", {"sha256": "other"}).content == b"prices"
    assert site.requests[3].headers["if-none-match"] == '"1"'


def test_requests_are_paced(site):
    times = []
    site.routes["/"] = lambda request: times.append(time.monotonic()) or "ok"
    with connect(30, pause=0.2) as client:
        client.request("GET", site.url)
        client.request("GET", site.url)
    assert times[1] - times[0] >= 0.2


def test_clients_in_threads_share_a_hosts_pace(site):
    def ask(_):
        with connect(30, pause=0.2) as client:
            return client.request("GET", site.url).content

    site.routes["/"] = "ok"
    started = time.monotonic()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [b"ok"] * 4
    assert time.monotonic() - started >= 0.6


def test_key_and_password_reach_neither_error_nor_log(site, monkeypatch, caplog):
    monkeypatch.setenv("KEY", "top/secret key")
    caplog.set_level(logging.DEBUG)
    site.routes["/"] = Reply(status=500)
    with without_waits(), pytest.raises(SourceError) as failure:
        download(expand(f"http://me:hunter2@{site.address}/?key=${{KEY}}"))
    shown = f"{failure.getrepr(style='native')} {[vars(record) for record in caplog.records]}"
    assert "key=***" in caplog.text
    assert "secret%20key" not in shown
    assert "hunter2" not in f"{failure.value} {caplog.text}"


@pytest.mark.parametrize("url", ["prices", "ftp://127.0.0.1/prices", "http://127.0.0.1:port/"])
def test_malformed_address_is_a_source_error(url):
    with pytest.raises(SourceError):
        download(url)


@pytest.mark.parametrize(
    ("stated", "seconds"),
    [
        ("30", 30),
        ("1.5", 1.5),
        ("30, 30", 30),
        ("Sun, 06 Nov 1994 08:50:00 GMT", 60),
        ("Sunday, 06-Nov-94 08:50:00 GMT", 60),
        ("Sun Nov  6 08:50:00 1994", 60),
        ("Sun, 06 Nov 1994 08:00:00 GMT", 0),
        ("1000000060", 1000000060 - 784111740),
        ("soon", None),
    ],
)
def test_each_form_of_retry_after_is_read_by_the_servers_clock(stated, seconds):
    headers = httpx.Headers({"Retry-After": stated, "Date": "Sun, 06 Nov 1994 08:49:00 GMT"})
    assert http._retry_after(headers) == seconds


def test_key_header_follows_a_redirect_within_its_host_only(site):
    with serve_site() as other, connect(30) as client:
        site.routes["/"] = Reply(status=302, headers={"Location": "/moved"})
        site.routes["/moved"] = Reply(status=307, headers={"Location": other.url})
        other.routes["/"] = "prices"
        reply = client.request("GET", site.url, headers={"X-Api-Key": "k3y", "Accept": "text/csv"})
    assert (reply.content, site.requests[1].headers["x-api-key"]) == (b"prices", "k3y")
    assert "k3y" not in repr(other.requests)
    assert other.requests[0].headers["accept"] == "text/csv"


@pytest.mark.parametrize("status", [307, 308])
def test_body_follows_a_redirect_within_its_host_only(site, status):
    with serve_site() as other, connect(30) as client:
        site.routes["/"] = Reply(status=status, headers={"Location": "/moved"})
        site.routes["/moved"] = Reply(status=status, headers={"Location": other.url})
        with pytest.raises(SourceError, match="set its new address"):
            client.request("POST", site.url, json={"key": "k3y"})
    assert (b"k3y" in site.requests[1].body, other.requests) == (True, [])
