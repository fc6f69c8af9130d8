"""What is stored, and what was known when."""

import hashlib
import shutil
from datetime import date, datetime

import pytest

from costcast import Project
from flows.project.errors import UsageError
from flows.project.run import now
from tests.projects import FILE_SOURCE, Folder, walks

pytestmark = pytest.mark.slow

COUNTS = "select " + ", ".join(
    f"(select count(*) from {v})" for v in ("observations", "forecast_history", "alerts")
)


def known(project, day, period="2025-01-01"):
    return project.sql(f"select value from history_as_of('{day}') where period = '{period}'")


def test_a_first_load_is_dated_by_its_lag_and_later_values_by_their_arrival(project):
    prices = walks("cement", last="2025-02")
    project.write(prices)
    project.run("2025-01-05")
    project.run("2025-03-20")
    assert project.sql(
        "select available_at, is_estimated from observations where period >= '2024-11-01'"
    ) == [
        (datetime(2024, 12, 15), True),
        (datetime(2025, 1, 5), True),
        (datetime(2025, 3, 20), False),
        (datetime(2025, 3, 20), False),
    ]


def test_a_change_is_a_new_version_and_a_repeat_adds_nothing(project):
    prices = walks("cement", "sand", last="2025-01")
    first = prices.loc["2025-01", "cement"]
    project.write(prices)
    project.run("2025-02-20")
    prices.loc["2025-01", "cement"] = 99.5
    project.write(prices)
    project.run("2025-03-01")
    assert (first,) in known(project, "2025-02-28")
    assert (99.5,) in known(project, "2025-03-01")
    assert project.sql(COUNTS) == [(75, 18, project.one("select count(*) from alerts"))]

    before = project.sql(COUNTS)
    project.write(prices.iloc[::-1])
    project.run("2025-03-02")
    assert project.sql(COUNTS) == before


def test_an_as_of_query_gives_one_vintage(project):
    project.write(
        "series,period,value,published\nx,2024-12,99,2025-01-14\n"
        "x,2025-01,100,2025-02-13\nx,2025-01,101,2025-03-13\nx,2025-01,101,2025-04-13\nx,2025-01,102,2025-06-12\n"
    )
    project.run("2025-04-01")
    assert project.one("select max(value) from observations") == 101
    project.run("2025-07-01")
    days = ("2025-02-12", "2025-03-12", "2025-03-13", "2025-06-12")
    assert [known(project, day) for day in days] == [[], [(100,)], [(101,)], [(102,)]]
    assert project.one("select count(*) from observations") == 4


def test_a_correction_under_an_old_release_date_is_known_only_from_its_arrival(project):
    rows = "series,period,value,published\nx,2024-12,99,2025-01-14\nx,2025-01,{},2025-02-13\n"
    project.write(rows.format(100))
    project.run("2025-02-20")
    project.write(rows.format(101))
    project.run("2025-03-01")
    assert [known(project, day) for day in ("2025-02-28", "2025-03-01")] == [[(100,)], [(101,)]]


def test_a_missing_month_is_filled_and_flagged_but_never_observed(project):
    months = "".join(f"{month},101\n" for month in walks("x", first="2024-12", last="2025-09").index)
    project.write(f"month,cpi\n2024-10,98\n2024-11,100\n{months}2025-10,-\n2025-11,103\n")
    project.configure('[gaps]\nmethod = "linear"')
    project.run("2025-12-20")
    assert project.sql("select value, status, method from history where period = '2025-10-01'") == [
        (102, "imputed", "linear")
    ]
    assert project.one("select count(*) from observations where period = '2025-10-01'") == 0
    assert project.one("select escalation('cpi', '2024-11', '2025-11')") == pytest.approx(1.03)
    assert known(project, "2025-12-14", "2025-10-01") == []


@pytest.mark.parametrize("day", ["2024-07-20", "2024-08-20", "2024-09-20"])
def test_history_as_of_a_day_is_what_a_run_on_that_day_showed(project, tmp_path, day):
    then = Folder(tmp_path / "then")
    for one, as_of in ((project, "2025-01-20"), (then, day)):
        one.write(walks("cement").drop(["2024-04", "2024-05"]))
        one.run(as_of)
    assert project.sql(f"from history_as_of('{day}') order by all") == then.sql("from history order by all")


def test_a_value_that_comes_late_replaces_its_fill(project):
    prices = walks("cement")
    project.write(prices.drop("2024-10"))
    done = project.run("2025-01-20")
    assert "gaps in cement: 1 missing, 1 filled" in " ".join(done.notes)
    project.write(prices)
    project.run("2025-01-25")
    status = "select status from {} where period = '2024-10-01'"
    assert [project.one(status.format(view)) for view in ("history_as_of('2025-01-20')", "history")] == [
        "imputed",
        "final",
    ]


def test_a_shorter_reply_deletes_nothing_and_is_reported(project, site):
    project.configure(sources=f'[[source]]\nname = "pmi"\nkind = "web"\npause = 0\nurl = "{site.url}/p.html"')
    prices = walks("pmi", first="2025-01", last="2025-06")
    site.routes["/p.html"] = prices.to_html()
    project.run("2025-07-20")
    site.routes["/p.html"] = prices.iloc[[0, 1, 5]].to_html()
    project.run("2025-07-21")
    assert project.one("select count(*) from history where status = 'final'") == 6
    assert "2025-03, 2025-04, 2025-05" in project.alerts("vanished")[0]
    site.routes["/p.html"] = prices.to_html()
    project.run("2025-07-22")
    assert not project.alerts("vanished")


def test_daily_quotes_are_averaged_and_an_unfinished_month_is_not_final(project):
    days = [
        "2025-01-10",
        "2025-01-20",
        "2025-01-31",
        "2025-02-10",
        "2025-02-20",
        "2025-02-28",
        "2025-03-10",
        "2025-03-20",
        "2025-03-31",
    ]
    project.write("date,rebar\n" + "".join(f"{day},{100 + n}\n" for n, day in enumerate(days)))
    project.run("2025-03-25")
    assert project.sql("select value, status from history") == [
        (101, "final"),
        (104, "final"),
        (106.5, "provisional"),
    ]
    assert project.one("select min(period) from forecasts") == date(2025, 3, 1)
    project.run("2025-04-02")
    assert project.sql("select value, status from history")[-1] == (107, "final")
    assert project.one("select min(period) from forecasts") == date(2025, 4, 1)


def test_a_frozen_series_is_stale_and_forecast_from_its_own_end(project):
    project.write(walks("hicp", last="2025-12"))
    project.run("2026-02-20")
    assert not project.one("select is_stale from series")
    project.run("2026-06-15")
    assert project.sql("select is_stale, note from series") == [
        (True, "stale: the last value is for 2025-12")
    ]
    assert "2025-12" in project.alerts("stale")[0]
    assert project.sql("select period from forecasts limit 3") == [
        (date(2026, month, 1),) for month in (1, 2, 3)
    ]


def test_a_future_row_is_held_back(project):
    today = now()
    prices = walks("cement", last=f"{today.year - 1}-12")
    prices.loc[f"{today.year + 1}-01"] = 100
    project.write(prices)
    project.run()
    assert project.one("select max(period) from history") == date(today.year - 1, 12, 1)
    assert project.sql("select kind from held_values") == [("future",)]
    assert "future" in project.alerts("held")[0]


def test_as_of_refuses_a_day_before_the_last_run_or_after_today(project):
    project.write(walks("cement"))
    project.ingest("2025-01-20")
    with pytest.raises(UsageError, match="before this project's last run, on 2025-01-20"):
        project.run("2025-01-19")
    with pytest.raises(UsageError, match="in the future"):
        project.run("2999-01-01")


def test_a_failing_source_stops_nothing_else(project):
    project.configure(sources=FILE_SOURCE + FILE_SOURCE.replace("quotes", "lost").replace("prices", "lost"))
    project.write(walks("cement"))
    done = project.run("2025-01-20")
    assert "lost.csv: no such file" in done.problems[0]
    assert project.sql("select status, (select count(*) from forecasts) from runs") == [("partial", 6)]


def test_downloads_are_kept_by_hash_for_good_only_if_they_added_something(project):
    prices, kept = walks("cement"), []
    for day, table in (("2025-01-20", prices), ("2025-01-21", prices.iloc[::-1])):
        project.write(table)
        project.run(day)
        kept.append(hashlib.sha256((project.root / "prices.csv").read_bytes()).hexdigest())
    assert {path.name for path in (project.root / "state/raw").iterdir()} == set(kept)
    project.run("2025-06-01")
    assert [path.name for path in (project.root / "state/raw").iterdir()] == kept[:1]


def test_real_vintages_keep_each_release(project, shared):
    for path in sorted((shared / "data/vintages").iterdir()):
        shutil.copyfile(path, project.root / "prices.csv")
        project.run(path.stem.removeprefix("us_"))
    query = "select value from {} where series = 'WPU1333' and period = '2025-04-01'"
    assert [project.one(query.format(view)) for view in ("history_as_of('2025-08-01')", "history")] == [
        389.887,
        386.098,
    ]


def test_a_price_for_the_current_month_is_used_but_not_final(project):
    project.write(walks("cement", last=f"{now():%Y-%m}"))
    project.run()
    month, day = now().date().replace(day=1), f"{now():%Y-%m}-27"
    assert project.one("select max(origin) from forecasts") == month
    statuses = "select status from history_as_of({}) order by period desc limit 1"
    assert project.one(statuses.format(f"date '{day}' + 40")) == "final"
    if now().day <= 27:
        assert project.one(statuses.format(f"'{day}'")) == "provisional"


def test_a_likely_slip_and_a_lump_sum_do_not_pass_unseen_into_a_basket(project):
    prices = walks("cement")
    prices.loc["2024-03"] = 250
    project.write(prices)
    project.run("2025-01-20")
    bill = "item,series,qty,rate,amount,start,end\nslab,cement,2,100,200,2025-01,2025-03\nTotal,,,,200,,\n"
    project.write(bill, "bill.csv")
    assert (
        "Check first: cement: 250.00 for 2024-03"
        in project.command("basket", "bill.csv", "--base", "2024-12").stdout
    )
    project.write(f"{bill}Scaffold,,,,900,,\n", "bill.csv")
    assert "Base cost 1,100" in project.command("basket", "bill.csv", "--base", "2024-12").stdout


def test_a_source_with_too_many_series_is_refused_whole(project):
    project.write("series,period,value\n" + "".join(f"item{n},2024-12,5\n" for n in range(10_001)))
    done = project.ingest("2025-01-20")
    assert "at most 10,000 series" in done.problems[0]
    assert Project(done.project.root).status()["sources"][0]["series_count"] == 0


def test_a_key_typed_into_an_address_is_published_nowhere(project, site):
    address = f"{site.url}/gone?api_key=hunter2hunter2&page=2"
    project.configure(
        sources=f'{FILE_SOURCE}[[source]]\nname = "site"\nkind = "web"\npause = 0\nurl = "{address}"'
    )
    project.write(walks("cement"))
    assert "api_key=***&page=2: HTTP 404" in project.run("2025-01-20").problems[0]
    files = [
        path for name in ("state", "published") for path in (project.root / name).rglob("*") if path.is_file()
    ]
    assert [path.name for path in files if b"hunter2" in path.read_bytes()] == []
