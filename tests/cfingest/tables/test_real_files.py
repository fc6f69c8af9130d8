import pandas as pd
import pytest

from tests.cfingest.tables.reading import read, values

GDP = "Gross Domestic Product, Current Quarter (100 million yuan)"
PINK = "replies/worldbank/pink_"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "sheet", "count", "series", "period", "value"),
    [
        (
            "files/nbs_money_supply_gbk.csv",
            None,
            6,
            "货币和准货币(M2)供应量期末值(亿元)",
            "2021-05",
            2275538.07,
        ),
        ("files/nbs_gdp_by_province_gbk.csv", None, 31, "湖北省", "2024-01", 59644.3),
        ("files/nbs_gdp_quarterly_en.csv", None, 32, GDP, "2026-01", 334192.9),
        ("files/nbs_no_january.xls", None, 2, "工业增加值同比增长(%)", "2020-04", 3.9),
        ("files/bls_year_by_month.html", None, 95, "APU0000701111", "2010-01", 0.491),
        ("files/uk_building_materials.xlsx", "2", 28, "HNAT", "2025-01", 177.7),
        ("files/uk_building_materials.xlsx", "1a", 4, "All Work", "2025-01", 151.8),
        ("files/singapore_wide.csv", None, 5, "Concreting Sand", "2026-06", 28.6),
        (PINK + "2025-12_code_row.xlsx", None, 71, "CRUDE_BRENT", "2010-01", 76.373),
        (PINK + "2026-07_rounded.xlsx", None, 71, "Copper", "2024-06", 9648),
        ("replies/ons/monthly_ended_ead6.csv", None, 1, "EAD6", "2021-12", 4.8),
    ],
)
def test_published_files_give_their_known_values(shared, path, sheet, count, series, period, value):
    found = values(read((shared / "data" / path).read_bytes(), path, sheet=sheet))
    assert (len(found), found[series][period]) == (count, value)


@pytest.mark.slow
def test_plain_panels_give_every_value_that_pandas_finds(shared):
    paths = [
        path
        for folder in ("data/panels", "data/vintages", "demo")
        for path in (shared / folder).glob("*.csv")
    ]
    for path in (path for path in paths if "series" not in path.name):
        table = pd.read_csv(path, index_col=0)
        expected = (table["value"] if "value" in table else table.stack().droplevel(0)).dropna()
        rows = read(path.read_bytes(), path.name).rows
        assert sorted(zip(rows["series"], rows["value"], strict=True)) == sorted(expected.items()), path.name
