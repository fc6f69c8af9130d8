"""A buyer's own quotes, tied to an index, through a whole run."""

import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from cfreport.summary import summary_table
from cfreport.wording import change, figure
from costcast import Project, Reader
from costcast.new_project import create
from flows.project.errors import UsageError
from flows.project.folder import parse_settings
from tests.projects import walks

QUOTED = ["2022-02", "2022-07", "2022-10", "2023-03", "2023-06", "2023-11", "2024-01", "2024-04"]
pytestmark = pytest.mark.slow
FOLLOWS = '[series.ours]\nfollows = "steel"\n'
TODAY = "2025-01-20"


def market(quoted=QUOTED, noise=0.005):
    """Two lively indexes to 2024-12, and quotes of about eight times the first."""
    months = pd.period_range("2019-01", "2024-12", freq="M").astype(str).rename("month")
    random = np.random.default_rng(3)
    table = pd.DataFrame(100 * np.exp(random.normal(0, 0.03, (72, 2)).cumsum(0)), months, ["steel", "fuel"])
    table["ours"] = (8 * table["steel"] * np.exp(random.normal(0, noise, 72)))[quoted]
    return table.round(2)


def column(project, query):
    return np.array([row[0] for row in project.sql(query)])


def futures(project, name):
    return column(
        project,
        f"select value from forecast_paths where series = '{name}' and month(period) = 6 order by path",
    )


def test_quotes_are_carried_and_forecast_by_their_index(project):
    project.write(table := market())
    project.configure(FOLLOWS)
    project.run(TODAY)
    rows = project.sql(
        "select left(period::text, 7), value, status, method from history where series = 'ours' order by 1"
    )
    assert [row[0] for row in rows] == list(table.index[table.index >= QUOTED[0]])
    assert {month: value for month, value, status, _ in rows if status == "final"} == dict(
        table["ours"].dropna()
    )
    assert {row[2:] for row in rows if row[0] not in QUOTED} == {("carried", "carried by steel")}
    assert [row[1] for row in rows] == pytest.approx(list(8 * table["steel"][QUOTED[0] :]), rel=0.04)
    assert project.sql("select follows, is_stale, note from series where series = 'ours'") == [
        ("steel", False, None)
    ]
    assert project.sql("select kind from alerts") == []
    assert project.one("select price_at('ours', '2024-09')") == rows[-4][1]
    book = openpyxl.load_workbook(project.root / "published/forecasts.xlsx")
    assert [row[4] for row in book["Summary"].values if row[0] == "ours"] == pytest.approx([rows[-1][1]])
    (cells,) = (row[2:] for row in book["P50 prices"].values if row[0] == "ours")
    assert [cell for cell in cells if cell != "n/a"][: len(rows)] == pytest.approx([row[1] for row in rows])
    assert f"carried to {figure(rows[-1][1])}" in (project.root / "published/report.html").read_text()
    (shown,) = (
        row for row in summary_table(project.root / "published/forecasts.duckdb")[1] if row[0] == "ours"
    )
    ratio = project.one("select escalation('ours', '2024-12', '2025-06')")
    assert (shown[1], shown[2], shown[5]) == ("2024-12", figure(rows[-1][1]), change(ratio))
    assert shown[7].startswith(f"carried from {figure(table['ours']['2024-04'])} in 2024-04")

    ahead = "select period from forecasts where series = '{}'"
    assert project.sql(ahead.format("ours")) == project.sql(ahead.format("steel"))
    assert np.corrcoef(futures(project, "ours"), futures(project, "steel"))[0, 1] > 0.8
    (band,) = project.sql("select p10, p50, p90 from forecasts where series = 'ours' and horizon = 6")
    assert np.quantile(futures(project, "ours"), [0.1, 0.5, 0.9]) == pytest.approx(band, rel=0.002)
    assert (
        project.one("select count(*) from forecast_reasons where series = 'ours' and reason = 'index'") == 6
    )
    assert project.run("2025-01-21").notes == ["quotes: nothing new"]


def test_one_quote_of_a_blend_moves_by_its_shares_and_chains(project):
    table = market(["2024-01"])
    table.loc["2024-02":, "steel"] = table.loc["2024-01", "steel"] * 1.2
    table.loc["2024-02":, "fuel"] = table.loc["2024-01", "fuel"]
    table.loc["2024-01", "theirs"] = 50
    project.write(table)
    project.configure('[series]\nours.follows = { steel = 0.5, fuel = 0.2 }\ntheirs.follows = "ours"')
    project.run(TODAY)
    ours, theirs = (
        project.one(f"select escalation('{n}', '2024-01', '2024-12') - 1") for n in ("ours", "theirs")
    )
    assert 0.7 < ours / 0.1 <= 1  # most of a move passes through, at each link
    assert 0.7 < theirs / ours <= 1
    assert project.one("select follows from series where series = 'ours'") == "50% steel + 20% fuel"
    assert project.one("select max(period)::text from forecasts where series = 'theirs'") == "2025-06-01"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('ours.follows = "steel"\nsteel.follows = "ours"', "runs in a circle"),
        ('"our*".follows = "steel"\n"st*".follows = "ours"', "runs in a circle"),
        ('ours.follows = "stele"', "stele"),
        ('ours.follows = "ours"', "its own"),
        ("ours.follows = { steel = 0.8, fuel = 0.4 }", "add up to 1.2"),
        ("ours.follows = { steel = -1 }", "follows"),
    ],
)
def test_circles_unknown_names_and_wrong_shares_are_refused(project, settings, message):
    project.write(market())
    project.configure(f"[series]\n{settings}")
    with pytest.raises(UsageError, match=message):
        project.run(TODAY)


@pytest.mark.parametrize("is_quarterly", [False, True])
def test_an_indicator_is_followed_and_not_published(project, is_quarterly):
    table = market()
    index = table[["steel"]]
    if is_quarterly:
        index = index.groupby(
            pd.PeriodIndex(index.index, freq="Q").strftime("%Y-Q%q").rename("quarter")
        ).mean()
    project.write(table[["ours"]].dropna())
    project.write(index, "index.csv")
    project.configure(
        f'[[source]]\nname = "office"\nkind = "file"\npath = "index.csv"\nrole = "indicator"\n{FOLLOWS}'
    )
    project.run("2025-02-10")
    assert project.sql("select series, min(period)::text, count(*) from forecasts group by all") == [
        ("ours", "2025-01-01", 6)
    ]
    assert project.sql("select distinct series from forecast_paths") == [("ours",)]
    assert project.one("select count(*) from series where is_stale") == 0


def test_an_earlier_day_sees_no_later_quote_and_carried_values_are_never_scored(project):
    table = market()
    project.configure(FOLLOWS)
    project.write(table[:"2023-09"])
    project.run("2023-10-20")
    query = "select period, value, status from history_as_of('2023-10-20') where series = 'ours' order by 1"
    then = project.sql(query)
    assert then[-1][2] == "carried"
    project.write(table)
    project.run(TODAY)
    assert project.sql(query) == then
    scored = project.sql(
        "select period::text from forecast_history where series = 'ours' and actual is not null"
    )
    assert scored == [("2023-11-01",), ("2024-01-01",)]


def test_a_first_load_knows_how_a_gap_stood_before_its_closing_quote(project):
    table = market()
    table.loc["2023-11", "ours"] *= 1.1
    project.configure(FOLLOWS)
    project.write(table)
    project.run(TODAY)
    then, now = project.sql("select price_at('ours', '2023-09', '2023-10-20'), price_at('ours', '2023-09')")[
        0
    ]
    assert then == pytest.approx(8 * table.loc["2023-09", "steel"], rel=0.02)
    assert now > 1.03 * then


def test_a_quote_of_this_month_counts_before_its_index_is_out(project):
    project.write(market()[["steel"]])
    project.write("date,ours\n2025-01-09,900\n", "ours.csv")
    project.configure(f'[[source]]\nname = "own"\nkind = "file"\npath = "ours.csv"\n{FOLLOWS}')
    project.run(TODAY)
    assert project.one("select price_at('ours', '2025-02')") == pytest.approx(900, rel=0.03)
    assert project.sql("select distinct max(period)::text from forecasts group by series") == [
        ("2025-07-01",)
    ]


def test_only_evidence_ties_a_price_and_every_horizon_counts_from_the_newest_period(project):
    table = market()
    table["steel quote"] = pd.Series([50, 53, 49, 55, 51, 52, 57, 54], QUOTED)
    project.write(table)
    project.run(TODAY)
    assert project.sql("select series, follows from series where follows is not null") == [("ours", "steel")]
    assert project.sql("select distinct max(period)::text from forecasts group by series") == [
        ("2025-06-01",)
    ]


LEDGER = """date,material,supplier,quantity,price
2024-01-15,Concrete,Acme,10,160
2024-03-04,Concrete,Best,200,180
2024-04-22,Concrete,Acme,30,160
2024-07-09,Concrete,Best,10,180
2024-07-19,Concrete,Acme,90,160
2024-12-02,Concrete,Best,15,180
2024-05-06,Sand,Acme,5,31
"""


def test_a_change_of_supplier_is_no_price_move(project):
    project.write(LEDGER)
    project.run(TODAY)
    assert project.sql("select distinct value from history where series = 'Concrete'") == [(170,)]
    assert project.sql(
        "select supplier, round(offset_pct, 2), last_price from suppliers where material = 'Concrete'"
    ) == [
        ("Acme", -5.88, 160),
        ("Best", 5.88, 180),
    ]
    assert project.one("select price_at('Concrete | Acme', '2025-06')") == pytest.approx(160, rel=0.001)
    assert np.corrcoef(futures(project, "Concrete | Acme"), futures(project, "Concrete | Best"))[0, 1] > 0.9
    assert project.sql("select distinct family, follows from series where series like 'Concrete |%'") == [
        ("Concrete", "Concrete")
    ]
    assert project.one("select price_at('Sand', '2025-05')") == pytest.approx(31 * 1.024, rel=0.001)
    assert project.run("2025-01-21").notes == ["quotes: nothing new"]


def test_a_quote_out_of_line_raises_an_alert_with_the_amount(project):
    table = market()
    project.configure(FOLLOWS)
    table.loc["2024-11", "ours"] = round(1.2 * 8 * table.loc["2024-11", "steel"], 2)
    project.write(table)
    project.run(TODAY)
    (message,) = project.alerts("quote")
    assert float(re.search(r"([\d.]+)% \([\d.]+\) above", message)[1]) == pytest.approx(20, abs=3)
    assert "It follows steel" in project.command("explain", "our*").stdout


def test_one_move_of_a_family_raises_one_alert_and_wildcards_name_its_members(project):
    table = walks("base", "sand", first="2021-01", last="2025-01")
    table.loc["2025-01", "base"] *= 1.3
    table = table.assign(**{f"8021{k}": table["base"] + 3 * k for k in range(5)}).drop(columns="base")
    project.configure('[series."8021*"]\nunit = "yuan"\n[series.80214]\nunit = "USD"')
    project.write(table[:-1])
    project.run(TODAY)
    project.write(table)
    project.run("2025-02-20")
    (message,) = project.alerts("shock")
    assert message.startswith("Family '80210', 5 series")
    project.write("item,series,amount,start,end\nSlab,80214,100,2025-03,2025-03", "bill.csv")
    notes = Project(project.root).basket(project.root / "bill.csv", base="2025-01").attrs["notes"]
    assert f"Check first: 80214 shares this alert. {message}" in notes
    listed = Reader(project.root).series("8021*")
    assert (listed["unit"].tolist(), set(listed["family"])) == ([*["yuan"] * 4, "USD"], {"80210"})


def test_a_bill_is_priced_from_a_month_in_a_long_gap_and_past_a_late_series_own_horizon(project):
    table = market()
    table["glass"] = pd.Series([100, 120], ["2022-04", "2024-04"])
    project.write(table[["steel", "glass"]])
    project.write(
        "item,series,quantity,unit_price,price_date,start,end\nPanes,glass,1,110,2023-04,2024-04,2024-04\n"
        "More,glass,1,10,2024-04,2025-06,2025-06",
        "bill.csv",
    )
    project.run(TODAY)
    priced = Project(project.root).basket(project.root / "bill.csv", base="2024-12")
    assert priced["p50"][0] == pytest.approx(120)


def test_init_suggests_indexes_as_comments_that_work_once_uncommented(tmp_path):
    (tmp_path / "purchases.csv").write_text(LEDGER.replace("Concrete", "Ready-mix C30"))
    create(tmp_path, "us", tmp_path / "purchases.csv", {})
    text = (tmp_path / "costcast.toml").read_text(encoding="utf-8")
    assert not parse_settings(text).of("Sand").follows
    settings = parse_settings(re.sub(r"# (\[series\.|follows)", r"\1", text))
    assert [settings.of(name).follows for name in ("Ready-mix C30", "Sand")] == [
        {"WPU1333": 1},
        {"WPU1321": 1},
    ]
