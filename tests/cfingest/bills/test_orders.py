import numpy as np
import pytest

from cfingest.batch import SourceError
from cfingest.bills.bill import read_bill
from cfingest.bills.orders import allot, read_orders

BILL = read_bill(
    b"item,spec,series,quantity,unit_price,start,end\n"
    b"Slab,,mix,10,5,2027,2027\nSlab,,mix,20,5,2026,2026\nBar,16,,8,9,,\nBar,20,,8,9,,\nCrane,,,1,500,,",
    "bill.csv",
)
HEAD = "item,date,quantity,unit_price,spec,amount,currency\n"


def allotted(content):
    orders = read_orders(content.encode(), "orders.csv")
    return np.column_stack(allot(orders, BILL, ["EUR"] * 5, np.datetime64("2026-03-15"))).tolist()


def test_orders_fill_a_lines_phases_in_order_and_wait_for_their_day():
    content = (
        "slab,2026-01-05,30,6\nSlab,2026-02,-5,6\nSlab,2026-03-16,5,7\n"
        "Bar,2026-03-15,9,10,20\nCrane,2026-01-05,,,,480\nTotal,,39,,,790"
    )
    assert allotted(HEAD + content) == [[5, 30], [20, 120], [0, 0], [9, 90], [1, 480]]


def test_headings_alone_are_no_orders():
    assert read_orders(HEAD.encode(), "orders.csv") is None


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Slap,2026-01,1,1", r"orders.csv, row 2 \(item\): 'Slap' is not in the bill"),
        ("Bar,2026-01,1,1", "could be several lines"),
        ("Slab,,1,1", r"\(date\): it is blank"),
        ("Slab,2026-01,1,", r"\(unit_price\): it has no number"),
        ("Slab,2026-01,,1", r"\(quantity\): it has no number"),
        ("Crane,2026-01,40,3", "costs 0.006 times the bill's price"),
        ("Slab,2026-01,-3,1", "cancels more than was ordered"),
        ("Slab,2026-01,1,1,,,USD", "is in EUR in the bill, and this order in USD"),
    ],
)
def test_a_fault_names_its_row(row, message):
    with pytest.raises(SourceError, match=message):
        allotted(HEAD + row)


def test_an_order_in_thousands_is_counted_in_full():
    assert allotted("item,date,Amount (€000)\nCrane,2026-01-05,0.48")[-1] == [1, 480]


WITH_UNITS = read_bill(
    b"item,series,quantity,unit,unit_price,start,end\nFrame,,100,t,2100,2026,2026\nBoard,,400,sheet,9,,",
    "bill.csv",
)


def ordered(rows, more=""):
    orders = read_orders(f"date,item,qty,unit,rate,total{more}\n{rows}".encode(), "orders.csv")
    return np.column_stack(allot(orders, WITH_UNITS, ["", ""], np.datetime64("2026-03-15"))).tolist()


@pytest.mark.parametrize(
    ("rows", "more", "expected"),
    [
        ("2026-01,Frame,5000,kg,2,10000", "", [[5, 10000], [0, 0]]),
        ("2026-01,Frame,5,Tonnes,2000,\n2026-01,Board,10,Sheets,9,", "", [[5, 10000], [10, 90]]),
        ("2026-01,Board,10,nr,9,90\n2026-02,Board,-2,,9,18", "", [[0, 0], [8, 72]]),
        ("2026-01,Frame,5,t,2000,12000,2000", ",VAT", [[5, 10000], [0, 0]]),
        ("2026-01,Frame,5,t,2000,12000\n2026-01,Board,10,,9,108", "", [[5, 10000], [10, 90]]),
    ],
)
def test_an_order_is_counted_in_the_bills_unit_and_its_total_may_add_tax(rows, more, expected):
    assert np.allclose(ordered(rows, more), expected)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2026-01,Frame,100,t,215,215000", r"row 2 \(amount\): it is not the quantity times"),
        ("2026-01,Frame,100,t,2000,215000", "it is not the quantity times"),
        ("2026-01,Board,2880,m2,3.1,8928", "is in m2, and the bill in sheet"),
        ("2026-01,Board,2,pallet,50,", "is in pallet, and the bill in sheet"),
        ("2062-01,Frame,100,t,2150,", r"\(date\): it is over a year after the bill's last spending"),
        ("2026-01,Fram,1,t,2150,\n2026-01,Bord,1,,9,", r"row 2 .*'Fram'.*Also row 3 .*'Bord'"),
    ],
)
def test_an_order_that_contradicts_itself_or_the_bill_is_refused(rows, message):
    with pytest.raises(SourceError, match=message):
        ordered(rows)
