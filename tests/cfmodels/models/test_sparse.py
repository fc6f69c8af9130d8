"""A price with few quotes and no index."""

import numpy as np
import pandas as pd
import pytest

import costcast
from cfmodels import ensemble
from cfmodels.ensemble.record import track_record
from cfmodels.frames import to_panel, to_request
from cfmodels.models.sparse import is_sparse

MONTHS = pd.period_range("2020-01", periods=49, freq="M").astype(str)


def random_walks(count):
    changes = np.random.default_rng(0).normal(0.002, 0.03, (len(MONTHS), count))
    return pd.DataFrame(100 * np.exp(changes.cumsum(axis=0)), MONTHS).add_prefix("s")


def test_filled_months_are_not_taken_for_momentum_or_calm():
    table = random_walks(100)
    rows = costcast.forecast(table.iloc[:37:6], 12).query("horizon == 12").set_index("series")
    rows = rows.loc[table.columns]
    assert (rows["p50"] / table.iloc[36]).tolist() == pytest.approx([1.024] * 100, abs=0.001)
    assert 0.72 <= table.iloc[48].between(rows["p10"], rows["p90"]).mean() <= 0.9


@pytest.mark.parametrize(
    ("missing", "expected"),
    [([], False), ([20, 31, 32, 45], False), (range(5, 35), False), (range(20, 45), True)],
)
def test_a_few_gaps_or_an_old_one_do_not_make_a_price_sparse(missing, expected):
    table = random_walks(1)
    table.iloc[list(missing)] = np.nan
    assert is_sparse(to_panel(table)["s0"]) == expected


def test_the_track_record_is_of_the_published_forecast():
    table = random_walks(1).iloc[::3].reindex(MONTHS)
    request = to_request(to_panel(table, s0={"models": ("last_price", "drift")}))
    record = track_record(ensemble.train(request)).set_index(["model", "horizon"])
    pd.testing.assert_frame_equal(record.loc["ensemble"], record.loc["drift"])


def test_a_few_equal_quotes_stay_level_with_the_range_of_those_quotes_alone():
    """Six changes of nothing, and two usual ones of 2.5%. The 30 filled months prove no calm."""
    row = costcast.forecast(pd.Series(100.0, MONTHS[:37:6]), 12).iloc[-1]
    assert row["p50"] == 100
    assert np.log(row["p90"] / 100) == pytest.approx(1.2816 * 0.0125 * 12**0.55, rel=1e-3)
