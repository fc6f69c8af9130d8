from decimal import Decimal

import pandas as pd
import pytest

from cfingest.batch import SourceError
from cfingest.tables.reader import read_table
from cfingest.tables.settings import TableSettings
from tests.services.fetching import values

MONTHS = pd.period_range("2025-01", periods=3, freq="M")
PRICES = [1.234, None, 1.25]
FRAMES = {
    "period index": pd.DataFrame({"sand": PRICES}, MONTHS),
    "local midnights": pd.DataFrame({"sand": PRICES}, MONTHS.to_timestamp().tz_localize("Asia/Shanghai")),
    "dates and float32": pd.DataFrame(
        {"month": MONTHS.to_timestamp().date, "sand": pd.array(PRICES, "float32")}, [7, 9, 30]
    ),
    "long with decimals": pd.DataFrame(
        {
            "series": pd.Categorical(["sand"] * 3),
            "period": MONTHS.astype(str),
            "value": [price and Decimal(str(price)) for price in PRICES],
        }
    ),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_parquet_gives_its_typed_values(frame):
    batch = read_table(frame.to_parquet(), "prices.parquet", TableSettings())
    assert values(batch, "sand") == {"2025-01-01": 1.234, "2025-03-01": 1.25}
    assert {name: info.frequency for name, info in batch.series.items()} == {"sand": "month"}


def test_truncated_parquet_is_named():
    with pytest.raises(SourceError, match=r"prices\.parquet is not a readable Parquet file"):
        read_table(FRAMES["period index"].to_parquet()[:200], "prices.parquet", TableSettings())
