"""What is trained and forecast when, and that backtests are live runs of the past."""

import shutil

import numpy as np
import pandas as pd
import pytest

from flows.modelling.backtest import backtest
from flows.project.errors import UsageError
from tests.projects import Folder, walks

pytestmark = pytest.mark.slow

CHEAP = 'models = ["drift", "pooled"]\nhorizon = 6'
FIGURES = "select series, period, p10, p50, p90 from forecasts order by all"


def trained(done):
    return next((note for note in done.notes if note.startswith("trained")), None)


def test_constant_short_and_unfit_series_do_not_stop_the_others(project):
    prices = walks("ordinary", "balance").assign(flat=420.0, new=np.nan)
    prices["balance"] -= prices["balance"].mean()
    prices.loc["2024-12", "new"] = 7
    project.write(prices)
    assert not project.run("2025-01-20").problems
    assert project.sql("select distinct series from forecasts order by 1") == [("flat",), ("ordinary",)]
    assert project.sql("select min(p50), max(p50) from forecasts where series = 'flat'") == [
        pytest.approx((420, 420))
    ]
    assert 420 < project.one("select max(p90) from forecasts where series = 'flat'") < 430
    notes = dict(project.sql("select series, note from series"))
    assert "not forecast: needs at least 2" in notes["new"]
    assert "zero or less" in notes["balance"]


def test_a_run_trains_only_what_has_no_valid_training(project):
    prices = walks(*"abcdefg", first="2018-01", last="2026-01")
    project.write(prices.drop(columns="g"))
    assert trained(project.run("2025-01-20")) == "trained 6 series"
    assert trained(project.run("2025-02-20")) is None
    project.write(prices)
    assert trained(project.run("2025-02-21")) == "trained 1 series"
    shutil.rmtree(project.root / "state/weights")
    assert trained(project.run("2025-03-20")) == "trained 7 series"
    assert trained(project.run("2025-03-21", scope="all")) == "trained 7 series"


def test_a_changed_horizon_is_forecast_without_training(project):
    project.write(walks("cement"))
    project.run("2025-01-20")
    project.configure(top='models = ["drift"]\nhorizon = 9')
    assert trained(project.run("2025-01-20")) is None
    assert project.one("select count(*) from forecasts") == 9


def test_the_first_forecast_of_an_origin_is_scored_and_fills_never_are(project):
    prices = walks("cement", last="2025-03")
    project.write(prices)
    project.run("2025-01-20")
    first = project.one("select forecast from forecasts where horizon = 1")
    prices.loc["2024-12"] += 1
    project.write(prices.drop("2025-02"))
    project.run("2025-01-25")
    project.run("2025-04-20")
    live = project.sql("select horizon, n, mape from accuracy where kind = 'live' and model = 'ensemble'")
    assert [row[:2] for row in live] == [(1, 1), (3, 1)]
    assert live[0][2] == pytest.approx(100 * abs(first / prices.loc["2025-01", "cement"] - 1))


def test_a_backtest_of_the_newest_origin_equals_a_first_live_run(project):
    project.configure(top=CHEAP)
    project.write(walks("cement", "sand", first="2018-01").drop("2024-10"))
    project.run("2025-01-20")
    (project.root / "state/cache.sqlite").unlink()
    found = backtest(project.root, origins=["2024-12"])
    np.testing.assert_array_equal(found[["p10", "p50", "p90"]], [row[2:] for row in project.sql(FIGURES)])


@pytest.mark.parametrize("method", ["linear", "akima"])
def test_later_months_change_no_earlier_forecast(tmp_path, method):
    results = []
    for factor in (1, 3):
        project = Folder(tmp_path / str(factor))
        project.configure(f'[gaps]\nmethod = "{method}"', top=CHEAP)
        prices = walks("cement", "sand", first="2020-01")
        prices.loc[["2023-06", "2023-12"], "sand"] = None
        prices.loc["2024-01":] *= factor
        project.write(prices)
        project.ingest("2025-01-20")
        results.append(backtest(project.root, origins=["2023-07", "2023-12"]).drop(columns="actual"))
    pd.testing.assert_frame_equal(*results)
    assert results[0].query("series == 'sand' and horizon == 1")["period"].max() == pd.Timestamp("2024-01")


def test_a_backtest_sees_the_vintage_of_its_day(project):
    prices = walks("cement")
    project.write(prices)
    project.ingest("2025-01-20")
    before = backtest(project.root, "last_price", ["2024-11"])
    prices.loc["2024-11"] *= 1.2
    project.write(prices)
    project.ingest("2025-02-20")
    pd.testing.assert_frame_equal(backtest(project.root, "last_price", ["2024-11"]), before)
    with pytest.raises(UsageError, match="outside the history"):
        backtest(project.root, "last_price", ["2030-01"])


def test_sources_that_arrive_apart_give_the_same_paths_as_together(tmp_path):
    prices, results = walks("cement", "sand", first="2019-01", last="2025-01"), []
    half = prices.copy()
    half.loc["2025-01", "sand"] = None
    for name, tables in (("apart", [half, prices]), ("together", [prices])):
        project = Folder(tmp_path / name)
        project.configure(top=CHEAP)
        project.write(prices)
        project.run("2025-01-20")
        for day, table in enumerate(tables, 10):
            project.write(table)
            project.run(f"2025-02-{day}")
        results.append(project.sql("select * from forecast_paths order by all"))
    assert len(results[0]) == 2 * 6 * 1000
    assert results[0] == results[1]


def test_slower_series_round_the_horizon_up(project):
    project.configure(
        top='models = ["drift"]\nhorizon = 13',
        sources='[[source]]\nname = "q"\nkind = "file"\npath = "*.csv"',
    )
    project.write("quarter,gdp\n2024-Q1,100\n2024-Q2,101\n2024-Q3,103\n2024-Q4,104\n")
    project.write("year,output\n2021,50\n2022,52\n2023,55\n2024,56\n", "annual.csv")
    project.run("2025-03-20")
    ends = project.sql("select series, count(*), max(period)::varchar from forecasts group by 1 order by 1")
    assert ends == [("gdp", 5, "2026-01-01"), ("output", 2, "2026-01-01")]
