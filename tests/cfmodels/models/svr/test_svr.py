from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVR

from benchmarks.paper_metrics import paper_metrics
from cfmodels.forecaster import LEVELS, Forecast
from cfmodels.models.svr import Svr
from cfmodels.models.svr.grey import grey_grades
from cfmodels.models.svr.search import EPSILON, grid_search
from tests.cfmodels.markets import by_term, demo_table, details, job_for, market, run

HUBEI = demo_table("hubei_construction")
DRIVERS = tuple(HUBEI.columns[:-1])


def given(request, future):
    known = {name: Forecast(np.tile(future[[name]].to_numpy(), len(LEVELS))) for name in future}
    return replace(request, expected=known)


def test_the_papers_grey_grades_reproduce_except_company_counts():
    grades = grey_grades(HUBEI.to_numpy()[:, :-1], HUBEI.gross_output.to_numpy())
    assert grades == pytest.approx([0.863, 0.518, 0.725, 0.915, 0.930, 0.857, 0.782, 0.822], abs=5e-4)


def test_the_papers_theil_coefficient_and_mape_reproduce():
    scores = paper_metrics(HUBEI.gross_output.loc[2017:], [1320.183, 1516.158, 1681.539, 1601.869], 8)
    assert (scores["Theil"], scores["MAPE"]) == pytest.approx((0.413, 0.823), abs=1e-3)


def test_hubei_from_2016_is_within_3_percent_given_its_drivers():
    request = job_for(HUBEI.loc[:2016], "gross_output", step=12, horizon=48, drivers=DRIVERS)
    forecast = run(Svr(), given(request, HUBEI.loc[2017:]))
    assert np.abs(forecast.median / HUBEI.gross_output.loc[2017:] - 1).mean() < 0.03
    assert by_term(forecast, "grade").keys() == set(DRIVERS)
    assert by_term(forecast, "dropped").keys() == {"company_count"}
    best = min(details(forecast, "search"), key=lambda row: row.value)
    assert by_term(forecast, "setting")["gamma"].value == 2**best.y
    assert len(details(forecast, "input_range")) == 6 * 7


@pytest.mark.parametrize("step", [1, 3, 12])
def test_a_series_that_grows_to_five_times_its_training_range_is_followed(step):
    table = market(48).mul(1.09 ** np.arange(48), axis=0)
    table["concrete"] = table.cement**0.6 * table.sand**0.4
    request = job_for(table[:28], step=step, horizon=20 * step, drivers=("cement", "sand"))
    assert table.concrete.iloc[-1] > 5 * table.concrete.iloc[27]
    np.testing.assert_allclose(run(Svr(), given(request, table[28:])).median, table.concrete[28:], rtol=0.1)


def test_constant_young_and_absent_drivers_are_dropped_and_a_signed_one_serves():
    table = market(30).assign(flat=2.0, young=lambda t: t.sand[-5:])
    table["margin"] = table.concrete - table.concrete.mean()
    forecast = run(Svr(), job_for(table, drivers=("margin", "flat", "young", "absent")))
    assert by_term(forecast, "dropped").keys() == {"flat", "young", "absent"}
    np.testing.assert_allclose(forecast.median, table.concrete.iloc[-1])


@pytest.mark.parametrize(
    ("table", "reason"),
    [(market(7), "needs 8 periods"), (market(20).assign(sand=1.0), "no driver is left: sand is constant")],
)
def test_too_little_to_learn_from_is_a_skip(table, reason):
    skip = run(Svr(), job_for(table, drivers=("sand",)))
    assert reason in skip.reason
    assert not skip.is_failure


def test_a_tie_goes_to_the_smaller_c():
    x = np.linspace(0, 1, 10)[:, None]
    point, scores = grid_search(x, x[:, 0] * EPSILON)  # all inside the tube, so C cannot matter
    assert scores[point] == pytest.approx(scores[8, point[1]])
    assert point[0] == -8


def test_the_searchs_score_is_scikit_learns():
    scaled = minmax_scale(HUBEI)
    (c, gamma), scores = grid_search(x := scaled[:, :-1], y := scaled[:, -1])
    svr = SVR(C=2**c, gamma=2**gamma, epsilon=EPSILON)
    wanted = -cross_val_score(svr, x, y, scoring="neg_mean_squared_error").mean()
    assert scores[c, gamma] == pytest.approx(wanted)


@pytest.mark.slow
def test_the_search_is_within_5_percent_of_the_full_grid():
    scaled, powers = minmax_scale(HUBEI.loc[:2016]), 2 ** np.arange(-8, 8.5, 0.5)
    point, scores = grid_search(scaled[:, :-1], scaled[:, -1])
    full = GridSearchCV(
        SVR(epsilon=EPSILON), {"C": powers, "gamma": powers}, scoring="neg_mean_squared_error"
    )
    assert scores[point] <= -1.05 * full.fit(scaled[:, :-1], scaled[:, -1]).best_score_
