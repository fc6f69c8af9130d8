import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import costcast
from cfmodels.forecaster import QUANTILES
from tests.cfmodels.markets import daily_walks, monthly
from tests.cfmodels.panels import request_of, walks

WIDE = walks(0, months=18, count=2)  # to 2011-06
DATES = pd.to_datetime(WIDE.index)


def long(names, periods):
    rows = WIDE.set_axis(periods).melt(ignore_index=False).reset_index()
    return rows.set_axis([names[1], names[0], names[2]], axis=1).sample(frac=1, random_state=1)


@pytest.fixture(scope="module")
def plain():
    return costcast.forecast(WIDE, 3)


def test_the_result_has_a_row_for_each_series_and_period_ahead(plain):
    assert list(plain) == ["series", "period", "horizon", "forecast", *QUANTILES]
    assert plain["series"].tolist() == ["s0"] * 3 + ["s1"] * 3
    assert plain["period"].astype(str).tolist() == ["2011-07-01", "2011-08-01", "2011-09-01"] * 2
    assert plain["forecast"].equals(plain["p50"])
    assert plain.attrs["fallbacks"] == {}
    assert (np.diff(plain[list(QUANTILES)]) > 0).all()


@pytest.mark.parametrize(
    "frame",
    [
        WIDE.set_axis(DATES),
        WIDE.set_axis(DATES.to_period("M")),
        WIDE.set_axis(DATES.date).iloc[::-1],
        WIDE.set_axis(DATES.tz_localize("Asia/Shanghai")),
        WIDE.set_axis(DATES.strftime("%b %Y")).astype("Float64"),
        WIDE.reset_index(names="Date"),
        long(("series", "period", "value"), WIDE.index),
        long(("unique_id", "ds", "y"), DATES).astype({"unique_id": "category"}),
        long(("unique_id", "ds", "y"), DATES + pd.offsets.MonthEnd()).set_index("unique_id"),
    ],
)
def test_every_form_of_one_table_gives_the_same_forecasts(frame, plain):
    before = frame.copy()
    found = costcast.forecast(frame, 3).sort_values(["series", "horizon"], ignore_index=True)
    pd.testing.assert_frame_equal(found, plain)
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("index", "periods"),
    [
        (pd.period_range("2015Q1", periods=8, freq="Q"), ["2017-01", "2017-04", "2017-07", "2017-10"]),
        (pd.date_range("2015-03-31", periods=8, freq="QE"), ["2017-01", "2017-04", "2017-07", "2017-10"]),
        (pd.date_range("2010-12-31", periods=8, freq="YE"), ["2018-01"]),
        (pd.RangeIndex(2010, 2018), ["2018-01"]),
    ],
)
def test_quarters_and_years_get_the_periods_that_cover_the_horizon(index, periods):
    found = costcast.forecast(pd.Series(WIDE["s0"].to_numpy()[:8], index, name=7))
    assert found["period"].dt.strftime("%Y-%m").tolist() == periods
    assert set(found["series"]) == {7}


def test_a_missing_row_is_a_gap_and_a_late_series_starts_from_its_own_last_month():
    blank = WIDE.copy()
    blank.iloc[9], blank.iloc[-1, 1] = np.nan, np.nan
    found = costcast.forecast(blank, 1)
    pd.testing.assert_frame_equal(costcast.forecast(blank.drop(index="2010-10"), 1), found)
    assert found["period"].dt.month.tolist() == [7, 6, 7]


def test_series_that_cannot_be_forecast_are_named_and_the_rest_go_on():
    frame = WIDE.assign(empty=np.nan, single=[np.nan] * 17 + [5.0])
    with pytest.warns(costcast.ForecastWarning) as warned:
        found = costcast.forecast(frame, 1)
    assert found["series"].tolist() == ["s0", "s1"]
    assert found.attrs["skipped"] == {
        "empty": "has no values for a whole period",
        "single": "needs at least 2 periods",
    }
    assert len(warned) == 2


def test_a_slip_that_came_straight_back_is_named_and_not_leaned_on(plain):
    slipped = WIDE.copy()
    slipped.iloc[-2, 0] *= 3
    with pytest.warns(costcast.ForecastWarning, match="spikes: s0 in 2011-05"):
        found = costcast.forecast(slipped, 3)
    np.testing.assert_allclose(found[["p10", "p50", "p90"]], plain[["p10", "p50", "p90"]], rtol=0.02)


def test_a_last_value_in_the_wrong_unit_is_named_and_left_out():
    slipped = WIDE.copy()
    slipped.iloc[-1] *= 1000
    with pytest.warns(costcast.ForecastWarning, match="far off the rest of the series: s. in 2011-06"):
        found = costcast.forecast(slipped, 3, models="drift")
    pd.testing.assert_frame_equal(found, costcast.forecast(WIDE[:-1], 3, models="drift"))


def test_one_named_model_gives_its_own_median_and_says_when_it_cannot():
    found = costcast.forecast(WIDE, 2, models="last_price")
    np.testing.assert_allclose(found["forecast"], WIDE.iloc[-1].repeat(2))
    with pytest.warns(costcast.ForecastWarning, match="ets did not forecast s0, s1: needs at least 10"):
        costcast.forecast(WIDE.iloc[:6], models=["ets"])


def test_indicators_may_be_negative_and_are_not_forecast():
    growth = pd.Series([1.0, -2.0, 0.0, 3.0, 1.0], pd.period_range("2010Q1", periods=5, freq="Q"))
    assert set(costcast.forecast(WIDE, 1, indicators=growth)["series"]) == {"s0", "s1"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"frame": [1, 2]}, "not list"),
        ({"frame": pd.DataFrame()}, "holds no values"),
        ({"frame": WIDE.reset_index(drop=True)}, "'0' is not a period"),
        ({"frame": WIDE.assign(s1="n/a")}, "'n/a' for s1 in 2010-01 is not a number"),
        ({"frame": WIDE.assign(s1=np.inf)}, "is not a number"),
        ({"frame": WIDE.assign(s1=0.0)}, "s1 in 2010-01 is not a price"),
        ({"frame": pd.concat([WIDE, 2 * WIDE.iloc[:1]])}, "s0 has two different values for 2010-01"),
        ({"frame": WIDE.set_axis(["a", "a"], axis=1)}, "two series are named 'a'"),
        ({"frame": WIDE.iloc[:1]}, "nothing can be forecast"),
        ({"frame": long(("unique_id", "ds", "price"), DATES)}, "lacks a column"),
        ({"horizon": 0}, "from 1 to 60"),
        ({"horizon": 1.5}, "from 1 to 60"),
        ({"models": ["poled"]}, "Did you mean 'pooled'"),
        ({"models": ["pinn"]}, "inputs"),
        ({"models": ["svr"]}, "indicators"),
        ({"indicators": WIDE}, "both a price and an indicator"),
    ],
)
def test_what_cannot_be_used_raises_an_error_that_names_the_cause(arguments, cause):
    with pytest.raises(costcast.InputError, match=cause):
        costcast.forecast(**{"frame": WIDE, **arguments})


@pytest.mark.slow
def test_importing_costcast_loads_no_model_and_forecasting_writes_no_file(tmp_path):
    code = """if True:
        import sys, costcast
        assert "cfmodels.ensemble" not in sys.modules
        import pandas as pd
        costcast.forecast(pd.Series([5, 6, 5.5, 7, 8], range(2020, 2025)))
        assert "prefect" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_project_with_the_same_members_publishes_the_same_numbers(project):
    prices = WIDE.drop(index="2010-10").round(3).rename_axis("month")
    project.configure(top='models = ["drift", "pooled"]\nhorizon = 3')
    project.write(prices)
    project.run("2011-07-31")
    found = costcast.forecast(prices, 3, models=["drift", "pooled"])
    published = project.sql("select p10, p50, p90 from forecasts order by series, horizon")
    np.testing.assert_allclose(found[["p10", "p50", "p90"]], published)


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    names = {}
    for block in re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if "Project(" not in block:
            exec(block, names)
    assert len(names["forecasts"]) == 12
    request = request_of(WIDE)
    assert names["Inflation"]().forecast(request, None)["s0"].median[-1] == 1.03 * WIDE["s0"].iloc[-1]


def test_daily_indicators_count_up_to_the_newest_quote_given():
    oil = daily_walks("oil")
    diesel = monthly(oil).iloc[:-1].set_axis(["diesel"], axis=1) ** 0.5
    dearer = oil.where(oil.index.to_series() < "2024-07-01", oil * 1.05, axis=0)
    plain, moved, unseen = (
        costcast.forecast(diesel, 2, indicators=quotes)["forecast"]
        for quotes in (oil, dearer, dearer[:"2024-06"])
    )
    assert (moved / plain).tolist() == pytest.approx([1.05**0.5] * 2, abs=0.01)
    assert unseen.equals(costcast.forecast(diesel, 2, indicators=oil[:"2024-06"])["forecast"])


def test_daily_prices_are_forecast_by_month_from_their_newest_quotes():
    oil = daily_walks("oil", first="2021-01-01", last="2024-07-29")
    first = costcast.forecast(oil, 2).iloc[0]
    assert str(first["period"])[:7] == "2024-07"
    assert first["forecast"] == pytest.approx(oil.loc["2024-07", "oil"].mean(), rel=0.01)
