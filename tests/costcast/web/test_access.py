"""Addresses other than loopback are only ever text here: none is bound or called."""

import re
import signal
import socket
import subprocess

import httpx
import pytest

from costcast.web.access import HOSTS, PASSWORD, Access
from flows.project.errors import UsageError
from tests.projects import COSTCAST

PATHS = ["/", "/explain?series=rebar", "/forecasts.xlsx", "/data", "/api/forecasts.csv", "/basket", "/none"]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.delenv(PASSWORD, raising=False)
    monkeypatch.delenv(HOSTS, raising=False)
    return monkeypatch


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "prices.example", "127.0.0.1.example"])
def test_any_host_but_loopback_needs_the_password(environment, host):
    with pytest.raises(UsageError, match=PASSWORD):
        Access.for_host(host)
    environment.setenv(PASSWORD, "secret")
    assert Access.for_host(host).is_shared


@pytest.mark.parametrize("host", ["127.0.0.1", "::1", "LocalHost"])
def test_loopback_needs_none_unless_a_proxy_gives_it_another_name(environment, host):
    assert Access.for_host(host) == Access()
    environment.setenv(HOSTS, "prices.example")
    with pytest.raises(UsageError, match=PASSWORD):
        Access.for_host(host)


def test_a_shared_site_answers_to_addresses_the_machines_name_and_those_listed(environment):
    environment.setenv(PASSWORD, "secret")
    environment.setenv(HOSTS, "Prices.example, other.example:8443")
    access = Access.for_host("0.0.0.0")
    known = ["192.0.2.7:4280", "[2001:db8::1]", socket.gethostname(), "prices.example", "other.example"]
    assert all(map(access.knows, known))
    assert not any(map(access.knows, ["", "evil.example", "prices.example.evil.example", "[::1"]))


def test_another_name_in_the_host_header_is_refused(web):
    for path in PATHS:
        for name in ("evil.example", "localhost.evil.example:80", "192.0.2.7"):
            assert web.get(path, headers={"Host": name}).status_code == 400
    for name in ("localhost:4280", "[::1]:4280", "127.0.0.1"):
        assert web.get("/api/series.csv", headers={"Host": name}).status_code == 200


def test_the_password_guards_every_address_with_any_user_name(awkward, start):
    web = start(awkward.root, Access(password="钢:é pass"))
    for path in PATHS:
        reply = web.get(path)
        assert (reply.status_code, reply.headers["www-authenticate"][:5]) == (401, "Basic")
    assert web.post("/basket", files={"file": b"item"}).status_code == 401
    for wrong in ("Basic", "Basic ???a", "Bearer x", "Basic é".encode()):
        assert web.get("/data", headers={"Authorization": wrong}).status_code == 401
    assert web.get("/data", auth=("钢:é pass", "")).status_code == 401
    for user in ("", "李"):
        assert web.get("/data", auth=(user, "钢:é pass")).status_code == 200


def test_a_wrong_folder_or_a_port_in_use_is_named(awkward, invoke, tmp_path):
    assert "neither a project" in invoke("web", "-C", tmp_path, status=2).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for command in (["web", "--port", port], ["serve", "--web-port", port]):
            assert f"cannot listen on port {port}" in invoke(*command, "-C", awkward.root, status=1).err


@pytest.mark.slow
def test_the_command_serves_on_loopback_with_the_password_until_told_to_stop(awkward, environment):
    environment.setenv(PASSWORD, "secret")
    command = [*COSTCAST, "web", "-C", awkward.root, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            with httpx.Client(trust_env=False, timeout=120) as client:
                assert client.get(address).status_code == 401
                assert "Rebar, 20 mm" in client.get(address, auth=("a", "secret")).text
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
