"""`costcast basket`, checked against the snapshot's public views."""

import csv
import io
import shutil
from datetime import datetime

import numpy as np
import pytest
from openpyxl import load_workbook

from costcast import Reader
from flows.pricing.basket import price_file
from flows.pricing.options import BasketOptions
from flows.pricing.summary import cautions
from tests.projects import costcast, walks
from tests.snapshots import ODD_NAME, published

HEAD = "item,series,quantity,unit_price,start,end,price_date,fixed_until,annual_rate,carrying_cost\n"


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return shutil.copytree(
        published(tmp_path_factory).root / "published", tmp_path_factory.mktemp("mail") / "copy"
    )


@pytest.fixture
def basket(copy, tmp_path, monkeypatch, invoke):
    monkeypatch.chdir(tmp_path)

    def run(lines, *options, base="2024-12", file="bill.csv", status=0):
        (tmp_path / "bill.csv").write_text(HEAD + lines, encoding="utf-8")
        return invoke("basket", file, "--base", base, "-C", copy, *options, status=status)

    return run


def figures(printed):
    header, *rows = csv.reader(io.StringIO(printed.out))
    assert header == ["item", "base_cost", "p50", "p80", "p90"] and rows[-1][0] == "total"
    return {item: np.array(row, float) for item, *row in rows}


def values(copy, series, period):
    """On each path."""
    query = "select value from {} where series = ? and period = ? "
    ahead = Reader(copy).sql(query.format("forecast_paths") + "order by path", [series, period])
    return (ahead if len(ahead) else Reader(copy).sql(query.format("history"), [series, period]))[
        "value"
    ].to_numpy()


def test_ragged_and_slow_series_are_totalled_on_the_joint_paths(basket, copy):
    periods = {
        "rebar": ("2024-12", "2025-02", "2025-03", "2025-04"),  # February is an actual here
        "cement": ("2024-12", "2025-02", "2025-03", "2025-04"),  # and a forecast here
        "diesel": ("2024-12", "2025-02", "2025-03", "2025-04"),  # March has quotes, but is unfinished
        "timber": ("2024-10", "2025-01", "2025-01", "2025-04"),
        "output": ("2024-01", "2025-01", "2025-01", "2025-01"),
    }
    assert Reader(copy).history("diesel")["status"].iloc[-1] == "provisional"
    found = figures(basket("".join(f"{name},{name},10,30,2025-02,2025-04\n" for name in periods), "--csv"))
    costs = {}
    for name, months in periods.items():
        base, *spent = (values(copy, name, f"{month}-01") for month in months)
        costs[name] = sum(100 * value / base for value in spent)
    costs["total"] = sum(costs.values())
    for name, cost in costs.items():
        assert found[name][1:] == pytest.approx(np.quantile(cost, [0.5, 0.8, 0.9]))
    assert found["total"][0] == 1500 and found["total"][2] < sum(found[name][2] for name in periods)


def test_an_unpublished_base_month_is_divided_out_path_by_path(basket, copy):
    found = figures(
        basket("a,Steel Bar,1,1,2025-09,2025-09\nb,REBAR,1,1,2025-06,2025-06", "--csv", base="2025-06")
    )
    ratios = values(copy, "rebar", "2025-09-01") / values(copy, "rebar", "2025-06-01")
    assert found["a"][1:] == pytest.approx(np.quantile(ratios, [0.5, 0.8, 0.9]))
    assert found["b"].tolist() == [1] * 4


def test_optional_columns_and_a_line_without_a_series(basket, copy):
    printed = basket(
        "dated,cpi,1,100,2024-09,2024-09,2023-01\nfixed,rebar,1,100,2025-01,2030-06,,2030\n"
        "flat,,1,100,2034-12,2034-12,,,4%\nfee,n/a,1,100,,",
        "--csv",
    )
    p80s = [row[2] for row in figures(printed).values()]
    expected = [100 * Reader(copy).escalation("cpi", "2023-01", "2024-09"), 100, 100 * 1.04**10, 100]
    assert p80s == pytest.approx([*expected, sum(expected)])
    assert "Not escalated, for want of a series: fee (25% of the base cost)" in printed.err


def test_the_screen_has_months_items_and_what_to_carry(basket):
    lines = "Bar,rebar,100,500,2025-06,2025-06,,,,12%\nFee,,1,1000,2025-07,2025-07"
    base, _, p80, _ = figures(basket(lines, "--csv"))["total"]
    shown = basket(lines).out
    for text in (
        "2025-07",
        "not escalated",
        f"less base): {p80 - base:,.0f}",
        "Implied yearly rate",
        "Bar 100%",
    ):
        assert text in shown
    assert "now, in 2025-03, breaks even at a rise of 3.0%" in shown and "labour, margin" in shown


def test_an_assumed_step_is_shown_beside_the_baseline(basket):
    lines = (
        "before,rebar,1,1e4,2025-05,2025-05\nafter,rebar,1,1e4,2025-06,2025-06\nother,cement,1,1,2025,2025"
    )
    baseline = figures(basket(lines, "--csv"))
    assumed = figures(basket(lines, "--csv", "--assume", "rebar=+25%@2025-06"))
    ratios = [assumed[item][2] / baseline[item][2] for item in ("before", "after", "other")]
    assert ratios == pytest.approx([1, 1.25, 1])
    shown = basket(lines, "--assume", "rebar=+25%@2025-06").out
    assert all(f"P80 {one['total'][2]:,.0f}" in shown for one in (baseline, assumed))
    assert "may include it already" in basket(lines, "--assume", "rebar=-5%").out
    assert "taken to include it already" in basket(lines, "--assume", "rebar=+5%@2024-12").out


def test_doubtful_values_and_an_old_snapshot_are_stated(basket, copy, tmp_path):
    printed = basket(
        "a,cement,1,20,2024-03,2024-04\nb,glass,1,30,2025-01,2025-01\nc,rebar,1,50,2024,2024", "--csv"
    )
    assert "imputed values 10%; stale series 30%" in printed.err
    priced = price_file(tmp_path / "bill.csv", copy, BasketOptions("2024-12"))
    is_old = ["is old" in " ".join(cautions(priced, datetime(2025, month, 1))) for month in (4, 6)]
    assert is_old == [False, True]


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ("Bar,rebr,1,1,2025,2025", (), "row 3 (Bar): unknown series 'rebr'. Did you mean 'rebar'?"),
        ("Bar,rebar,1,1,2026-04,2026-04", (), "row 3 (Bar): 2026-04 is beyond the horizon of rebar"),
        ("Bar,cement,1,1,2025-04,2026-06", (), "which ends in 2026-02. Set horizon = 16 or more"),
        ("Bar,rebar,1,1,2025,2040", (), "No horizon passes 60 months"),
        ("Bar,rebar,1,1,2025,2025,2019-01", (), "price month 2019-01 is before rebar begins, in 2020-01"),
        ("Bar,rebar,1,1,2026-03,2199-02", (), "over 100 years"),
        ("Bar,rebar,1,1,,", (), "row 3 (start): it is blank"),
        ("Bar,cpi,1,1,2025,2025", (), 'set role = "price"'),
        ("", ("--assume", "cement=+5%"), "no line of the bill follows"),
        ("", ("--assume", "rebar=5"), "not a change such as"),
        ("", ("--assume", "rebar=-100%"), "above -100%"),
        ("", ("--assume", "rebar=5%@soon"), "takes a month"),
        ("", ("--out", "bill.csv"), "other than the bill"),
    ],
)
def test_a_fault_exits_2_with_its_remedy(basket, line, options, message):
    printed = basket(f"Fine,rebar,1,1,2025,2025\n{line}", *options, status=2)
    assert message in printed.err and not printed.out


def test_the_workbook_records_the_run_keeps_text_and_can_be_priced_again(basket, copy, tmp_path):
    lines = f"=CMD(),{ODD_NAME},2,50,2025-02,2025-03,,,,9%\nLift,,1,10,2026,2026,2024-01,2026-03,4%"
    found = figures(basket(lines, "--csv", "--curve", "s-curve", "--out", "bid.xlsx"))
    book = load_workbook(tmp_path / "bid.xlsx")
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    for sheet, cells in (("Items", slice(2, 6)), ("Months", slice(1, 5))):
        assert list(book[sheet].values)[-1][cells] == pytest.approx(found["total"])
    assert dict(book["Summary"].values)["Data fingerprint"] == Reader(copy).runs()["fingerprint"].iloc[-1]
    _, base, _, ahead = book["Values used"].values
    assert base[:4] == (ODD_NAME, datetime(2024, 12, 1), "actual", *values(copy, ODD_NAME, "2024-12-01"))
    assert ahead[4] == pytest.approx(np.quantile(values(copy, ODD_NAME, "2025-03-01"), 0.8))
    assert figures(basket("", "--csv", file="bid.xlsx"))["total"] == pytest.approx(found["total"])


@pytest.mark.slow
def test_three_commands_reach_a_p80_and_the_last_loads_no_model_library(tmp_path):
    walks("Rebar", "Ready mix", last="2024-12").to_excel(tmp_path / "prices.xlsx")
    (tmp_path / "bill.csv").write_text(HEAD + "Frame,ready mix,900,120,2025-01,2027-06")
    for command in ("init job --from prices.xlsx", "run -C job --as-of 2025-01-20"):
        done = costcast(*command.split(), cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    arguments = ["basket", "bill.csv", "--base", "2025-01", "-C", "job", "--out", "bid.xlsx"]
    done = costcast(*arguments, cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and "Base cost 108,000; P50" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in imported and not imported & {"torch", "prefect", "scipy", "sklearn", "numba"}
