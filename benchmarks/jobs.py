"""Time the pricing of tracked jobs, beside the first run of the panel that they follow.

    python benchmarks/jobs.py PANEL.csv

Each job has its own bill, with blends, clauses, quotes of several months and orders for a tenth of its lines.
The first run is timed as a whole process, and the jobs step alone, with its imports, inside later runs.
"""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from costcast import Project
from flows import local

SETTINGS = """
[[source]]
name = "panel"
kind = "file"
path = "panel.csv"

[clause]
index = { form = "fidic", fixed = 0.2 }
band = { band = "5%" }
"""


def write_job(root: Path, name: str, series: list[str], base: pd.Period, count: int) -> str:
    rng, lines, orders = random.Random(name), [], []
    for line in range(count):
        first, second = rng.sample(series, 2)
        start, end = sorted(base + rng.randint(1, 30) for _ in range(2))
        quantity, price = rng.randint(2, 5000), round(rng.uniform(1, 900), 2)
        lines.append(
            {
                "item": f"item {line}",
                "series": f"70% {first} + 10% {series[0]}" if rng.random() < 0.1 else second,
                "quantity": quantity,
                "unit_price": price,
                "start": start,
                "end": end,
                "curve": rng.choice(["even", "s-curve", "midpoint"]),
                "price_date": base - rng.randint(1, 3) if rng.random() < 0.1 else None,
                "clause": rng.choices([None, "index", "band"], [8, 1, 1])[0],
            }
        )
        if rng.random() < 0.1:
            orders.append(
                {"item": f"item {line}", "date": base, "quantity": quantity // 2, "unit_price": price}
            )
    pd.DataFrame(lines).to_csv(root / f"{name}.csv", index=False)
    pd.DataFrame(orders, columns=["item", "date", "quantity", "unit_price"]).to_csv(
        root / f"{name}_orders.csv", index=False
    )
    return f'[[job]]\nname = "{name}"\nbill = "{name}.csv"\norders = "{name}_orders.csv"\nbase = "{base}"\n'


def time_jobs_step(project: Project, day: pd.Timestamp) -> float:
    step, taken = local.price_jobs, []

    def timed(run: local.Run) -> None:
        began = time.perf_counter()
        step(run)
        taken.append(time.perf_counter() - began)

    local.price_jobs = timed
    try:
        if problems := project.run(day).problems:
            raise SystemExit(problems[0])
    finally:
        local.price_jobs = step
    return taken[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("panel", type=Path, help="a wide CSV of monthly prices")
    parser.add_argument("--jobs", type=int, default=50)
    parser.add_argument("--lines", type=int, default=2000)
    parser.add_argument("--model", help="the only model, for a quick trial")
    arguments = parser.parse_args()
    panel = pd.read_csv(arguments.panel, index_col=0)
    base = pd.Period(panel.index[-2], "M")
    day = (base + 1).to_timestamp() + pd.Timedelta(days=20)
    series = list(panel.tail(12).dropna(axis=1))
    settings = (f'models = ["{arguments.model}"]\n' if arguments.model else "") + SETTINGS
    with tempfile.TemporaryDirectory() as scratch:
        root, project = Path(scratch), Project(scratch)
        panel[:-1].to_csv(root / "panel.csv")
        (root / "costcast.toml").write_text(settings)
        began = time.perf_counter()
        command = [sys.executable, "-m", "costcast", "run", "-C", scratch, "--as-of", str(day.date())]
        subprocess.run(command, check=True, capture_output=True)
        times = {"the panel's first run": time.perf_counter() - began}

        jobs = [write_job(root, f"job_{job}", series, base, arguments.lines) for job in range(arguments.jobs)]
        (root / "costcast.toml").write_text(settings + "".join(jobs))
        times["the jobs' first pricing"] = time_jobs_step(project, day)
        times["the jobs, with nothing changed"] = time_jobs_step(project, day + pd.Timedelta(days=1))
        shutil.copy(arguments.panel, root / "panel.csv")
        times["the jobs, after a month's prices"] = time_jobs_step(project, day + pd.DateOffset(months=1))
        pricings = len(project.view("job_history"))
    print(f"{panel.shape[1]} series; {arguments.jobs} jobs of {arguments.lines:,} lines; {pricings} pricings")
    for name, taken in times.items():
        print(f"{name:34} {taken:6.2f} s, {taken / next(iter(times.values())):.3f} x the first run")


if __name__ == "__main__":
    main()
