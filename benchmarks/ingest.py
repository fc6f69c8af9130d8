"""Time the ingest of a large CSV against pandas and DuckDB alone, and that of a PDF bulletin.

python -m benchmarks.ingest [CHECKOUT] [--rows 1000000] [--pdf-rows 2500] [--repeats 9]

With the path of another checkout, such as an earlier release, that one ingests the same files in turn.
Times are CPU seconds, each the median of the repeats. Start-up is left out: small files are ingested first.
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from statistics import median

import duckdb
import numpy as np
import pandas as pd

from benchmarks.bulletins import draw_table, draw_text, write_pdf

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


def ingest_project(table: Path, folder: Path) -> None:
    """By whichever checkout this process imports from."""
    (folder / "costcast.toml").write_text(f"[[source]]\nname = 'prices'\nkind = 'file'\npath = '{table}'\n")
    flows = Path(import_module("flows").__path__[0])
    done = import_module("flows.local" if (flows / "local.py").exists() else "flows.job").ingest(folder)
    if done.problems:
        raise RuntimeError(done.problems[0])


def load_plainly(table: Path, folder: Path) -> None:
    with duckdb.connect(folder / "plain.duckdb") as database:
        database.register("prices", pd.read_csv(table))
        database.execute("create table observations as select * from prices")


def measure(step: Callable[[Path, Path], None], table: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        step(table, Path(folder))
        return time.process_time() - start


def import_from(checkout: Path) -> None:
    sys.path.insert(0, str(checkout))


def compare(table: Path, small: Path, checkouts: list[Path], repeats: int, *, has_yardstick: bool) -> None:
    spawn = multiprocessing.get_context("spawn")
    workers = [ProcessPoolExecutor(1, spawn, import_from, (checkout,)) for checkout in checkouts]
    turns = {
        f"ingest by {path}": (worker, ingest_project) for path, worker in zip(checkouts, workers, strict=True)
    }
    if has_yardstick:
        turns["pandas.read_csv and a DuckDB insert"] = (workers[0], load_plainly)
    # In turns, so that a slow spell of the machine falls on all alike.
    _, *rounds = (
        [worker.submit(measure, step, file).result() for worker, step in turns.values()]
        for file in (small, *[table] * repeats)
    )
    for worker in workers:
        worker.shutdown()
    seconds = list(map(median, zip(*rounds, strict=True)))
    for name, own in zip(turns, seconds, strict=True):
        print(f"  {own:6.2f} s  {own / seconds[-1]:5.2f} times the last  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, nargs="?")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--pdf-rows", type=int, default=2500)
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    checkouts = [Path(__file__).parents[1], *filter(None, [options.checkout])]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"CSV of {options.rows:,} rows")
        tables = write_prices(folder / "prices.csv", options.rows), write_prices(folder / "small.csv", 4000)
        compare(*tables, checkouts, options.repeats, has_yardstick=True)
        print(f"PDF bulletin of {options.pdf_rows:,} rows")
        tables = (
            write_bulletin(folder / "large.pdf", options.pdf_rows),
            write_bulletin(folder / "small.pdf", 5),
        )
        compare(*tables, checkouts, min(options.repeats, 3), has_yardstick=False)


if __name__ == "__main__":
    main()
