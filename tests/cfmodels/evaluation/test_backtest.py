from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cfmodels import ensemble
from cfmodels.evaluation.backtest import backtest, default_origins
from cfmodels.evaluation.scores import summarise
from cfmodels.forecaster import QUANTILES
from cfmodels.frames import cut
from cfmodels.models.pooled import Pooled
from cfmodels.series import Origin, to_month
from tests.cfmodels.panels import request_of, walks


def at(*months):
    return [Origin(1, to_month(month)) for month in months]


def quantiles(frame, name="s0"):
    return frame.loc[frame["series"] == name, list(QUANTILES)].to_numpy()


def test_a_backtest_of_the_newest_origin_equals_a_first_live_run():
    request = request_of(walks(0, months=30))
    live = ensemble.forecast(request, ensemble.train(request, None)).published["s0"]
    frame = backtest(replace(request, cache={}), "ensemble", at("2012-06"))
    np.testing.assert_array_equal(quantiles(frame), live.quantiles)
    assert frame["actual"].isna().all()


def test_prices_after_an_origin_change_nothing_forecast_from_it():
    table = walks(1, months=42, count=2)
    inflated = table.copy()
    inflated.iloc[30:] *= 10
    first, second = (backtest(request_of(t), "ensemble", at("2011-11", "2012-06")) for t in (table, inflated))
    pd.testing.assert_frame_equal(first.drop(columns="actual"), second.drop(columns="actual"))
    assert second["actual"].iloc[-1] == 10 * first["actual"].iloc[-1]


def test_a_training_serves_until_it_is_twelve_months_old():
    request = request_of(walks(2))
    first, within, after = origins = at("2012-01", "2012-12", "2013-01")
    frame = backtest(request, "pooled", origins)
    for trained_at, origin in ((first, within), (after, after)):
        training = Pooled().train(replace(request, panel=cut(request.panel, trained_at)), None)
        wanted = Pooled().forecast(replace(request, panel=cut(request.panel, origin)), training)["s0"]
        np.testing.assert_array_equal(quantiles(frame[frame["origin"] == origin.month]), wanted.quantiles)


def test_horizons_count_from_the_origin_even_where_its_value_is_missing():
    table = walks(3, count=1)
    table.loc["2012-05":"2012-06"] = np.nan
    frame = backtest(request_of(table, horizon=3), "drift", at("2012-06"))
    assert frame["period"].tolist() == [to_month(month) for month in ("2012-07", "2012-08", "2012-09")]
    assert frame["actual"].tolist() == table.loc["2012-07":"2012-09", "s0"].tolist()
    assert (frame["last_price"] == table.loc["2012-04", "s0"]).all()
    np.testing.assert_array_equal(
        quantiles(frame), quantiles(backtest(request_of(table, horizon=5), "drift", at("2012-04")))[2:]
    )


def test_a_late_starter_is_skipped_with_a_reason_and_then_trained_on_arrival():
    table = walks(4, months=24, count=2)
    table.loc[:"2011-03", "s1"] = np.nan
    frame = backtest(request_of(table), "ensemble", at("2011-01", "2011-10"))
    assert frame.groupby("series")["origin"].nunique().to_dict() == {"s0": 2, "s1": 1}
    assert frame.attrs["skipped"] == {"s1": "had no recent value at an origin"}


def test_an_origin_before_any_data_gives_an_empty_frame_and_an_empty_summary():
    frame = backtest(request_of(walks(5)), "ensemble", at("2001-01"))
    assert frame.empty
    assert summarise(frame).empty
    assert len(frame.attrs["skipped"]) == 3


@pytest.mark.slow
def test_a_driven_member_is_closer_when_it_is_given_its_drivers():
    table = walks(6, months=60, count=1)
    table["output"] = 3 * table["s0"]
    request = request_of(table, settings={"output": {"models": ("svr",), "drivers": ("s0",)}})
    plain, given = (
        summarise(backtest(request, "svr", at("2013-06", "2013-12"), given_inputs=is_given))["mape"].iloc[-1]
        for is_given in (False, True)
    )
    assert given < plain / 2


@pytest.mark.parametrize(("step", "periods"), [(1, 200), (1, 6), (3, 30), (12, 20)])
def test_default_origins_are_known_periods_with_actuals_after_them(step, periods):
    request = request_of(walks(7, months=periods, count=1), step=step)
    origins = default_origins(request)
    assert 1 <= len(origins) <= 12
    assert {origin.month for origin in origins} <= set(request.panel["s0"].months[1:-1])


def test_the_summary_scores_by_band_and_ignores_missing_actuals():
    frame = pd.DataFrame({"horizon": [1, 2, 3], "actual": [100, 125, np.nan], "last_price": 80.0})
    frame[list(QUANTILES)] = np.linspace(75, 125, len(QUANTILES))
    table = summarise(frame).set_index("horizon")
    assert table.index.tolist() == ["1", "2-3", "all"]
    assert table.loc["all", ["n", "mape", "skill", "coverage_80"]].tolist() == pytest.approx(
        [2, 10, 1 - 10 / 28, 0.5]
    )
