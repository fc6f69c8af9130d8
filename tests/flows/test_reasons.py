import numpy as np
import pytest

from tests.projects import walks


@pytest.mark.slow
def test_every_forecast_has_reasons_that_sum_to_its_change(project):
    prices = walks("stepped", "walk", first="2019-01").assign(constant=5.0)
    prices["stepped"] *= 1.08 ** np.cumsum(prices.index.str.endswith("-07"))
    project.configure(top='models = ["theta"]\nhorizon = 12')
    project.write(prices)
    project.run("2025-01-31")
    gaps = project.sql("""
        select forecast - last_price - total from forecasts
        left join (select series, horizon, sum(amount) total from forecast_reasons group by all)
        using (series, horizon)""")
    assert np.ravel(gaps) == pytest.approx(np.zeros(36), abs=1e-10)
    season = (
        "select amount from forecast_reasons where (series, reason) = ('stepped', 'season') order by horizon"
    )
    assert np.argmax(np.diff(np.ravel(project.sql(season)))) == 5


def test_live_skill_is_the_share_of_the_last_prices_mape_that_is_removed(project):
    project.write(walks("rebar"))
    for day in ("2024-09-30", "2024-10-31", "2024-11-30", "2024-12-31"):
        project.run(day)
    rows = project.sql("""
        select ours.skill, 1 - ours.mape / theirs.mape from accuracy ours
        join accuracy theirs using (series, horizon, kind)
        where kind = 'live' and ours.model = 'ensemble' and theirs.model = 'last_price'""")
    assert len(rows) == 3
    np.testing.assert_allclose(*np.transpose(rows))
