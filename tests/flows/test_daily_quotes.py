from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest

from cfmodels.forecaster import Learned, Training
from costcast import Project
from flows.modelling.quotes import QuoteVersions
from flows.modelling.weights import load_trainings, save_trainings
from flows.project.folder import load_project
from tests.cfmodels.markets import daily_walks, monthly
from tests.projects import FILE_SOURCE, Folder

pytestmark = pytest.mark.slow
SOURCES = (
    FILE_SOURCE + '[[source]]\nname = "markets"\nkind = "file"\npath = "daily.csv"\nrole = "indicator"\n'
)
DAILY = daily_walks("oil", "euro", first="2017-01-01", last="2024-09-30").rename_axis("date").round(3)
PRICES = monthly(DAILY).set_axis(["diesel", "sand"], axis=1).rename_axis("month")
PRICES["sand"] = monthly(daily_walks("sand", first="2017-01-01", last="2024-09-30", seed=5))["sand"]
FIGURES = "select series, horizon, p10, p50, p90 from forecasts order by all"


def make(root, daily=DAILY, prices=PRICES, lag=""):
    project = Folder(root)
    project.configure(sources=SOURCES + lag)
    project.write(prices.round(3))
    project.write(daily, "daily.csv")
    return project


def figures(project):
    """Every table of the snapshot that does not name the newest run."""
    tables = {name for (name,) in project.sql("select table_name from duckdb_tables()")}
    return {name: project.sql(f"from data.{name} order by all") for name in tables - {"runs", "publication"}}


def backtest(project):
    frame = Project(project.root).backtest(origins=["2024-06"])
    return frame[["p10", "p50", "p90"]].to_numpy()


@pytest.mark.parametrize(("lag", "first_unseen"), [("", "2024-07-15"), ("lag_days = 4", "2024-07-12")])
def test_a_backtest_sees_what_a_run_on_the_release_day_saw_and_nothing_later(tmp_path, lag, first_unseen):
    live = make(tmp_path / "live", prices=PRICES[:"2024-06"], lag=lag)
    live.run("2024-07-15")
    found = {}
    for name, since in {"same": "2025", "later": first_unseen, "earlier": "2024-07-10"}.items():
        project = make(tmp_path / name, DAILY.mul(np.where(DAILY.index < since, 1, 1.1), axis=0), lag=lag)
        project.ingest()
        found[name] = backtest(project)
    np.testing.assert_allclose(found["same"], [row[2:] for row in live.sql(FIGURES)], rtol=1e-9)
    np.testing.assert_array_equal(backtest(live), found["same"])
    np.testing.assert_array_equal(found["later"], found["same"])
    assert found["earlier"][0, 1] > 1.03 * found["same"][0, 1]
    shifts = dict(
        live.sql("select series, abs(amount) from forecast_reasons where reason = 'markets' and horizon = 1")
    )
    assert live.sql("select term from model_details where series = 'diesel' and kind = 'market'") == [
        ("oil",)
    ]
    assert shifts["diesel"] > 5 * shifts.get("sand", 0)


def test_a_days_quotes_rerun_no_member_and_store_only_the_forecasts_that_moved(tmp_path, monkeypatch):
    daily = DAILY[:"2024-07-15"].copy()
    project = make(tmp_path, daily, PRICES[:"2024-06"])
    project.run("2024-07-16")
    first = project.outcome()
    monkeypatch.setattr("cfmodels.ensemble.running.load", None)

    def add_day(day, factor):
        daily.loc[pd.Timestamp(day)] = daily.iloc[-1] * factor
        project.write(daily, "daily.csv")
        assert project.run(str(pd.Timestamp(day).date() + pd.Timedelta(days=1))).problems == []
        return project.sql(
            "select series, count(distinct run_id) from forecast_history group by all order by all"
        )

    report = tmp_path / "published" / "report.html"
    written = report.stat().st_mtime_ns
    assert add_day("2024-07-16", 1.0001) == [("diesel", 1), ("sand", 1)]
    assert project.outcome()["forecast_paths"] == first["forecast_paths"]
    assert report.stat().st_mtime_ns == written
    brought_on = figures(project)
    assert project.one("select max(period) from readings") == date(2024, 7, 16)
    (tmp_path / "published" / "forecasts.duckdb").unlink()
    project.run("2024-07-17")
    assert figures(project) == brought_on
    assert add_day("2024-07-17", 1.04) == [("diesel", 2), ("sand", 1)]
    assert report.stat().st_mtime_ns > written
    assert project.sql("select count(*) from model_skips where is_failure") == [(0,)]
    assert project.sql("select count(distinct series) from forecast_paths") == [(2,)]
    assert len(list((tmp_path / "state" / "raw").iterdir())) == 2  # the prices, and the newest quotes
    gap = """select max(abs(forecast - last_price - total)) from forecasts
        join (select series, horizon, sum(amount) as total from forecast_reasons group by all)
        using (series, horizon)"""
    assert project.one(gap) < 1e-6


def test_a_prices_own_quotes_count_before_its_month_is_over_unless_retracted(tmp_path):
    quotes = DAILY.loc[:"2024-07-19", ["oil"]].copy()
    quotes["2024-07-08":] *= 1.2
    project = Folder(tmp_path)
    project.write(quotes)
    project.run("2024-07-20")
    july, august = (row[3] for row in project.sql(FIGURES)[:2])
    assert (
        quotes.loc["2024-07", "oil"].mean() * 0.98
        < july
        < august
        == pytest.approx(quotes.iloc[-1, 0], rel=0.03)
    )
    assert project.command("retract", "oil", "2024-07", "--reason", "wrong grade").returncode == 0
    project.run("2024-07-21")
    assert project.sql(FIGURES)[0][3] == pytest.approx(quotes.loc["2024-06-28", "oil"], rel=0.03)


def test_first_loads_of_format_1_and_of_ten_day_prices_are_dated_as_they_came_out(tmp_path):
    quotes = DAILY["2024-04":"2024-07"].resample("D").ffill()
    quotes["euro"] = quotes["euro"].where(quotes.index.day.isin([1, 11, 21]))
    make(tmp_path, quotes).ingest()
    with load_project(tmp_path).warehouse() as db:
        db.connection.execute(
            "update observations set available_at = last_day(period) + 15"
        )  # as format 1 did
        known = QuoteVersions(db).at(datetime(2024, 7, 15))
    assert {name: str(own.days[-1]) for name, own in known.items()} == {
        "oil": "2024-07-14",
        "euro": "2024-07-01",
    }


def test_downloads_of_quotes_that_the_next_one_does_not_repeat_are_kept(tmp_path):
    project = make(tmp_path, DAILY["2024-05":"2024-06"], PRICES[:"2024-06"])
    project.ingest("2024-07-15")
    project.write(DAILY["2024-07-01":"2024-07-15"], "daily.csv")
    project.run("2024-07-16")
    assert len(list((tmp_path / "state" / "raw").iterdir())) == 3


def test_trainings_are_loaded_in_one_order_so_that_another_process_finds_their_forecasts(project):
    arrays = {key: np.ones(1) for key in "abcdefgh"}
    loaded = load_project(project.root)
    with loaded.warehouse() as db:
        save_trainings(db, loaded, {"pooled": Training(shared=Learned({}, arrays))})
        assert list(load_trainings(db, loaded)["pooled"].shared.arrays) == list(arrays)
