"""`costcast serve` and prefect.yaml, on a real Prefect server. One service serves all these tests."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil
import pytest

from cfingest.http.client import ATTEMPTS
from flows.service.environment import NO_TELEMETRY
from tests.loopback import Reply, serve_site
from tests.projects import COSTCAST, Folder, walks

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("prefect")]

KEY = "s3cr3t-k3y-of-the-site"


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if found := condition():
                return found
        except (httpx.TransportError, FileNotFoundError):
            pass
        time.sleep(0.5)
    raise AssertionError("waited in vain")


class Service:
    def __init__(self, project, site, proxy):
        self.project, self.site, self.proxy = project, site, proxy
        with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_server(("127.0.0.1", 0)) as other:
            self.port, self.web_port = probe.getsockname()[1], other.getsockname()[1]
        self.api = f"http://127.0.0.1:{self.port}/api"
        self.log = project.root / "serve.log"
        environment = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith("PREFECT") and not k.upper().endswith("_PROXY")
        }
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [
                    *COSTCAST,
                    "serve",
                    "-C",
                    project.root,
                    f"--port={self.port}",
                    f"--web-port={self.web_port}",
                ],
                env={
                    **environment,
                    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), proxy.url),
                    "SITE_KEY": KEY,
                    "PREFECT_RUNNER_POLL_FREQUENCY": "2",
                },
                stdout=log,
                stderr=log,
            )

    @property
    def login(self):
        return (self.project.root / "state/prefect/login").read_text()

    def find(self, kind, **filters):
        reply = httpx.post(f"{self.api}/{kind}/filter", json=filters, auth=tuple(self.login.split(":")))
        return reply.json() if reply.is_success else []

    def completed(self):
        return self.find("flow_runs", flow_runs={"state": {"type": {"any_": ["COMPLETED"]}}})

    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    project, prices = Folder(tmp_path_factory.mktemp("served") / "city"), walks("cement", "sand")
    with serve_site() as site, serve_site() as proxy:
        site.routes |= {"/prices.html": prices.to_html(), "/hook": "ok"}
        web = '[[source]]\nname = "{}"\nkind = "web"\npause = 0\narchived = true\nurl = "{}/{}"\n'
        sources = web.format("bulletin", site.url, "prices.html") + web.format(
            "gone", site.url, "no?key=${SITE_KEY}"
        )
        settings = f'[alerts]\nurls = ["json://{site.address}/hook"]\n[schedule]\nrefresh = "* * * * *"'
        project.configure(sources=sources.split("\n[[source]]")[0] + "\n")
        project.run()
        prices.loc["2025-01"] = prices.iloc[-1] * [1.5, 1]
        site.routes["/prices.html"] = prices.to_html()
        project.configure(settings, sources=sources)
        service = Service(project, site, proxy)
        yield service
        service.process.terminate()
        service.process.wait(60)


def test_a_scheduled_run_scrapes_publishes_and_delivers(service):
    first = min(until(service.completed), key=lambda run: run["start_time"])
    assert first["auto_scheduled"]
    assert first["state"]["name"] == "Partial"
    assert service.project.one("select max(origin)::varchar from forecasts") == "2025-01-01"
    digest = json.loads(next(request for request in service.site.requests if request.path == "/hook").body)
    assert "cement came in at" in digest["message"]
    assert "Source 'gone' failed" in digest["message"]

    def tasks():
        found = service.find("task_runs", flow_runs={"id": {"any_": [first["id"]]}})
        states = {re.sub(r"-\w{3}$", "", task["name"]): task["state_type"] for task in found}
        return states.get("tidy") == "COMPLETED" and states

    states = until(tasks)
    assert (states["fetch bulletin"], states["fetch gone"], states["publish"]) == (
        "COMPLETED",
        "FAILED",
        "COMPLETED",
    )
    artifacts = json.dumps(service.find("artifacts"))
    assert "cement" in artifacts
    assert "74 values in 2 series" in artifacts


def test_drift_starts_a_retrain_at_once(service):
    until(lambda: any(run["parameters"].get("only_drifted") for run in service.completed()))
    assert service.project.sql("select series, retrained_at is not null from retrains") == [("cement", True)]


def test_the_server_wants_its_password_and_no_log_has_a_secret(service):
    until(service.completed)
    assert httpx.post(f"{service.api}/flow_runs/filter").status_code == 401
    foreign = {"Origin": "http://elsewhere.example", "Access-Control-Request-Method": "POST"}
    assert (
        "access-control-allow-origin" not in httpx.options(f"{service.api}/flows/", headers=foreign).headers
    )
    logs = json.dumps(until(lambda: service.find("logs"))) + service.log.read_text()
    assert "gone" in logs
    assert KEY not in logs
    assert service.proxy.requests == []
    assert service.login.split(":")[1] not in logs


@pytest.fixture
def environment(service, project, tmp_path):
    """That of a client of the running server, with a project of its own that has not run yet."""
    until(service.completed)
    project.write(walks("steel"))
    return {
        **os.environ,
        **NO_TELEMETRY,
        "PREFECT_HOME": str(tmp_path / "home"),
        "PREFECT_API_URL": service.api,
        "PREFECT_API_AUTH_STRING": service.login,
        "COSTCAST_PROJECT": str(project.root),
    }


def test_a_second_project_in_a_folder_of_the_same_name_takes_nothing_over(service, environment, tmp_path):
    twin = Folder(tmp_path / "city")
    twin.write(walks("steel"))
    with subprocess.Popen([*COSTCAST, "serve", "-C", twin.root], env=environment) as second:
        try:
            until(lambda: any(run["parameters"]["project"] == str(twin.root) for run in service.completed()))
        finally:
            second.send_signal(signal.SIGINT)
    assert second.returncode == 0
    assert not (twin.root / "state/prefect").exists()
    served = [found["parameters"]["project"] for found in service.find("deployments")]
    assert (served.count(str(service.project.root)), served.count(str(twin.root))) == (2, 2)

    twin.configure(top='name = "city"')
    refused = twin.command("serve", env=environment)
    assert (refused.returncode, "already served as 'city'" in refused.stderr) == (2, True)


def test_an_outage_is_tried_again_and_a_lasting_fault_is_not(service, project, environment, site):
    failures = iter([Reply("busy", 503)] * ATTEMPTS)
    site.routes["/back.html"] = lambda request: next(failures, walks("lime").to_html())
    web = '[[source]]\nname = "{0}"\nkind = "web"\npause = 0\nurl = "{1}/{0}.html"\n'
    project.configure(sources=web.format("back", site.url) + web.format("gone", site.url))
    flow = (
        f"import stamina, sys; stamina.set_testing(True, attempts={ATTEMPTS});"
        "from flows.refresh import refresh; refresh(sys.argv[1])"
    )
    subprocess.run([sys.executable, "-c", flow, project.root], env=environment, check=True, timeout=300)
    assert project.sql("select source, error is null from sources") == [("back", True), ("gone", False)]
    assert [request.path for request in site.requests].count("/gone.html") == 1


def test_prefect_yaml_deploys_to_a_worker(service, project, environment):
    for arguments in (
        "work-pool create costcast --type process",
        "--no-prompt deploy --all",
        "deployment run costcast/refresh",
        "worker start --pool costcast --run-once",
    ):
        command = [sys.executable, "-m", "prefect", *arguments.split()]
        subprocess.run(command, env=environment, cwd=Path(__file__).parents[2], check=True, timeout=300)
    until(lambda: any(run["parameters"]["project"] == str(project.root) for run in service.completed()))
    assert project.one("select count(*) from forecasts") == 6


def test_a_dead_server_is_replaced_and_sigterm_stops_everything(service):
    until(service.completed)
    next(child for child in service.family() if "server" in child.cmdline()).kill()
    until(lambda: "Starting again" in service.log.read_text())
    before = len(until(service.completed))
    until(lambda: len(service.completed()) > before)
    assert "cement" in until(lambda: httpx.get(f"http://127.0.0.1:{service.web_port}/api/forecasts.csv").text)

    family = service.family()
    service.process.send_signal(signal.SIGTERM)
    assert service.process.wait(60) == 0
    assert not [child for child in psutil.wait_procs(family, 5)[1] if child.status() != psutil.STATUS_ZOMBIE]
