"""Sources are read side by side, and before the writer's lock is taken."""

import ast
import threading
from datetime import date
from pathlib import Path

import pytest

import flows
from flows.project.folder import load_project
from flows.project.lifecycle import start_run
from flows.steps.fetch import fetch_all
from flows.steps.store.sources import store
from tests.loopback import serve_site
from tests.projects import walks

WEB = '[[source]]\nname = "{0}"\nkind = "web"\npause = 0\nurl = "{1}/{0}.html"\n'


def test_sources_are_asked_at_once_and_while_another_holds_the_lock(project, site):
    both = threading.Barrier(2, timeout=30)

    def page(name):
        return lambda request: (both.wait(), walks(name).to_html())[1]

    with serve_site() as other:
        site.routes["/cement.html"], other.routes["/sand.html"] = page("cement"), page("sand")
        project.configure(sources=WEB.format("cement", site.url) + WEB.format("sand", other.url))
        loaded = load_project(project.root)
        with loaded.warehouse():
            fetched = fetch_all(loaded, date(2025, 1, 20))
    assert [found.summary for found in fetched] == ["36 values in 1 series, to 2024-12-01"] * 2


@pytest.mark.parametrize("last", ["2024-12", "2025-03"], ids=["all stored", "rows left for a later day"])
def test_a_read_that_another_run_has_overtaken_does_not_bring_old_values_back(project, last):
    prices = walks("cement", last=last)
    project.write(prices.drop("2024-12"))
    project.ingest("2025-01-20")
    project.write(prices)
    loaded = load_project(project.root)
    slow = fetch_all(loaded, date(2025, 1, 20))
    prices.loc["2024-12"] += 1
    project.write(prices)
    project.run("2025-01-20")
    with start_run(loaded, "ingest", date(2025, 1, 20)) as run:
        store(run, slow)
    project.run("2025-01-20")
    assert project.one("select count(*) from observations") == 36


def steps_of(module):
    tree = ast.parse((Path(flows.__file__).parent / module).read_text())
    (job,) = [node for node in tree.body if getattr(node, "name", "") == "refresh"]
    calls = [node for node in ast.walk(job) if isinstance(node, ast.Call) and node.args]
    steps = [
        call for call in calls if getattr(call.args[0], "id", "") == "run" and call.func.id != "show_run"
    ]
    return [call.func.id.removesuffix("_task") for call in sorted(steps, key=lambda call: call.lineno)]


def test_a_run_without_a_server_takes_the_flows_steps_in_the_flows_order():
    assert steps_of("local.py") == steps_of("refresh.py")
    assert steps_of("local.py")[0] == "store"
