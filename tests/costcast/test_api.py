import json
from datetime import date

import pandas as pd
import pytest

import costcast
from tests.projects import walks


@pytest.fixture
def prices(project):
    project.write(walks("cement", "sand"))
    return costcast.Project(project.root)


def test_a_project_runs_and_is_then_read(prices):
    done = prices.run(as_of="2025-01-20")
    assert (done.run_id, done.problems, done.alerts) == (1, [], [])
    assert prices.forecasts("sand")["horizon"].tolist() == [1, 2, 3, 4, 5, 6]
    assert prices.run(date(2025, 1, 21)).notes == ["quotes: nothing new"]


def test_a_backtest_is_what_the_command_writes(prices, invoke, tmp_path):
    prices.ingest("2025-01-20")
    frame = prices.backtest("drift", "2024-03,2024-06", series="sand", horizon=2)
    options = ["--model", "drift", "--origins", "2024-03,2024-06", "--series", "sand", "--horizon", 2]
    invoke("backtest", "-C", prices.place, *options, "--out", tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", parse_dates=["origin", "period"])
    assert len(written) == 4
    pd.testing.assert_frame_equal(frame[written.columns], written, check_dtype=False)


def test_mistakes_are_typed_errors(prices, tmp_path):
    with pytest.raises(costcast.UsageError, match="a day such as"):
        prices.run("last week")
    with pytest.raises(costcast.UsageError, match="There is no"):
        costcast.Project(tmp_path / "nowhere").run()
    with pytest.raises(costcast.NotPublishedError):
        prices.forecasts()


def test_status_as_json_has_the_verdict_and_the_same_exit_status(project, prices, invoke):
    assert json.loads(invoke("status", "-C", project.root, "--json", status=1).out)["runs"] == []
    project.configure(top='name = "north"\nmodels = ["drift"]')
    prices.run("2025-01-20")
    status = json.loads(invoke("status", "-C", project.root, "--json").out)
    assert (status["name"], status["exit_status"], status["runs"][0]["status"]) == ("north", 0, "ok")
    assert status["sources"][0]["last_period"] == "2024-12-01"


def test_the_version_is_the_packages(invoke):
    assert invoke("--version").out == f"costcast {costcast.__version__}\n"


def test_every_public_name_can_be_had():
    assert all(getattr(costcast, name) for name in costcast.__all__)
    errors = [
        "ForecastWarning",
        "InputError",
        "NotPublishedError",
        "NothingToForecastError",
        "SourceError",
        "UsageError",
        "WarehouseError",
    ]
    assert set(costcast.__all__) == {"forecast", "Project", "Reader", "RunResult", "__version__", *errors}
