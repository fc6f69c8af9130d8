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


@pytest.mark.parametrize(
    ("heading", "cell", "units"),
    [
        ("Price", "£{}", ["£/bag", "£/t"]),
        ("Price", "{} EUR", ["EUR/bag", "EUR/t"]),
        ("Price (GBP)", "£{}", ["GBP/bag", "GBP/t"]),
        ("Price (USD)", "${}", ["USD/bag", "USD/t"]),
    ],
)
def test_a_sign_in_the_price_cells_joins_the_unit_column(heading, cell, units):
    rows = [("03-15,Travis", 6.5, "bag"), ("06-15,Travis", 6.6, "bag"), ("11-13,Jewson", 190, "t")]
    text = "".join(f"2026-{who},Cement,{cell.format(price)},{unit}\n" for who, price, unit in rows)
    batch = read(f"Date,Supplier,Item,{heading},Unit\n{text}")
    assert [batch.series[f"Cement | {name}"].unit for name in ("Travis", "Jewson")] == units
    assert batch.rows["measure"].isna().all()


def test_rows_with_a_sign_keep_their_own_unit_and_currency():
    rows = "2026-01-15,Board,$30,sheet\n2026-03-15,Board,£24,m2\n2026-06-15,Board,£72,sheet"
    batch = read(f"Date,Item,Price,Unit\n{rows}")
    assert batch.series["Board"].unit == "£/sheet"
    assert [measure.unit for measure in batch.rows["measure"].dropna()] == ["$/sheet", "£/m2"]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Net,VAT,Gross", "{net},{vat},{gross}"),
        ("Gross (£),VAT (£),Net (£)", "{gross},{vat},{net}"),
        ("Net Amount,VAT Amount,Total", "{net},{vat},{gross}"),
        ("Total inc VAT,Total ex VAT", "{gross},{net}"),
        ("Goods value", "{net}"),
        ("Cost", "{net}"),
        ("Cost", "{price}"),
        ("Net", "{price}"),
        ("Net,Total", "{price},{gross}"),
        ("Unit price,Net,VAT,Gross", "{price},{net},{vat},{gross}"),
    ],
)
def test_an_invoices_sums_are_divided_by_its_quantity(headings, cells):
    lines = [
        f"2026-{day},Acme,Rebar,{n}," + cells.format(price=p, net=n * p, vat=n * p / 5, gross=n * p * 6 / 5)
        for day, n, p in (("01-14", 15, 690), ("04-22", 10, 684), ("11-19", 6, 705))
    ]
    batch = read("\n".join([f"Date,Supplier,Description,Qty,{headings}", *lines]))
    assert values(batch) == {"Rebar | Acme": {"2026-01-14": 690, "2026-04-22": 684, "2026-11-19": 705}}


def test_one_invoice_is_read_by_its_headings():
    batch = read("Date,Item,Qty,Net,VAT,Gross\n2026-11-19,Rebar,6,4230,846,5076")
    assert values(batch) == {"Rebar": {"2026-11-19": 705}}


def test_a_free_line_is_no_price():
    rows = "2026-01-12,Rebar,Acme,10,690\n2026-01-12,Rebar,Acme,1,0\n2026-01-12,Delivery,Acme,1,0"
    batch = read(f"date,material,supplier,quantity,price\n{rows}")
    assert values(batch) == {"Rebar | Acme": {"2026-01-12": 690}}
    assert "and 1 more (free of charge" in batch.skipped[0]


@pytest.mark.parametrize(
    ("other", "count"),
    [("Acme Ltd", 1), ("ACME, Inc.", 1), ("A.C.M.E. & Co", 1), ("Acme GmbH & Co. KG", 1), ("Acme Steel", 2)],
)
def test_a_supplier_is_one_however_its_name_is_typed(other, count):
    batch = read(f'date,item,supplier,price\n2026-01-12,Sand,Acme,20\n2026-03-12,Sand,"{other}",21')
    assert len(batch.series) == count


def test_two_quotes_of_one_day_keep_their_suppliers_apart():
    batch = read("date,item,supplier,price\n2026-01-12,Sand,Acme Ltd,20\n2026-01-12,Sand,Acme GmbH,21")
    assert list(batch.series) == ["Sand | Acme Ltd", "Sand | Acme GmbH"]
