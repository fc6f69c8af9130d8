import pandas as pd
import pytest
from sklearn import metrics

from flows.modelling.backtest import backtest
from tests.projects import walks

ORIGINS = ("--origins", "2024-01,2024-06", "--horizon", 2)


@pytest.fixture
def ingested(project):
    project.configure(top='models = ["drift", "pooled"]\nhorizon = 2')
    project.write(walks("rebar", "cement", first="2023-01"))
    project.ingest("2025-01-31")
    return project.root


def test_models_are_shown_side_by_side_with_the_papers_measures(ingested, invoke, tmp_path):
    out = tmp_path / "new/out.csv"
    models = ("--model", "drift", "--model", "last_price")
    printed = invoke("backtest", "-C", ingested, *models, "--series", "re*", *ORIGINS, "--out", out).out
    rows = pd.read_csv(out)
    deciles = [f"p{level}0" for level in range(1, 10)]
    assert list(rows) == ["series", "origin", "horizon", "period", *deciles, "actual", "last_price", "model"]
    assert rows["model"].tolist() == ["drift"] * 4 + ["last_price"] * 4
    assert rows.iloc[-1, :4].tolist() == ["rebar", "2024-06-01", 2, "2024-08-01"]
    assert rows["actual"].iloc[-1] == pd.read_csv(ingested / "prices.csv", index_col=0)["rebar"]["2024-08"]

    actual, drift, last = (rows[column][:4] for column in ("actual", "p50", "last_price"))
    mape = metrics.mean_absolute_percentage_error
    wanted = [
        4,
        metrics.root_mean_squared_error(actual, drift),
        metrics.mean_absolute_error(actual, drift),
        100 * mape(actual, drift),
        metrics.r2_score(actual, drift),
        1 - mape(actual, drift) / mape(actual, last),
    ]
    lines = {tuple(line.split()[:2]): line.split()[2:] for line in printed.splitlines()}
    assert list(map(float, lines["rebar", "drift"])) == pytest.approx(wanted, abs=6e-4)
    assert float(lines["all", "drift"][2]) == pytest.approx(wanted[-1], abs=6e-4)
    assert float(lines["all", "last_price"][2]) == 0


def test_choosing_a_series_does_not_change_its_forecasts(ingested):
    whole, chosen = (backtest(ingested, origins=["2024-09"], series=names) for names in ([], ["cement"]))
    pd.testing.assert_frame_equal(chosen, whole[whole["series"] == "cement"].reset_index(drop=True))


def test_a_score_that_is_not_defined_is_blank(ingested, invoke):
    printed = invoke("backtest", "-C", ingested, "--model", "drift", "--origins", "2024-11").out
    assert "nan" not in printed.lower()
    assert "Nothing can be scored" in invoke("backtest", "-C", ingested, "--origins", "2024-12").out


@pytest.mark.parametrize("option", ["--model", "--series"])
def test_an_unknown_name_is_a_wrong_call(ingested, invoke, option):
    assert "unknown" in invoke("backtest", "-C", ingested, option, "rebra", status=2).err


def test_out_never_overwrites_the_projects_own_prices(ingested, invoke):
    before = (ingested / "prices.csv").read_text()
    invoke("backtest", "-C", ingested, "--out", ingested / "prices.csv", status=2)
    assert (ingested / "prices.csv").read_text() == before
