import numpy as np
import pandas as pd
import pytest

from tests.projects import walks

DRIFT = "kind in ('shock', 'bias', 'volatility', 'outlook', 'inputs', 'input_range')"


@pytest.fixture(autouse=True)
def snapshot_only(monkeypatch):
    monkeypatch.setattr("flows.steps.publish.OUTPUTS", {})


def calm():
    """Steel to 2025-12, which from 2024 on moves 0.5% up and down in turn."""
    table = walks("steel", first="2020-01", last="2025-12")
    table.loc["2024-01":, "steel"] = table.loc["2023-12", "steel"] * np.tile([1.005, 1], 12)
    return table


def load(project, table, last, **options):
    """Run in the month after `last`, on the table up to it."""
    project.write(table.loc[:last].round(4))
    return project.run(f"{pd.Period(last) + 1}-20", **options)


def raised(project):
    return project.sql(f"select kind, resolved_at is null from alerts where {DRIFT} order by raised_at, kind")


def test_shock_opens_once_queues_a_retrain_and_resolves_with_the_next_value(project):
    table = calm()
    table.loc["2024-02":] *= 1.08
    load(project, table, "2024-01")
    load(project, table, "2024-02")
    (message,) = project.alerts("shock")
    assert f"steel came in at {table.loc['2024-02', 'steel']:.2f} for 2024-02, +7." in message
    assert "80% range" in message
    assert project.sql("select series, reason, retrained_at from retrains") == [("steel", "shock", None)]

    load(project, table, "2024-02", scope="drifted")
    assert raised(project) == [("shock", True)]
    assert project.sql("select retrained_at is not null from retrains") == [(True,)]
    load(project, table, "2024-03")
    assert raised(project) == [("shock", False)]


@pytest.mark.slow
def test_first_load_replays_nothing_then_or_a_month_later(project):
    table = calm()
    table.loc["2024-01":] *= 1.4
    load(project, table, "2024-01")
    load(project, table, "2024-02")
    assert raised(project) == []


@pytest.mark.slow
@pytest.mark.parametrize("corrected_with", ["2024-02", "2024-03"])
def test_corrected_typo_resolves_its_alerts_and_causes_no_other(project, corrected_with):
    table, mistyped = calm(), calm()
    mistyped.loc["2024-02"] *= 1.5
    load(project, table, "2024-01")
    load(project, mistyped, "2024-02")
    assert raised(project) == [("outlook", True), ("shock", True)]
    load(project, table, corrected_with)
    assert project.alerts("shock") == []
    load(project, table, "2024-04")
    assert raised(project) == [("outlook", False), ("shock", False)]


@pytest.mark.slow
def test_rebase_raises_no_drift(project):
    table = calm()
    load(project, table, "2024-01")
    load(project, table, "2024-02")
    load(project, table * 0.6, "2024-03")
    assert len(project.alerts("rebase")) == 1
    load(project, table * 0.6, "2024-04")
    assert raised(project) == []


@pytest.mark.slow
def test_shock_among_months_that_arrive_together_is_named_and_outlasts_a_rerun(project):
    table = calm()
    table.loc["2024-03":] *= 1.08
    load(project, table, "2024-01")
    project.write(table.loc[:"2024-05"])
    project.ingest("2024-06-20")
    for scope in ("due", "all"):
        project.run("2024-06-21", scope=scope)
        assert raised(project) == [("shock", True)]
    assert "for 2024-03" in project.alerts("shock")[0]


@pytest.mark.slow
def test_new_trend_raises_one_bias(project):
    table = calm()
    table.loc["2024-02":, "steel"] = table.loc["2024-01", "steel"] * 0.984 ** np.arange(1, 24)
    for month in table.loc["2024-01":"2024-06"].index:
        load(project, table, month)
    assert raised(project) == [("bias", True)]
    assert "steel keeps coming in below its forecasts" in project.alerts("bias")[0]


@pytest.mark.slow
@pytest.mark.parametrize(("swing", "words"), [(1.0005, "moves far less than"), (1.022, "moves more than")])
def test_ranges_that_no_longer_fit_raise_volatility(project, swing, words):
    table = calm()
    table.loc["2024-01":, "steel"] = table.loc["2023-12", "steel"] * np.tile([swing, 1], 12)
    project.configure(top='models = ["drift"]\nhorizon = 12')
    load(project, table, "2023-12")
    load(project, table, "2024-12")
    assert words in project.alerts("volatility")[0]


@pytest.mark.slow
def test_threshold_follows_the_setting_and_outlook_its_share(project):
    table = calm()
    table.loc["2024-02":] *= 1.05
    load(project, table, "2024-01")
    load(project, table, "2024-02")
    assert project.alerts("outlook") == []
    project.configure("[alerts]\noutlook_pct = 2\n[series.steel]\nalert_above = 50")
    load(project, table, "2024-02")
    assert "the forecast for 2024-07 moved +" in project.alerts("outlook")[0]
    assert "above your threshold of 50" in project.alerts("threshold")[0]
    project.configure("[series.steel]\nalert_above = 500")
    load(project, table, "2024-02")
    assert project.alerts("outlook") == project.alerts("threshold") == []


def concrete(project, link, model):
    table = walks("cement", "sand", "noise", first="2018-01", last="2024-12")
    table["concrete"] = (0.6 * table["cement"] + 0.4 * table["sand"]) * (table.pop("noise") / 100) ** 0.1
    project.configure(f'[series.concrete]\n{link} = ["cement", "sand"]\nmodels = ["drift", "{model}"]')
    return table


@pytest.mark.slow
def test_input_beyond_its_training_range_alerts_even_if_that_run_retrains(project):
    table = concrete(project, "drivers", "svr")
    table.loc["2024-02":, "cement"] *= 1.3
    load(project, table, "2024-01")
    load(project, table, "2024-02", scope="all")
    (message,) = project.alerts("input_range")
    assert message.startswith("concrete: its input cement has left the range that the SVR was trained on")
    load(project, table, "2024-03")
    assert project.alerts("input_range") == []


@pytest.mark.slow
def test_parting_is_found_when_the_raw_materials_are_published_later(project):
    table = concrete(project, "inputs", "pinn")
    table.loc["2024-02":, "concrete"] *= 1.1
    load(project, table, "2024-01")
    early = table.copy()
    early.loc["2024-02", ["cement", "sand"]] = np.nan
    load(project, early, "2024-02")
    assert project.alerts("inputs") == []
    load(project, table, "2024-02")
    (message,) = project.alerts("inputs")
    assert "concrete has parted from its raw materials" in message
    assert "in 2024-02" in message
