"""A buyer's list of purchases: prices weighed by their quantities, on their own days."""

import pytest

from tests.cfingest.tables.reading import read, values


@pytest.mark.parametrize(
    ("headings", "first", "second"),
    [
        ("Date,Item,Qty,Unit Cost,Ext Cost", "100,915,91500", "1,1500,1500"),
        ("Date,Item,Quantity (t),Price,Cost", "100,915,91500", "1,1500,1500"),
        ("Date,Item,Qty,Unit Price,Line Value", "100 t,915,91500", "1 t,1500,1500"),
        ("Date,Item,Tonnes,Amount", "100,91500", "1,1500"),
        ("日期,材料,数量,单价,金额", "100,915,91500", "1,1500,1500"),
    ],
)
@pytest.mark.parametrize("period", ["2024-03-05", "2024-03"])
def test_purchases_of_one_period_average_by_quantity(headings, first, second, period):
    batch = read(f"{headings}\n{period},rebar,{first}\n{period},rebar,{second}")
    assert values(batch) == {"rebar": {period: pytest.approx(920.79, abs=0.005)}}
    assert batch.rows["quantity"].tolist() == [101]


def test_an_amount_is_no_series_where_no_column_names_the_material():
    batch = read("Date,Qty,Unit Cost,Ext Cost\n2024-03-05,100,915,91500\n2024-03-20,1,1500,1500")
    assert values(batch) == {"Unit Cost": {"2024-03-05": 915, "2024-03-20": 1500}}
    assert batch.rows["quantity"].tolist() == [100, 1]


def test_a_return_is_no_purchase_and_an_unknown_quantity_counts_as_a_usual_one():
    rows = "".join(f"2024-03-05,sand,{cells}\n" for cells in ("10,20", ",30", "-5,99"))
    batch = read(f"date,item,qty,price\n{rows}")
    assert values(batch) == {"sand": {"2024-03-05": 25}}
    assert "a return" in batch.skipped[0]


def test_a_ledger_keeps_its_days_and_names_material_and_supplier():
    rows = "".join(f"{n},2024-{month:02}-15,Rebar,Acme,20,{700 + n}\n" for n, month in enumerate((1, 4, 7)))
    batch = read(f"ID,date,material,supplier,quantity,price\n{rows}")
    assert values(batch) == {"Rebar | Acme": {"2024-01-15": 700, "2024-04-15": 701, "2024-07-15": 702}}
    info = batch.series["Rebar | Acme"]
    assert (info.frequency, info.material, info.supplier) == ("day", "Rebar", "Acme")


@pytest.mark.parametrize(
    ("headings", "row", "frequency"),
    [
        ("date,supplier,price", "2024-{:02}-01,Acme,7", "month"),
        ("date,supplier,price", "2024-{:02},Acme,7", "month"),
        ("date,price", "2024-{:02}-15,7", "day"),
    ],
)
def test_quotes_in_january_april_and_july_are_not_quarterly(headings, row, frequency):
    batch = read("\n".join([headings, *map(row.format, (1, 4, 7))]))
    assert [info.frequency for info in batch.series.values()] == [frequency]
