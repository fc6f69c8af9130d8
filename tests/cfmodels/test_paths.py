import numpy as np
import pandas as pd
import pytest

from cfmodels.forecaster import LEVELS, Forecast
from cfmodels.models.ranges import lognormal_quantiles
from cfmodels.paths import simulate
from tests.cfmodels.panels import request_of, walks


def futures(table, count=2000, power=0.5, names=None):
    panel = request_of(table).panel
    band = lognormal_quantiles(np.zeros(12), 0.02 * np.arange(1, 13) ** power)
    published = {name: Forecast(panel[name].values[-1] * band) for name in names or panel}
    return published, simulate(panel, published, count)


def correlation(first, second):
    return np.corrcoef(np.log(first), np.log(second))[0, 1]


def test_paths_match_the_published_quantiles():
    published, paths = futures(walks(0))
    np.testing.assert_allclose(
        np.quantile(paths["s0"], LEVELS, axis=0).T, published["s0"].quantiles, rtol=5e-4
    )


@pytest.mark.parametrize(("power", "wanted"), [(0.5, 0.5), (0.75, 0.69)])
def test_months_hang_together_as_the_widening_of_the_range_implies(power, wanted):
    paths = futures(walks(0), power=power)[1]["s0"]
    assert correlation(paths[:, 2], paths[:, 11]) == pytest.approx(wanted, abs=0.05)


@pytest.mark.parametrize("common", [0.0, 0.8])
def test_series_move_together_as_their_history_did(common):
    paths = futures(walks(1, months=190, count=2, common=common))[1]
    assert correlation(paths["s0"][:, 5], paths["s1"][:, 5]) == pytest.approx(common, abs=0.2)


def test_a_series_that_ends_earlier_shares_shocks_by_calendar_month():
    table = walks(2, months=190, count=2, common=0.95)
    table.iloc[-2:, 0] = np.nan
    early, late = futures(table)[1].values()
    assert correlation(early[:, 2] / early[:, 1], late[:, 0]) > 0.7
    assert abs(correlation(early[:, 0], late[:, 0])) < 0.1


def test_copies_of_a_short_series_move_as_one_so_splitting_a_bill_keeps_its_p80():
    price = walks(5, months=24, count=1)["s0"]
    paths = futures(pd.DataFrame({f"copy{n}": price for n in range(10)}))[1]
    whole, split = paths["copy0"].sum(axis=1), np.mean(list(paths.values()), axis=0).sum(axis=1)
    assert np.quantile(split, 0.8) == pytest.approx(np.quantile(whole, 0.8))


@pytest.mark.parametrize("months", [12, 24, 120])
def test_a_rounded_price_without_tax_never_passes_the_price_with_it_however_long_each_is(months):
    gross = 4 * walks(6, months=120, count=1)["s0"]
    table = pd.DataFrame({"with": gross.round(), "without": (gross / 1.03).round().iloc[-months:]})
    paths = futures(table)[1]
    assert (paths["without"] < paths["with"]).all()


def test_a_new_item_keeps_its_correlation_with_an_old_one():
    table = walks(7, months=180, count=2, common=0.9)
    table.iloc[:-24, 1] = np.nan
    paths = futures(table)[1]
    assert correlation(paths["s0"][:, 5], paths["s1"][:, 5]) == pytest.approx(0.9, abs=0.07)


def test_a_series_paths_do_not_depend_on_the_order_or_presence_of_unrelated_ones():
    table = walks(3)
    together, alone = futures(table, 50, names=["s2", "s1", "s0"])[1], futures(table, 50, names=["s0"])[1]
    np.testing.assert_array_equal(together["s0"], alone["s0"])


def test_a_constant_annual_series_stays_constant():
    panel = request_of(walks(4, months=5, count=1) * 0 + 420, step=12).panel
    paths = simulate(panel, {"s0": Forecast(np.full((3, len(LEVELS)), 420.0))}, 10)
    np.testing.assert_array_equal(paths["s0"], np.full((10, 3), 420.0))
