"""Blends, currencies, roll-ups, replays and clauses, checked against the snapshot's joint futures."""

import io
import shutil

import numpy as np
import pytest
from openpyxl import load_workbook

from costcast import Project
from flows.pricing import audit, summary
from flows.pricing.basket import price_bill
from flows.pricing.catalog import Catalog
from flows.pricing.options import BasketOptions
from flows.project.errors import UsageError
from tests.flows.pricing.contract import contract, paths

pytestmark = pytest.mark.slow

HEAD = "item,series,quantity,unit_price,start,end"
LEVELS = ["p50", "p80", "p90"]


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    return contract(tmp_path_factory)


@pytest.fixture
def basket(road, tmp_path):
    def price(content, base="2025-03", place=road.root, **options):
        (tmp_path / "bill").write_bytes(content.encode() if isinstance(content, str) else content)
        return Project(place).basket(tmp_path / "bill", base, **options).set_index("item")

    return price


@pytest.fixture
def ratio(road):
    return lambda series, month, base="2025-03": paths(road, series, month) / paths(road, series, base)


def levels(outcomes, shares=(0.5, 0.8, 0.9)):
    return pytest.approx(np.quantile(outcomes, shares).tolist())


def test_blends_lump_sums_and_months_roll_up_on_joint_futures(basket, ratio):
    bill = (
        "code,item,series,amount,2024-12,2025-09,2025-10\n"
        "A,Frame,70% rebar + 10% diesel,1000,,25%,75%\nB,Haul,diesel,,40,60,\nA,Mesh,rebar*,500,,,500\n"
    )
    frame = sum(
        share * (0.2 + 0.7 * ratio("rebar", month) + 0.1 * ratio("diesel", month))
        for share, month in ((250, "2025-09"), (750, "2025-10"))
    )
    early, late = 40 * ratio("diesel", "2024-12"), 60 * ratio("diesel", "2025-09")
    mesh = 250 * (ratio("rebar", "2025-10") + ratio("rebar_16", "2025-10"))
    for by, row, outcomes in (
        (None, "Frame", frame),
        ("code", "A", frame + mesh),
        ("series", "diesel", early + late),
        ("year", "2025", frame + mesh + late),
    ):
        found = basket(bill, by=by, percentile=70)
        assert found.loc[row, [*LEVELS, "p70"]].tolist() == levels(outcomes, (0.5, 0.8, 0.9, 0.7))
        assert found.loc["total", LEVELS].tolist() == levels(frame + mesh + early + late)
        assert found["base_cost"][:-1].sum() == pytest.approx(1600)
    assert any(note.startswith("Allowance (P70 less base)") for note in found.attrs["notes"])


def test_foreign_lines_are_converted_on_each_future_with_their_risk_shown_apart(basket, ratio, road):
    bill = (
        f"{HEAD},currency\nBar,rebar,1,100,2025-10,2025-10,usd\nPump,,1,9000,2025-09,2025-09,JPY\nFee,,1,5,,,"
    )
    found = basket(bill, currency="EUR")
    dollar = {month: 1 / paths(road, "usd_per_eur", month) for month in ("2025-03", "2025-09", "2025-10")}
    yen = {month: dollar[month] / paths(road, "jpy_per_usd", month) for month in dollar}
    bar = 100 * ratio("rebar", "2025-10")
    total, at_base_rates = (
        bar * dollar[a] + 9000 * yen[b] + 5 for a, b in (("2025-10", "2025-09"), ("2025-03",) * 2)
    )
    assert found["base_cost"][:-1].tolist() == pytest.approx(
        [*100 * dollar["2025-03"], *9000 * yen["2025-03"], 5]
    )
    assert found.loc["total", LEVELS].tolist() == levels(total)
    assert found.loc["total", ["currency_p50", "currency_p80"]].tolist() == levels(
        total - at_base_rates, (0.5, 0.8)
    )
    assert "Taken to be in EUR already, for want of a currency: Fee (" in " ".join(found.attrs["notes"])


@pytest.mark.parametrize(
    ("first", "second", "currency", "message"),
    [
        ("1,EUR", "1,JPY", None, r"several currencies \(EUR, JPY\)"),
        ("1,EUR", "1,", None, "one that is left blank"),
        ("€1,", "£1,", None, r"several currencies \(EUR, GBP\)"),
        ("1,EUR", "1,CHF", "EUR", r"row 3 \(b\): no series converts CHF to EUR"),
        ("1,EUR", "¥1,", "EUR", "could be CNY, JPY"),
    ],
)
def test_currencies_are_never_added_up_as_one(basket, first, second, currency, message):
    with pytest.raises(UsageError, match=message):
        basket(f"item,series,start,end,amount,currency\na,,,,{first}\nb,,,,{second}", currency=currency)


def test_a_clause_is_applied_on_each_future_even_from_a_copy_of_the_snapshot(basket, ratio, road, tmp_path):
    bill = f"{HEAD},clause\nBar,rebar,10,100,2025-12,2025-12,Excess\nHaul,diesel,1,50,2025-12,2025-12,"
    found = basket(bill, base="2024-01", place=shutil.copytree(road.root / "published", tmp_path / "copy"))
    move = ratio("rebar", "2025-12", "2024-01") - 1
    recovered = 1000 * (move - move.clip(-0.05, 0.05))
    assert 0.05 < np.mean(recovered != 0) < 0.95
    net = 1000 * (1 + move) + 50 * ratio("diesel", "2025-12", "2024-01") - recovered
    assert list(found) == ["base_cost", *LEVELS, "recovered_p50", "net_p50", "net_p80", "net_p90"]
    assert found.loc["total"].tolist()[4:] == pytest.approx(
        [np.median(recovered), *np.quantile(net, [0.5, 0.8, 0.9])]
    )


def test_a_replay_follows_the_moves_that_came_after_its_month(basket, ratio):
    bill = f"{HEAD}\nBar,rebar,1,200,2025-09,2025-10"
    expected = 100 * (ratio("rebar", "2022-12", "2022-06") + ratio("rebar", "2023-01", "2022-06"))
    assert basket(bill, replay="2022-06").loc["total", LEVELS].tolist() == levels(expected)
    with pytest.raises(UsageError, match="needs the actuals of rebar from then to 2025-08"):
        basket(bill, replay="2025-01")


def test_tables_have_their_levels_in_order_one_precision_and_one_replayed_figure(road, ratio):
    bill = f"{HEAD}\nBar,rebar,1,200000,2025-09,2025-09\nFee,,1,12.3,,"
    options = BasketOptions("2025-03", percentile=70, replay="2022-06")
    priced = price_bill(bill.encode(), "bill.csv", road.root, options)
    totals, _, items = summary.tables(priced)
    assert totals.columns[1:] == ["P50", "P70", "P80", "P90"]
    assert items.columns[2:] == ["base cost", "P50", "P70", "P80", "P90", "replayed"]
    assert items.rows[1][2:] == ["12"] * 6
    assert totals.rows[1][1:] == items.rows[2][3:-1] == sorted(totals.rows[1][1:])
    replayed = f"{200_000 * ratio('rebar', '2022-12', '2022-06').item() + 12.3:,.0f}"
    assert items.rows[2][-1] == replayed
    assert any(f"The cost is {replayed}, or " in sentence for sentence in summary.conclusions(priced))


def test_a_step_may_be_an_amount_or_name_many_series(basket, ratio, road):
    bill = HEAD + "".join(
        f"\n{name},{name},1,100,2025-09,2025-09" for name in ("rebar", "rebar_16", "diesel")
    )
    steps = basket(bill, assume="reb*=+5%")["p80"] / basket(bill)["p80"]
    assert steps[:-1].tolist() == pytest.approx([1.05, 1.05, 1])
    stepped = 100 * (paths(road, "diesel", "2025-09") + 30) / paths(road, "diesel", "2025-03")
    assert basket(bill, assume="diesel=+30@2025-08").loc["diesel", LEVELS].tolist() == levels(stepped)
    with pytest.raises(UsageError, match="takes diesel to zero or below"):
        basket(bill, assume="diesel=-300")


def test_an_audit_workbook_is_priced_again_under_new_options(basket, road):
    bill = (
        f"{HEAD},price_date,curve,currency,clause,code,2025-08,2025-09,annual_rate\n"
        "a,rebar,1,100,2025-07,2025-12\n"
        "b,30% rebar + 45% diesel,1,100,2025-07,2025-12,2024-01,midpoint,EUR,fidic,X\n"
        "c,diesel,4,50,,,,,,,,1,3\nd,,1,70\ne,diesel,1,9,2025,2025,,,,excess,,,,4%\n"
    )
    options = {"base": "2025-03", "curve": "s-curve", "currency": "USD"}
    book = audit.workbook(price_bill(bill.encode(), "bill.csv", road.root, BasketOptions(**options)))
    first = basket(bill, **options)
    assert list(load_workbook(io.BytesIO(book))["Summary"].values)[2] == (
        "Cost, P80",
        pytest.approx(first["p80"]["total"]),
    )
    np.testing.assert_allclose(basket(book, currency="USD"), first, atol=1e-9)
    for changed in ({"base": "2023-05"}, {"curve": "even"}):
        again = basket(book, **options | changed)
        np.testing.assert_allclose(again, basket(bill, **options | changed), atol=1e-9)
        assert again["p80"]["a"] != pytest.approx(first["p80"]["a"])


def test_out_keeps_off_the_projects_own_files(project, invoke):
    project.configure(sources='[[source]]\nname = "quotes"\nkind = "file"\npath = "prices.xlsx"')
    project.write("the prices", "prices.xlsx")
    arguments = ("bill.csv", "--base", "2025-01", "-C", project.root, "--out", project.root / "prices.xlsx")
    assert "a file that the project reads" in invoke("basket", *arguments, status=2).err


def test_a_chinese_bill_finds_its_series_by_code_or_by_name_and_specification(basket, road):
    bill = (
        "材料编码,材料名称,规格型号,数量,除税单价,含税单价,开工日期,竣工日期,价格日期\n"
        "01010238,螺纹钢,,2,100,113,2025年9月,2025年9月,2025年1月\n"
        ",热轧带肋钢筋,HRB400 φ25,3,100,113,2025年9月,2025年9月,\n"
        ",热轧带肋钢筋,HRB400 φ32,1,100,113,2025年9月,2025年9月,\n"
    )
    with pytest.raises(UsageError, match="give --tax excluded or --tax included"):
        basket(bill)
    found = basket(bill, tax="excluded")
    assert found["specification"].tolist() == ["", "HRB400 φ25", "HRB400 φ32", ""]
    assert found["base_cost"].tolist() == [200, 300, 100, 600]
    assert "for want of a series: 热轧带肋钢筋 HRB400 φ32 (17%" in " ".join(found.attrs["notes"])
    names = basket(bill, tax="excluded", by="series").index[:2]
    assert [name[:8] for name in names] == ["01010238", "01010240"]
    assert set(Project(road.root).series(*names)["tax_basis"]) == {"excluded"}


def test_copper_in_two_currencies_is_no_exchange_rate():
    """Its name could be read as COP per USD."""
    names = ("copper_usd", "copper_cny")
    catalog = Catalog({"series": name, "title": name, "role": "price", "unit": None} for name in names)
    with pytest.raises(UsageError, match="no series converts CNY to USD"):
        catalog.exchange("CNY", "USD")
