"""A published project with every awkward kind of series, and a browser that notes what a page does wrong."""

import shutil
from contextlib import closing, contextmanager
from functools import cache

import pytest

from tests.projects import FILE_SOURCE, Folder, walks
from warehouse.snapshot import find_snapshot, open_snapshot

HOSTILE = [
    "<img src=x onerror=alert(1)>",
    "</script><!--<script>",
    "=CMD()",
    "{=1+1}",
    "'; drop table forecasts; --",
    "<r><t>x</t></r>",
    "[bold]{{ 7*7 }}",
]
CHINESE = "热轧带肋钢筋"
UNIT = "<b>yuan</b>/t"
SETTINGS = f"""
[[source]]
name = "Yearbook <i>"
kind = "file"
path = "annual.csv"

[[source]]
name = "survey"
kind = "file"
path = "quarterly.csv"

[series]
rebar = {{ title = "Rebar, 20 mm", unit = "{UNIT}" }}
cpi = {{ role = "indicator" }}
"""


@cache
def awkward_project(temporary):
    """Run in October 2024 and January 2025. It is built once, so tests must not change it."""
    project = Folder(temporary / "reported")
    project.configure(SETTINGS, sources=FILE_SOURCE, top='models = ["drift"]\nhorizon = 24')
    prices = walks("rebar", "old", "young", "margin", "cpi", CHINESE, *HOSTILE, first="2018-01")
    prices.loc["2023-05", "rebar"] = None
    prices.loc["2022-01":, "old"] = None
    prices.loc[:"2024-06", "young"] = None
    prices["margin"] -= 200
    prices["flat"] = 80
    prices.loc["2024-12", CHINESE] *= 1.4
    project.write(prices)
    years = (f"{year},{100 * 1.05 ** (year - 2005) + year % 3:.1f}" for year in range(2005, 2024))
    project.write("\n".join(["year,output", *years]), "annual.csv")
    quarters = (f"{2017 + at // 4}-Q{at % 4 + 1},{50 + at + at % 3}" for at in range(31))
    project.write("\n".join(["quarter,tender", *quarters]), "quarterly.csv")
    project.run("2024-10-20")
    project.run("2025-01-20")
    return project


@contextmanager
def editable_copy(project):
    """The snapshot's views as tables in memory, for a test to change."""
    with closing(open_snapshot(find_snapshot(project.root))) as snapshot:
        views = snapshot.execute("select view_name from duckdb_views() where not internal").fetchall()
        for (view,) in views:
            snapshot.execute(f"create table memory.{view} as from published.{view}")
        snapshot.execute("create schema memory.data; create table memory.data.alerts as from data.alerts")
        snapshot.execute("create table memory.data.relations as from data.relations")
        snapshot.execute("use memory")
        yield snapshot


def multiply_rebar(snapshot, count):
    """Leaves an editable copy with `count` series like rebar, called item0x and so on."""
    views = "series history forecasts forecast_reasons forecast_history model_forecasts accuracy"
    for view in views.split():
        snapshot.execute(
            f"create or replace table {view} as select rebar.* replace ('item' || range || 'x' as series) "
            f"from {view} as rebar, range({count}) where series = 'rebar'"
        )


@contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program)) as browser,
    ):
        yield browser


@contextmanager
def visiting(browser, path, width=1280, **options):
    """Fails on a console message, a script error, a dialog, or a request for anything but the file."""
    faults = []
    with closing(browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)) as page:
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda request: request.url.startswith(path.as_uri()) or faults.append(request.url)
        )
        page.goto(path.as_uri())
        yield page
    assert not faults


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth > innerWidth")
