"""A small invented file for each kind of table that publishers use, with one right value of each."""

import csv
from pathlib import Path

import pandas as pd
import pytest

from tests.cfingest.tables.reading import read

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = list(csv.DictReader((SAMPLES / "expected.csv").read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("expected", EXPECTED, ids=[row["file"] for row in EXPECTED])
def test_a_sample_is_read_with_no_settings(expected):
    batch = read((SAMPLES / expected["file"]).read_bytes(), expected["file"])
    rows = batch.rows[batch.rows["period"] == pd.Timestamp(expected["period"])]
    found = rows.loc[rows["series"].astype(str).str.contains(expected["label"]), "value"].tolist()
    assert (len(batch.series), found) == (int(expected["series_count"]), [float(expected["value"])])
