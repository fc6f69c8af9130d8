import csv
import subprocess
import sys
import tomllib
from datetime import date
from importlib.resources import files

import pytest
import tomli_w

from tests.projects import Folder
from tests.services.china import Bulletins
from tests.services.fetching import Fetcher, values
from tests.services.packs import TEN_DAY_PRODUCTS, serve_source
from tests.services.world_bank import serve_edition

PACKS = ["us", "china", "europe", "world"]


def load(pack):
    return tomllib.loads((files("costcast") / "packs" / f"{pack}.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("pack", PACKS)
def test_pack_needs_no_key_and_its_settings_name_series_that_arrive(site, pack):
    settings, found = load(pack), []
    assert "${" not in repr(settings)
    for source in settings["source"]:
        batch = Fetcher(**serve_source(site, source, "2026-05", "2026-07"))()
        assert batch.failures == []
        found += batch.series
    assert len(found) == len(set(found))
    assert (source["role"], {info.frequency for info in batch.series.values()}) == ("indicator", {"day"})
    assert set(settings["series"]) <= set(found)
    for link in ("inputs", "indicators", "drivers"):
        linked = {name for series in settings["series"].values() for name in series.get(link, ())}
        assert linked
        assert linked <= set(found)


@pytest.mark.slow
@pytest.mark.parametrize(("pack", "prices"), [("us", 33), ("china", 4), ("europe", 17), ("world", 11)])
def test_pack_runs_from_its_services_to_forecasts(site, tmp_path, pack, prices):
    settings = load(pack) | {"models": ["last_price", "drift"], "horizon": 3}
    settings["source"] = [serve_source(site, source, "2024-06", "2026-07") for source in settings["source"]]
    project = Folder(tmp_path)
    project.write(tomli_w.dumps(settings), "costcast.toml")
    assert project.ingest("2026-09-15").problems == []
    project.run("2026-09-15")
    assert project.sql("select count(distinct series), min(period) from forecasts") == [
        (prices, date(2026, 8, 1))
    ]
    stored = project.one("select count(*) from observations")
    assert project.ingest("2026-09-16").problems == []
    project.run("2026-09-16")
    assert project.one("select count(*) from observations") == stored


@pytest.mark.parametrize("pack", PACKS)
def test_trial_costs_one_request_a_source_or_one_for_each_step_of_a_crawl(site, pack):
    for source in load(pack)["source"]:
        fetch = Fetcher(**serve_source(site, source, "2024-05", "2026-07"))
        site.requests.clear()
        batch = fetch(is_trial=True)
        assert (batch.failures, batch.rows.empty) == ([], False)
        asked = [request for request in site.requests if request.path != "/robots.txt"]
        assert len(asked) == 1 + len(source.get("follow", ()))


def test_china_pack_reads_old_bulletins_and_joins_no_two_specifications(site):
    older = [
        "螺纹钢（Φ16-25mm，HRB400E）",
        "线材（Φ6.5mm，HPB300）",
        TEN_DAY_PRODUCTS[3],
        "浮法平板玻璃（4.8/5mm）",
    ]
    bulletins = Bulletins(site)
    path = bulletins.publish("2022-12", "上", dict.fromkeys(older, 300))
    site.routes[path] = site.routes[path].replace("trs_word_table", "MsoNormalTable")
    bulletins.publish("2025-12", "上", dict.fromkeys([*TEN_DAY_PRODUCTS[:4], older[3]], 310))
    bulletins.publish("2026-01", "上", dict.fromkeys(TEN_DAY_PRODUCTS, 320))
    fetch = Fetcher(**load("china")["source"][0] | {"base_url": site.url, "pause": 0})
    batch = fetch()
    assert batch.failures == []
    assert [list(values(batch, name).values()) for name in ("cement", "rebar", "glass")] == [
        [300, 310, 320],
        [310, 320],
        [320],
    ]


def test_us_pack_has_the_benchmark_series(shared):
    with (shared / "data/panels/us_series.csv").open(encoding="utf-8") as file:
        wanted = {row["series"] for row in csv.DictReader(file)}
    monthly = [source for source in load("us")["source"] if source["name"] != "markets"]
    assert {code for source in monthly for code in source["series"]} == wanted


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edition", "copper"), [("2025-12_code_row", 9648.17), ("2026-04", 9648.17), ("2026-07_rounded", 9648)]
)
def test_world_pack_reads_the_recorded_workbooks(site, shared, edition, copper):
    source = serve_source(site, load("world")["source"][0], "2026-05", "2026-07")
    serve_edition(site, edition, (shared / f"data/replies/worldbank/pink_{edition}.xlsx").read_bytes())
    batch = Fetcher(**source)()
    assert set(batch.series) == set(source["series"])
    assert values(batch, "copper")["2024-06-01"] == pytest.approx(copper, abs=0.005)
    assert "cents" in batch.series["plywood"].unit


def test_settings_of_sources_load_without_the_heavy_libraries():
    code = (
        "import sys; from cfingest.sources import SOURCES, source_class;"
        "[source_class(kind) for kind in SOURCES];"
        "print(*{'pandas', 'numpy', 'httpx', 'bs4'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "\n"
    )
