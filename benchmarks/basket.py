"""Time `costcast basket`, as a whole process, on 5 and on 5,000 lines.

    python benchmarks/basket.py PROJECT

PROJECT is a published project, such as the demo. The long bill uses all its monthly series.
"""

import argparse
import csv
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from costcast import Reader

SPANS = """
SELECT series, list(strftime(period, '%Y-%m') ORDER BY period) AS months
FROM forecasts JOIN series USING (series) WHERE frequency = 'monthly' AND NOT forecasts.is_stale
GROUP BY series ORDER BY series
"""


def write_bill(path: Path, spans: list[tuple[str, list[str]]], count: int) -> None:
    rng = random.Random(1)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["item", "series", "quantity", "unit_price", "start", "end", "curve"])
        for line in range(count):
            series, months = spans[line % len(spans)]
            amounts = rng.randint(1, 5000), round(rng.uniform(1, 900), 2)
            curve = rng.choice(["even", "s-curve", "midpoint"])
            writer.writerow([f"item {line}", series, *amounts, *sorted(rng.choices(months, k=2)), curve])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    spans = [(series, list(months)) for series, months in Reader(arguments.project).sql(SPANS).to_numpy()]
    base = max(months[0] for _, months in spans)
    with tempfile.TemporaryDirectory() as scratch:
        commands = {"import pandas, duckdb": ["-c", "import pandas, duckdb"]}
        for count in (5, 5000):
            write_bill(bill := Path(scratch) / f"{count}.csv", spans, count)
            basket = ["-m", "costcast", "basket", str(bill), "--base", base, "-C", arguments.project]
            commands[f"{count:,} lines"] = basket
            commands[f"{count:,} lines, --csv"] = [*basket, "--csv"]
            commands[f"{count:,} lines, --out"] = [*basket, "--out", f"{scratch}/estimate.xlsx"]
        times: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(arguments.repeats):  # in turn, so that a busy spell touches all alike
            for name, command in commands.items():
                began = time.perf_counter()
                subprocess.run([sys.executable, *command], check=True, capture_output=True)
                times[name].append(time.perf_counter() - began)
    medians = {name: statistics.median(taken) for name, taken in times.items()}
    print(f"{len(spans):,} series; medians of {arguments.repeats} runs")
    for name, taken in medians.items():
        short = medians[name.replace("5,000", "5")]
        ratio = f", {taken / short:.2f} x 5 lines" if name.startswith("5,000") else ""
        print(f"{name:22} {taken:5.2f} s, {taken / medians['import pandas, duckdb']:.2f} x import{ratio}")


if __name__ == "__main__":
    main()
