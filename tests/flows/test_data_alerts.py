"""Spikes are named and not leaned on, and one cause is one alert."""

from datetime import date

import pandas as pd
import pytest

import costcast
from cfmodels.series import Origin, to_month
from flows.modelling.history import History
from flows.project.folder import load_project
from tests.projects import Folder, walks

pytestmark = pytest.mark.slow

OPEN = "select kind, series from alerts where resolved_at is null order by all"


def test_a_spike_that_came_back_is_stored_named_and_not_leaned_on(project, tmp_path):
    prices, clean = walks("cement"), Folder(tmp_path / "clean")
    clean.write(prices)
    clean.run("2025-01-20")
    prices.loc["2024-11"] *= 3
    for day, month in (("2024-11-20", "2024-10"), ("2024-12-20", "2024-11"), ("2025-01-20", "2024-12")):
        project.write(prices.loc[:month])
        project.run(day)
    spike = (date(2024, 11, 1), pytest.approx(prices.loc["2024-11", "cement"]))
    assert project.sql("select period, value from outliers join history using (series, period, value)") == [
        spike
    ]
    assert "for 2024-11" in project.alerts("outlier")[0]
    (shock,) = project.sql("select message from alerts where kind = 'shock'")
    assert "for 2024-11" in shock[0]
    assert not project.alerts("shock") + project.alerts("volatility") + project.alerts("bias")
    ahead = "select p10, p50, p90 from forecasts where horizon = 6"
    assert project.sql(ahead)[0] == pytest.approx(clean.sql(ahead)[0], rel=0.01)

    # In November no one knew that it would come back.
    opened = load_project(project.root)
    with opened.warehouse() as db:
        then = History(db, opened.settings).past(Origin(1, to_month("2024-11")))
    assert then["cement"].values[-1] == spike[1]


def test_a_wild_quote_is_named_on_a_first_load_and_left_out_of_the_models_month(project):
    days = pd.bdate_range("2024-01-01", "2024-12-31", name="date")
    quotes = pd.DataFrame({"rebar": 700.0 + days.day_of_year % 5}, days)
    quotes.loc["2024-12-10"] *= 3
    project.write(quotes)
    project.run("2025-01-20")
    assert "for 2024-12-10" in project.alerts("outlier")[0]
    assert project.one("select max(value) from history") > 760
    assert project.one("select max(last_price) from forecasts") == pytest.approx(702, abs=1)


def test_series_with_one_cause_share_one_alert(project):
    prices = walks(*"abcdefghijklmopr", first="2023-01", last="2025-01")
    project.write(prices[:"2024-12"])
    project.run("2025-01-20")
    prices.loc["2025-01", ["a", "b", "c"]] *= 10
    prices.loc["2024-06", ["d", "e", "f"]] *= 1.2
    prices.loc["2024-03", ["g", "h", "i"]] = None
    prices[["j", "k", "l"]] *= 0.8
    prices.loc["2024-09", "m"] *= 100
    project.write(prices.round(2).rename(columns={"r": "r new", "o": "o new", "p": "p new"}))
    project.run("2025-02-20")
    shared = [(kind, None) for kind in ("held", "rebase", "rename", "revision", "vanished")]
    assert set(project.sql(OPEN)) >= {*shared, ("held", "m")}
    assert len([row for row in project.sql(OPEN) if row[0] in dict(shared)]) == 6
    assert any(
        "3 series of source 'quotes' (a, b, c) have values for 2025-01" in m for m in project.alerts("held")
    )
    reader = costcast.Reader(project.root)
    assert list(reader.alerts("c")["kind"]) == ["held"]
    assert set(reader.alerts("c", "k")["kind"]) == {"held", "rebase"}


def test_a_stale_file_is_one_alert_and_a_series_that_it_dropped_is_discontinued(project):
    prices = walks(*"abcd", last="2026-06")
    project.write(prices[:"2024-12"])
    project.run("2026-07-20")
    assert project.sql(OPEN) == [("stale", None)]
    assert "has nothing after 2024-12" in project.alerts("stale")[0]
    prices.loc["2025-01":, "d"] = None
    project.write(prices)
    project.run("2026-07-21")
    assert [row for row in project.sql(OPEN) if row[0] in ("stale", "discontinued")] == [
        ("discontinued", "d")
    ]


def test_a_heading_with_a_new_unit_is_offered_as_an_alias_which_converts_it(project):
    prices = walks("rebar (USD/t)", last="2025-01")
    project.write((prices[:-1] / 1000).set_axis(["rebar (USD/kg)"], axis=1))
    project.run("2025-01-20")
    project.write(prices)
    project.run("2025-02-20")
    assert project.sql(OPEN) == [("rename", "rebar (USD/kg)")]
    assert 'aliases = ["rebar (USD/t)"]' in project.alerts("rename")[0]
    project.configure('[series."rebar (USD/kg)"]\naliases = ["rebar (USD/t)"]')
    project.run("2025-02-21")
    assert project.sql("select series, last_price from forecasts where horizon = 1") == [
        ("rebar (USD/kg)", pytest.approx(prices.iloc[-1, 0] / 1000))
    ]


def test_advice_fits_a_source_of_one_series_and_a_series_that_waits_for_a_held_value(project):
    prices = walks("sand", last="2025-01")
    project.write(prices[:-1])
    project.run("2026-07-20")
    (message,) = project.alerts("discontinued")
    assert "Bring it up to date" in message
    assert "retract" not in message
    prices.loc["2025-01"] = 0
    project.write(prices)
    project.run("2026-07-21")
    assert project.sql(OPEN) == [("held", "sand")]
    assert "`costcast accept sand 2025-01`" in project.alerts("held")[0]
