from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from cfingest.batch import SourceError
from cfingest.bills import sheet
from cfingest.bills.bill import read_bill
from cfingest.bills.sheet import Layout

HEAD = "item,series,quantity,unit_price,start,end"
LINE = "Bar,rebar,1200,3.5,2026-03,2027-08"


def read(content, **layout):
    return read_bill(content.encode() if isinstance(content, str) else content, "bill.csv", Layout(**layout))


def summary(bill):
    months = map(str, bill.starts), map(str, bill.ends)
    return list(zip(bill.items, bill.series, bill.quantities * bill.unit_prices, *months, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        f"{HEAD}\n{LINE}",
        f"{HEAD}\r\n{LINE}\r\n".encode("utf-16"),
        "Description;Index;Qty;Unit price (€/t);From;To\nBar;rebar;1.200;3,50 €;15.03.2026;31.08.2027",
        'End,Start,Rate,Quantity,Series,Item,Unit\nAug-27,Mar 2026,$3.50,"1,200",rebar,Bar,t',
        "材料名称,价格指数,数量,单价（元）,开始,结束\nBar,rebar,1200,3.5,2026年3月,2027年8月".encode("gbk"),
        f"Tender 7\n\n{HEAD}\n,,t,$,month\nSteel\n{LINE}\n{HEAD}\nSubtotal steel,,,4200\nTotal:,,1200,3.5",
        f"{HEAD}\nBar,rebar,1200,3.5,46082,8/31/2027",
        f"{HEAD}\nBar,rebar,1200,3.5,2026.3,2027.8",
    ],
)
def test_a_bill_as_people_save_it_reads_as_the_clean_one(content):
    assert summary(read(content)) == [("Bar", "rebar", 4200, "2026-03", "2027-08")]


def test_a_workbook_is_searched_for_the_bill(tmp_path):
    book = Workbook()
    book.active.append(["Cover"])
    for title, quantity in (("Main", 1.125), ("Option", 2)):
        tab = book.create_sheet(title)
        tab.append([*HEAD.split(","), "Annual rate %"])
        tab.append(["Bar", None, quantity, 8, date(2026, 3, 9), date(2027, 8, 1), 0.04])
    book.save(tmp_path / "bill.xlsx")
    content = (tmp_path / "bill.xlsx").read_bytes()
    bill = read(content)
    assert (*summary(bill)[0], *bill.annual_rates) == ("Bar", "", 9, "2026-03", "2027-08", 0.04)
    assert bill.other_sheets == ["bill.csv, sheet 'Option'"]
    assert read(content, sheet="option").quantities == [2]


def test_what_is_passed_over_is_said_and_a_total_station_is_kept():
    bill = read(f"{HEAD},anual_rate\nSteel\n{LINE}\nTotal station,,2,50\nTotal,,,4300")
    assert summary(bill)[1] == ("Total station", "", 100, "NaT", "NaT")
    assert bill.sheet.unused_headings() == ["anual_rate"]
    assert bill.passed_over == ["row 2 'Steel'", "row 5 'Total'"]


def test_a_quarter_or_a_year_covers_all_its_months():
    assert summary(read(f"{HEAD}\nBar,rebar,1,1,2026-Q2,2027"))[0][3:] == ("2026-04", "2027-12")


@pytest.mark.parametrize(
    ("heading", "cell"), [("", "4%"), ("", "4"), ("", "0.04"), (" (%)", "4"), ("", '"4,0 %"')]
)
def test_a_rate_is_a_percentage_or_a_share(heading, cell):
    assert read(f"{HEAD},annual_rate{heading}\n{LINE},{cell}").annual_rates == [0.04]


def test_options_settle_what_is_ambiguous():
    bill = read(
        f"{HEAD.replace(',', ';')}\nBar;rebar;1.200;2;01/03/2026;02/04/2026", decimal=",", day_first=False
    )
    assert summary(bill) == [("Bar", "rebar", 2400, "2026-01", "2026-02")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEAD, "no lines"),
        ("item,series,quantity,start,end\n", "row 1: no column is headed unit_price"),
        (f"{HEAD},Quantity\n{LINE},1", "two columns are headed quantity"),
        (f"{HEAD}\n{LINE}\n\nBar,rebar,,3,2026-03,2026-04", r"row 4 \(quantity\): it has no number"),
        (f"{HEAD}\nBar,rebar", r"row 2 \(quantity\)"),
        (f"{HEAD}\nBar,rebar,1,dear,2026-03,2026-04", r"\(unit_price\): 'dear' is not a number; correct it$"),
        (f"{HEAD}\nBar,rebar,1e300,1e300,2026-03,2026-04", "cost is over"),
        (f"{HEAD}\nBar,rebar,1,200,3,2026-03,2026-04", "more cells than there are headings"),
        (f"{HEAD}\nBar,rebar,1,1,,2026-03", r"\(start\): it is blank"),
        (f"{HEAD}\nBar,rebar,1,1,2026-03,", r"\(end\): it is blank"),
        (f"{HEAD}\nBar,rebar,1,1,2026-03,2026-02", "before the start"),
        (f"{HEAD}\n{LINE}\nBar,rebar,1,1,2026-03,soon", r"row 3 \(end\): 'soon' is not a month"),
        (f"{HEAD}\nBar,rebar,1,1,01/03/2026,02/04/2026", "give --day-first or --month-first"),
        (f"{HEAD.replace(',', ';')}\nBar;rebar;1.200;2;2026;2026", "could be 1.2 or 1200; give --decimal"),
        (f"{HEAD},annual_rate\n{LINE},4\n{LINE},0.5", "row 3 .* could be 0.5% or 50%"),
        (f"{HEAD},annual_rate\n{LINE},-100%", "above -100%"),
        (f"{HEAD},carrying_cost\n{LINE},-1%", "cannot be negative"),
        (f"{HEAD},amount\n{LINE},5000", r"row 2 \(amount\): it is not the quantity times"),
        (f"{HEAD},amount\nSteel,,,,,,8400\n{LINE},4200\n{LINE},4200", "row 2 .* For a subtotal, put Total"),
        (f"{HEAD},2026-03,2026-04\n{LINE},7,9", "its months add up to neither"),
        ("item,amount,2026-03,2026\nHut,9,9,9", "more than one column covers 2026-03"),
        (f"{HEAD},currency\n{LINE},gold", "'gold' is not a currency"),
        (f"{HEAD},currency\nBar,rebar,1,€3,2026,2026,USD", "it says USD, but the price is in EUR"),
        ("item,qty,cost,start,end\nBar,2,3,,", "'cost' could be of one unit or of the line"),
        ("item,rate,2026-03,2026-04,Total\nBar,9,1,2,3", r"\(quantity\): it has no number"),
        (f"{HEAD},curve\n{LINE},mudpoint", "not one of even, s-curve, midpoint"),
    ],
)
def test_a_fault_names_its_place_and_cause(content, message):
    with pytest.raises(SourceError, match=message):
        read(content)


def test_a_bill_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sheet, "MAX_LINES", 2)
    with pytest.raises(SourceError, match="3 rows, over the limit of 2"):
        read("\n".join([HEAD, LINE, LINE, LINE]))


CELLS = st.sampled_from(
    ["", "1", "-2.5", "4%", "2026-03", "2027", "n/a", "Total", "rebar", "13/01/2026", '"']
)


@given(st.lists(st.lists(CELLS, min_size=5, max_size=8), min_size=1, max_size=2))
def test_any_rows_are_read_whole_or_refused(rows):
    try:
        bill = read("\n".join([f"{HEAD},amount,annual_rate", LINE, *map(",".join, rows)]))
    except SourceError as error:
        assert "bill.csv" in str(error)
    else:
        assert np.isfinite(bill.quantities * bill.unit_prices).all() and not (bill.starts > bill.ends).any()


@pytest.mark.parametrize(
    ("heading", "cells", "cost"),
    [
        ("amount", ",,900", 900),
        ("Total", "LS,,900", 900),
        ("金额（万元）", ",,0.09", 900),
        ("amount", "3,,900", 900),
    ],
)
def test_a_lump_sum_needs_only_its_amount(heading, cells, cost):
    bill = read(
        f"item,quantity,unit_price,{heading},start,end\nSite\nHut,{cells},,\nGrand total,,,900,2026,2026"
    )
    assert summary(bill) == [("Hut", "", pytest.approx(cost), "NaT", "NaT")]


@pytest.mark.parametrize("cells", ["4,25,25,,75", "4,25,1,,3", "4,25,25%,,75%", ",25,1,,3", ",,25,-,75"])
def test_months_may_hold_money_quantities_or_shares(cells):
    bill = read(f"item,series,qty,rate,Mar-26,Apr-26,2026-Q3\nBar,rebar,{cells}")
    assert summary(bill) == [("Bar", "rebar", 100, "2026-03", "2026-09")]
    assert bill.schedules[0].tolist() == [0.25, 0, 0, 0, 0.25, 0.25, 0.25]


@pytest.mark.parametrize(
    ("heading", "cells", "currency"),
    [
        ("unit_price,currency", "3,eur", "EUR"),
        ("unit_price,币种", "¥3,人民币", "CNY"),
        ("unit_price,unit", "3,GBP/t", "GBP"),
        ("Unit price (US$/t),unit", "$3,t", "USD"),
        ("unit_price_eur,unit", "£3,t", "GBP"),
        ("Unit price (PER TON),unit", "3,t", ""),
    ],
)
def test_a_currency_is_read_wherever_it_is_written(heading, cells, currency):
    assert read(f"item,quantity,start,end,{heading}\nBar,1,,,{cells}").currencies == [currency]


def test_options_pick_the_tax_basis_and_name_other_headings():
    content = "Pos,Menge,Price ex VAT,Price incl. VAT,start,end\nBar,2,100,120,,"
    for tax, price in (("excluded", 100), ("included", 120)):
        bill = read(content, tax=tax, columns={"pos": "item", "Menge": "quantity"})
        assert (*bill.items, *bill.quantities, *bill.unit_prices) == ("Bar", 2, price)
    with pytest.raises(SourceError, match="no column is headed item, quantity"):
        read(content)


def test_a_dotted_month_that_a_spreadsheet_may_have_shortened_is_refused():
    assert summary(read(f"{HEAD}\nBar,rebar,1,1,2026.2,2026.10"))[0][3:] == ("2026-02", "2026-10")
    with pytest.raises(SourceError, match=r"row 2 \(end\): '2027.1' could be January or October"):
        read(f"{HEAD}\nBar,rebar,1,1,2026.2,2027.1")


@pytest.mark.parametrize(
    ("headings", "costs"),
    [
        ("单价(万元),合价(万元)", [60_000, 90_000]),
        ("Rate (€000),Total (€000)", [6000, 9000]),
        ("Rate (€ per thousand),Total (€)", [6, 9]),
        ("单价(元/万块),合价(元)", [6, 9]),
    ],
)
def test_prices_and_amounts_in_thousands_are_added_up_alike(headings, costs):
    bill = read(f"item,quantity,{headings},2026-01,2026-02\nBrick,3,2,6,2,4\nHut,,,9,,")
    assert ((bill.quantities * bill.unit_prices).tolist(), bill.disagreeing) == (costs, [])
