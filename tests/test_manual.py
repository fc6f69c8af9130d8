"""The demo, and the manual's commands, settings and links. Commands in `sh` blocks run on the demo."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

from costcast.cli import app
from flows.project.folder import parse_settings
from tests.projects import FILE_SOURCE, costcast

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def scripts(page):
    """Benchmarks take long, and need data that the project does not hold."""
    return [block for block in blocks(page, "sh") if "benchmarks" not in block]


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.stem)


@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_the_demo_runs_all_three_papers_and_has_a_record_and_a_real_alert(demo):
    assert {"hybrid", "pinn", "svr"} <= {model for (model,) in demo.sql("select model from model_forecasts")}
    assert demo.sql("select * from model_skips where is_failure") == []
    assert demo.one("select count(*) from accuracy where kind = 'live'") > 0
    assert demo.one("select count(*) from history where series = 'rebar' and status = 'imputed'") == 2
    assert "2026-02" in demo.alerts("inputs")[0]

    misfit, months = demo.sql("""
        select max(abs(total / value - 1)), count(*) from history join (
            select series, period, sum(value) as total from model_details
            where kind = 'component' and series = 'rebar' group by all
        ) using (series, period)
    """)[0]
    assert (misfit < 1e-9, months) == (True, 73)
    before = demo.outcome()
    assert costcast("demo", demo.root).returncode == 0
    assert demo.outcome() == before


@pytest.mark.slow
@pytest.mark.xdist_group("demo")
@each_page([page for page in PAGES if scripts(page)])
def test_the_commands_work(page, demo, tmp_path):
    for place in (tmp_path, tmp_path / "demo"):
        shutil.copytree(demo.root, place, dirs_exist_ok=True)
    prices = pd.read_csv(demo.root / "shanghai_prices.csv").pivot(
        index="period", columns="series", values="value"
    )
    prices.loc["2024-01":, ["rebar", "cement"]].to_excel(tmp_path / "prices.xlsx")
    ledger = prices.loc["2024-01"::3, ["rebar", "cement"]].stack().rename_axis(["date", "material"])
    ledger = ledger.reset_index(name="price").assign(supplier="Acme", quantity=20)
    ledger.to_excel(tmp_path / "purchases.xlsx", index=False)
    for bill in blocks(page, "csv")[:1]:
        (tmp_path / "bill.csv").write_text(bill)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for script in scripts(page):
        result = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, script + result.stderr
    if (restored := tmp_path / "restored").exists():
        forecasts = "select series, period, p50 from forecast_history where run_id <= 2 order by all"
        assert costcast("sql", "-C", restored, forecasts).stdout == demo.command("sql", forecasts).stdout


@pytest.mark.slow
@pytest.mark.xdist_group("demo")
def test_the_python_examples_that_need_a_project_work(demo, tmp_path, monkeypatch):
    shutil.copytree(demo.root, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    examples = [block for page in PAGES for block in blocks(page, "python") if "Project(" in block]
    assert examples
    for block in examples:
        exec(f"import costcast\n{block}", {})


@each_page([page for page in PAGES if blocks(page, "toml")])
def test_the_settings_are_valid(page):
    for block in blocks(page, "toml"):
        assert parse_settings(block if "[[source]]" in block else f"{block}\n{FILE_SOURCE}").source


@each_page(PAGES)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]


def test_every_command_is_in_the_manual():
    manual = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert [name for name in get_command(app).commands if f"`costcast {name}" not in manual] == []
