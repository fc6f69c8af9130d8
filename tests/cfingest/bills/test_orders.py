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
