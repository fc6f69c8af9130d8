"""Time the ingest of a large CSV against pandas and DuckDB alone, and that of a PDF bulletin.

python -m benchmarks.ingest [--rows 1000000] [--pdf-rows 2500] [--repeats 9]

Start-up is left out: a small project is ingested first. Each figure of the CSV is the median of the repeats.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import duckdb
import numpy as np
import pandas as pd

from benchmarks.bulletins import draw_table, draw_text, write_pdf
from cfingest.tables.reader import read_table
from cfingest.tables.settings import TableSettings
from flows.local import ingest

MONTHS = 400
ROWS_A_PAGE = 50


def write_prices(path: Path, rows: int) -> Path:
    """A long table of random walks, each of 400 months."""
    count = -(-rows // MONTHS)
    walks = 100 * np.exp(np.random.default_rng(0).normal(0, 0.02, (count, MONTHS)).cumsum(axis=1))
    table = {
        "series": np.repeat([f"material_{index:05}" for index in range(count)], MONTHS),
        "period": np.tile(pd.period_range("1990-01", periods=MONTHS, freq="M").astype(str), count),
        "value": walks.ravel().round(2),
    }
    pd.DataFrame(table).head(rows).to_csv(path, index=False)
    return path


def write_bulletin(path: Path, rows: int) -> Path:
    prices = np.random.default_rng(0).uniform(50, 5000, rows)
    items = [
        [str(i + 1), f"01{i:016}", "热轧带肋钢筋", f"HRB400 Φ{i}", "t", f"{price:.2f}"]
        for i, price in enumerate(prices)
    ]
    header = ["序号", "材料编码", "材料名称", "规格", "单位", "税前综合价格（元）"]
    title = draw_text("2025年5月建设工程材料价格", 200, 810)
    starts = range(0, rows, ROWS_A_PAGE)
    path.write_bytes(write_pdf([title + draw_table([header, *items[i : i + ROWS_A_PAGE]]) for i in starts]))
    return path


def read_alone(table: Path, folder: Path) -> None:
    read_table(table.read_bytes(), table.name, TableSettings())


def ingest_project(table: Path, folder: Path) -> None:
    (folder / "costcast.toml").write_text(f"[[source]]\nname = 'prices'\nkind = 'file'\npath = '{table}'\n")
    ingest(folder)


def load_plainly(table: Path, folder: Path) -> None:
    with duckdb.connect(folder / "plain.duckdb") as database:
        database.register("prices", pd.read_csv(table))
        database.execute("create table observations as select * from prices")


def measure(step: Callable[[Path, Path], None], table: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        step(table, Path(folder))
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--pdf-rows", type=int, default=2500)
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(ingest_project, write_prices(folder / "small.csv", 4000))
        measure(read_alone, write_bulletin(folder / "small.pdf", 5))

        prices = write_prices(folder / "prices.csv", options.rows)
        steps = (load_plainly, read_alone, ingest_project)
        # In turns, so that a slow spell of the machine falls on all three alike.
        rounds = [[measure(step, prices) for step in steps] for _ in range(options.repeats)]
        plain, reading, whole = map(median, zip(*rounds, strict=True))
        fixed = measure(ingest_project, write_prices(folder / "tiny.csv", 10))
        print(f"CSV of {options.rows:,} rows")
        print(f"  pandas.read_csv and a DuckDB insert  {plain:6.2f} s")
        print(f"  the table reader alone               {reading:6.2f} s")
        print(f"  costcast ingest                      {whole:6.2f} s, {whole / plain:.2f} times the first")
        print(f"  of which any new project takes       {fixed:6.2f} s")

        bulletin = write_bulletin(folder / "bulletin.pdf", options.pdf_rows)
        print(f"PDF bulletin of {options.pdf_rows:,} rows")
        seconds = measure(ingest_project, bulletin)
        print(f"  costcast ingest                      {seconds:6.2f} s")


if __name__ == "__main__":
    main()
