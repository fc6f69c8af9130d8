"""Mistakes, rebases, renames and successors, and what a person does about them."""

import re
import shutil
from datetime import date

import pytest

from flows.project.errors import UsageError
from flows.steps.store.corrections import accept, retract, retractable
from tests.projects import FILE_SOURCE, Folder, walks

pytestmark = pytest.mark.slow

PRICES = walks("cement", "sand", last="2025-03")
LAST = "select max(period) from history where series = 'cement'"


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    project = Folder(tmp_path_factory.mktemp("started"))
    project.write(PRICES.loc[:"2024-12"])
    project.run("2025-01-20")
    return project


@pytest.fixture
def prices(project, started):
    """The project has loaded these up to 2024-12, and has not seen 2025."""
    shutil.copytree(started.root, project.root, dirs_exist_ok=True)
    return PRICES.copy()


def test_a_tenfold_value_is_held_until_accepted_however_often_it_is_read(project, prices):
    prices.loc["2025-01":, "cement"] *= 10
    for day, month in (("2025-02-20", "2025-01"), ("2025-03-20", "2025-02")):
        project.write(prices.loc[:month])
        project.run(day)
    assert project.one(LAST) == date(2024, 12, 1)
    assert project.one("select count(*) from alerts where kind = 'held'") == 1
    assert "about 10 times" in project.alerts("held")[0]

    assert len(accept(project.root)) == 2
    project.write(prices)
    project.run()
    assert project.one(LAST) == date(2025, 3, 1)
    assert not project.alerts("held")


def test_a_corrected_value_ends_its_hold_and_a_real_shock_passes(project, prices):
    for day, factor, last in (("2025-02-20", 0.01, date(2024, 12, 1)), ("2025-02-21", 3.1, date(2025, 1, 1))):
        table = prices.loc[:"2025-01"].copy()
        table.loc["2025-01", "cement"] *= factor
        project.write(table)
        project.run(day)
        assert project.one(LAST) == last
    assert project.sql("select * from held_values") == []


@pytest.mark.parametrize("days", [["2025-01-20"], []])
def test_one_row_in_a_new_unit_is_held_and_the_older_rows_stand(project, days):
    project.write("item,unit,month,price\nsand,t,2024-11,90\nsand,tonne,2024-12,91\nsand,m3,2025-01,140\n")
    assert not [problem for day in days for problem in project.ingest(day).problems]
    assert not project.run("2025-02-20").problems
    assert project.sql("select value, kind from held_values") == [(140, "unit")]
    assert project.sql("select kind from alerts") == [("held",)]
    with pytest.raises(UsageError, match="costcast accept sand --factor F"):
        accept(project.root)
    accept(project.root, "sand", factor=1.5)
    project.run()
    assert project.sql("select unit from series") == [("m3",)]
    assert project.sql("select value from history") == [(135,), (136.5,), (140,)]


def test_a_vanished_row_is_listed_and_can_be_retracted(project, prices):
    project.write(prices.loc[:"2024-11"])
    project.run("2025-01-21")
    assert project.one(LAST) == date(2024, 12, 1)
    assert "costcast retract cement --vanished" in project.alerts("vanished")[0]
    assert [row["series"] for row in retractable(project.root)[0]] == ["cement", "sand"]

    assert retract(project.root, "typed too early", series="cement", only_vanished=True) == 1
    project.run()
    assert (
        project.one(LAST)
        == project.one("select max(origin) from forecasts where series = 'cement'")
        == date(2024, 11, 1)
    )
    assert project.one(LAST.replace("history", "history_as_of('2025-01-21')")) == date(2024, 12, 1)
    assert project.sql("select retraction_reason from observations where retracted_at is not null") == [
        ("typed too early",)
    ]
    assert len(project.alerts("vanished")) == 1


def test_a_retracted_load_brings_back_the_earlier_value_and_stays_out(project, prices):
    right = prices.loc["2024-12", "cement"]
    prices.loc["2024-12", "cement"] = 150
    project.write(prices.loc[:"2024-12"])
    project.run("2025-01-21")
    assert "--load 2" in project.alerts("revision")[0]
    retract(project.root, "wrong file", load=2)
    project.write(prices)
    project.run()
    assert project.one("select value from history where series = 'cement' and period = '2024-12-01'") == right
    assert project.sql("select value, kind from held_values") == [(150, "retracted")]


def test_a_retracted_series_is_gone_and_an_unknown_one_is_named(project, prices):
    with pytest.raises(UsageError, match="Did you mean 'sand'"):
        retract(project.root, "x", series="snad")
    retract(project.root, "not ours", series="sand")
    project.write(prices)
    project.run()
    assert project.sql("select series from series union select series from forecast_paths") == [("cement",)]


def test_a_rebase_carries_old_periods_forecasts_and_the_record_along(project, prices):
    before = project.one("select forecast from forecasts where series = 'cement' and horizon = 1")
    rebased = prices.assign(cement=(prices["cement"] * 0.8).round(2))
    project.write(rebased.loc["2023-01":"2025-01"])
    project.run("2025-02-20")
    assert project.sql("select series, kind, factor from adjustments") == [
        ("cement", "rebase", pytest.approx(0.8, 1e-4))
    ]
    history = project.sql("select value from history where series = 'cement' order by period")
    assert [value for (value,) in history] == pytest.approx(rebased["cement"][:"2025-01"].tolist(), 1e-3)
    scored = "select forecast from forecast_history where series = 'cement' and actual is not null"
    assert project.one(scored) == pytest.approx(0.8 * before, 1e-4)
    assert project.sql("select kind from alerts where kind <> 'vanished'") == [("rebase",)]


def test_a_likely_rename_is_pointed_out_and_an_alias_joins_it(project, prices):
    project.write(prices.loc[:"2025-01"].rename(columns={"cement": 'cement, 2" bulk'}))
    project.run("2025-02-20")
    setting, table = re.search(r"with (aliases .*) under (.*)\.$", project.alerts("rename")[0]).groups()
    project.configure(f"{table}\n{setting}")
    project.run("2025-02-21")
    assert project.sql("select series, last_period from series") == [
        ("cement", date(2025, 1, 1)),
        ("sand", date(2025, 1, 1)),
    ]
    assert not project.alerts("rename") + project.alerts("vanished")


def test_a_successor_continues_a_series_with_the_link_on_record(project):
    prices = walks("old", "new")
    prices.loc["2024-07":, "old"] = None
    project.write(prices)
    project.configure('[series.old]\nsuccessor = "new"')
    project.run("2025-01-20")
    factor = prices.loc["2024-06", "old"] / prices.loc["2024-06", "new"]
    assert project.sql("select successor, period, factor from adjustments") == [
        ("new", date(2024, 6, 1), pytest.approx(factor))
    ]
    spliced = "select value, method from history where series = 'old' and period = '2024-12-01'"
    assert project.sql(spliced) == [
        (pytest.approx(factor * prices.loc["2024-12", "new"]), "spliced from new")
    ]


def test_two_sources_write_one_series_only_with_a_priority(project, prices):
    other = FILE_SOURCE.replace("quotes", "other").replace("prices", "other")
    project.write("month,cement\n2024-11,110\n2024-12,111\n", "other.csv")
    project.configure(sources=FILE_SOURCE + other)
    assert "also writes 'cement'" in project.ingest("2025-01-21").problems[0]
    value = "select value from history where series = 'cement' and period = '2024-12-01'"
    for priority, wanted in ((-1, prices.loc["2024-12", "cement"]), (1, 111)):
        project.configure(sources=f"{FILE_SOURCE}{other}priority = {priority}")
        assert not project.run("2025-01-22").problems
        assert project.one(value) == wanted


def test_a_renamed_source_adds_nothing_and_keeps_its_retractions(project, prices):
    retract(project.root, "a slip", series="cement", period="2024-12")
    project.configure(sources=FILE_SOURCE.replace("quotes", "renamed"))
    project.run()
    assert project.sql("select source, count(*) from observations group by 1") == [("quotes", 72)]
    assert project.sql("select source, kind from held_values") == [("renamed", "retracted")]


def test_removing_a_source_changes_today_and_no_earlier_day(project, prices):
    project.write("month,cement\n2024-11,110\n2024-12,111\n", "other.csv")
    other = FILE_SOURCE.replace("quotes", "other").replace("prices", "other")
    project.configure(sources=f"{FILE_SOURCE}{other}priority = 1")
    project.ingest("2025-01-21")
    project.configure()
    project.run("2025-01-25")
    value = "select value from {} where series = 'cement' and period = '2024-12-01'"
    assert project.one(value.format("history_as_of('2025-01-22')")) == 111
    assert project.one(value.format("history")) == prices.loc["2024-12", "cement"]


def test_retracting_a_load_undoes_its_rebase(project, prices):
    first = "select p50 from forecast_history where series = 'cement' and run_id = 1 and horizon = 1"
    before = project.one(first)
    project.write(prices.loc[:"2024-12"] / 2)
    project.ingest("2025-01-21")
    retract(project.root, "wrong file", load=2)
    project.write(prices)
    project.run()
    assert project.one(first) == pytest.approx(before)


def test_each_large_revision_has_its_own_alert(project, prices):
    for day, month in (("2025-01-21", "2024-06"), ("2025-01-22", "2024-09")):
        prices.loc[month, "cement"] *= 1.2
        project.write(prices.loc[:"2024-12"])
        project.run(day)
        (message,) = project.alerts("revision")
        assert month in message


def test_a_zero_is_listed_and_not_accepted_along_with_the_rest(project, prices):
    prices.loc["2025-01":"2025-02", "cement"] = [1000, 0]
    for day, month in (("2025-02-20", "2025-01"), ("2025-03-20", "2025-02")):
        project.write(prices.loc[:month])
        project.run(day)
    assert "So is 0 for 2025-02" in project.alerts("held")[0]
    assert [one["value"] for one in accept(project.root, "cement")] == [1000]


def test_a_page_with_another_table_is_a_failure_at_every_run(project, site):
    project.configure(sources=f'[[source]]\nname = "city"\nkind = "web"\npause = 0\nurl = "{site.url}/p"')
    site.routes["/p"] = walks("cement").to_html()
    project.run("2025-01-20")
    site.routes["/p"] = walks("visitors").to_html()
    for day in ("2025-01-21", "2025-01-22"):
        assert "layout has changed" in project.run(day).problems[0]
    assert project.sql("select series from series") == [("cement",)]
