"""Time every feature through every interface, small and large, with peak memory. Use an idle machine.

    python -m benchmarks.speed PANEL.csv --peer-python OTHER_ENV/bin/python [--only panel,demo,scale,flow]

PANEL.csv is a wide table of monthly prices. Each figure is a whole process with its children.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil

PYTHON = [sys.executable]
COSTCAST = [*PYTHON, "-m", "costcast"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
READER = "import costcast, sys; costcast.Reader(sys.argv[1]).forecasts()"
CLIENT = (
    "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True).sql('select quantile(total, 0.8) from "
    "(select sum(value) as total from forecast_paths group by path)').fetchall()"
)
FLOW = "import sys; from flows.refresh import refresh; refresh(sys.argv[1])"


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def measure(command: list[object], environment: dict[str, str] | None = None) -> Cost:
    began, peak = time.perf_counter(), 0
    child = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **(environment or {})},
    )
    while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
        if (taken := time.perf_counter() - began) > 3:
            with suppress(psutil.Error):
                parent = psutil.Process(child.pid)
                peak = max(
                    peak, sum(one.memory_info().rss for one in [parent, *parent.children(recursive=True)])
                )
        time.sleep(0.002 if taken < 3 else 0.1)
    child.returncode, usage = os.waitstatus_to_exitcode(ended[1]), ended[2]
    if child.returncode:
        raise SystemExit(f"exit {child.returncode}: {command}")
    return Cost(
        time.perf_counter() - began, usage.ru_utime + usage.ru_stime, max(peak / 1e6, usage.ru_maxrss / 1e3)
    )


def report(name: str, cost: Cost, remark: str = "") -> None:
    print(
        f"{name:36}{cost.seconds:9.2f} s{cost.cpu:9.2f} CPU-s{cost.megabytes:7.0f} MB  {remark}", flush=True
    )


def make_project(root: Path, prices: pd.DataFrame) -> tuple[str, str]:
    """Returns the days on which the last month but one, and then the last, are out."""
    root.mkdir()
    prices.to_csv(root / "prices.csv")
    measure([*COSTCAST, "init", root, "--from", root / "prices.csv"])
    last = pd.Period(prices.index[-1], "M")
    return f"{last}-20", f"{last + 1}-20"


def time_job(root: Path, prices: pd.DataFrame, peer: float | None = None) -> None:
    earlier, later = make_project(root, prices)
    run = [*COSTCAST, "run", "-C", root, "--as-of"]
    for name, command in (
        ("first run", [earlier]),
        ("a month's refresh", [later]),
        ("retrain", [later, "--retrain"]),
    ):
        cost = measure([*run, *command])
        each = f"{cost.cpu / prices.shape[1]:.3f} CPU-s a series"
        report(name, cost, f"{each}, {cost.cpu / peer:.2f} of the peer" if peer else each)

    series, last = prices.columns[0], pd.Period(prices.index[-1], "M")
    bill = root / "bill.csv"
    bill.write_text(
        f"item,series,quantity,unit_price,start,end\nframe,{series},10,100,{last + 1},{last + 30}\n"
    )
    quick = {
        "--help": [*COSTCAST, "--help"],
        "sql": [*COSTCAST, "sql", "-C", root, "select * from forecasts limit 36"],
        "status": [*COSTCAST, "status", "-C", root],
        "basket": [*COSTCAST, "basket", "-C", root, bill, "--base", last],
        "run with nothing new": [*run, later],
        "explain": [*COSTCAST, "explain", "-C", root, series],
        "preview": [*COSTCAST, "preview", root / "prices.csv"],
        "Python: all forecasts": [*PYTHON, "-c", READER, root],
        "SQL client: P80 of all paths": [*PYTHON, "-c", CLIENT, root / "published/forecasts.duckdb"],
    }
    imports = min(measure([*PYTHON, "-c", "import pandas, duckdb"]) for _ in range(5))
    report("import pandas, duckdb", imports)
    for name, command in quick.items():
        cost = min(measure(command) for _ in range(3))
        report(name, cost, f"{cost.seconds / imports.seconds:.1f} of the imports")


def bulletin(count: int, months: int = 84) -> pd.DataFrame:
    """Like a city's: a fifth each of flat, sticky, short, intermittent and freely moving items."""
    rng, kind = np.random.default_rng(count), np.arange(count) % 5
    changes = rng.normal(0.002, 0.012, (months, 1)) * rng.uniform(0, 1, count) + rng.normal(
        0, 0.015, (months, count)
    )
    changes *= np.select([kind == 1, kind == 2], [0, 3 * (rng.random((months, count)) < 0.12)], 1)
    prices = (rng.uniform(5, 5000, count) * np.exp(changes.cumsum(axis=0))).round(2)
    prices[(kind == 3) & (np.arange(months)[:, None] < rng.integers(months - 36, months - 2, count))] = np.nan
    prices[(kind == 4) & (rng.random((months, count)) < 0.3)] = np.nan
    index = pd.period_range(end="2025-12", periods=months, freq="M").astype(str).rename("month")
    return pd.DataFrame(prices, index, [f"item_{number}" for number in range(count)])


def time_flow(scratch: Path) -> None:
    """The scheduled flow's overhead: the same refresh with and without Prefect, on a server that is up."""
    from flows.service.environment import NO_TELEMETRY

    os.environ.update(NO_TELEMETRY, PREFECT_HOME=str(scratch / "prefect"))
    from prefect.settings import get_current_settings
    from prefect.testing.utilities import prefect_test_harness

    root = scratch / "flow"
    make_project(root, bulletin(25))
    measure([*COSTCAST, "run", "-C", root])
    with prefect_test_harness(server_startup_timeout=120):
        server = {"PREFECT_API_URL": str(get_current_settings().api.url)}
        report("nothing new, command line", measure([*COSTCAST, "run", "-C", root]))
        report(
            "nothing new, as a Prefect flow",
            min(measure([*PYTHON, "-c", FLOW, root], server) for _ in range(2)),
        )


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panel", type=Path)
    parser.add_argument("--peer-python", help="a Python that has statsforecast")
    parser.add_argument("--only", default="demo,panel,scale,flow")
    parser.add_argument("--counts", default="25,250,2500")
    arguments = parser.parse_args()
    parts = arguments.only.split(",")
    if "demo" in parts:
        report("demo", measure([*COSTCAST, "demo", scratch / "demo"]))
        report(
            "whatif", measure([*COSTCAST, "whatif", "-C", scratch / "demo", "concrete_c30", "cement=+10%"])
        )
        report("backtest", measure([*COSTCAST, "backtest", "-C", scratch / "demo"]))
    if "panel" in parts:
        peer = None
        if arguments.peer_python:
            command = [
                arguments.peer_python,
                Path(__file__).with_name("statsforecast_peer.py"),
                arguments.panel,
            ]
            peer = float(subprocess.check_output(command, env={**os.environ, **ONE_THREAD}))
        print(f"\n{arguments.panel.name}" + (f"; statsforecast takes {peer:.1f} CPU-s" if peer else ""))
        time_job(scratch / "panel", pd.read_csv(arguments.panel, index_col=0), peer)
    for count in map(int, arguments.counts.split(",") if "scale" in parts else ()):
        print(f"\nA bulletin of {count:,} series")
        time_job(scratch / str(count), bulletin(count))
    if "flow" in parts:
        print()
        time_flow(scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
