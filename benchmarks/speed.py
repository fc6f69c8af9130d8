"""Time every feature through every interface, small and large, with peak memory. Use an idle machine.

    python -m benchmarks.speed PANELS --peer-python OTHER_ENV/bin/python --released OLD_CHECKOUT

PANELS is a folder of wide tables: us.csv has monthly prices, and us_indicators.csv and us_gdp.csv indicators.
Each figure is a whole process with its children.
"""

import argparse
import os
import shutil
import tempfile
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

from benchmarks.interfaces import time_interfaces
from benchmarks.processes import COSTCAST, PYTHON, Cost, checkout, measure, report

HERE = Path(__file__).parent
FLOW = "import sys; from flows.refresh import refresh; refresh(sys.argv[1])"
FORECAST = """
import sys, time, pandas, costcast
frame = pandas.read_csv(sys.argv[1], index_col=0)
costcast.forecast(frame.iloc[:-1])
began = time.process_time()
costcast.forecast(frame)
print(time.process_time() - began)
"""


def make_project(root: Path, prices: Path, *indicators: Path, **settings: object) -> list[object]:
    """Returns the command that runs it as of a day."""
    sources = [
        {
            "name": path.stem,
            "kind": "file",
            "path": str(path.resolve()),
            "role": "price" if path == prices else "indicator",
        }
        for path in (prices, *indicators)
    ]
    root.mkdir()
    blocks = (f"[[source]]\n{tomli_w.dumps(source)}" for source in sources)  # so that more can be added
    (root / "costcast.toml").write_text("\n".join([tomli_w.dumps(settings), *blocks]))
    return [*COSTCAST, "run", "-C", root, "--as-of"]


def release_days(prices: Path) -> tuple[str, str]:
    """The days on which the last month but one, and then the last, are out."""
    last = pd.Period(pd.read_csv(prices, index_col=0).index[-1], "M")
    return f"{last}-20", f"{last + 1}-20"


def linked_series() -> dict[str, object]:
    """The PINN and the SVR on one series each, as the `us` pack has them."""
    pack = tomllib.loads((files("costcast") / "packs/us.toml").read_text(encoding="utf-8"))
    return {name: table for name, table in pack["series"].items() if {"inputs", "drivers"} & set(table)}


def share(cost: Cost, yardstick: float | None, of: str) -> str:
    return f"{cost.cpu / yardstick:.3f} of {of}" if yardstick else ""


def median_of_repeats(command: list[object], root: Path) -> Cost:
    """A short run varies by a tenth. Each of three starts from the project as it stands now."""
    before, costs = shutil.copytree(root, root.with_suffix(".before")), []
    for _ in range(3):
        shutil.rmtree(root)
        shutil.copytree(before, root)
        costs.append(measure(command, one_core=True))
    return sorted(costs, key=lambda cost: cost.cpu)[1]


def time_peers(scratch: Path, panels: Path, peer_python: str | None) -> None:
    prices = panels / "us.csv"
    peers: dict[str, float] = {}
    for name in ("statsforecast", "chronos") if peer_python else ():
        peers[name] = float(measure([peer_python, HERE / f"{name}_peer.py", prices], one_core=True).output)
        print(f"{name}: {peers[name]:.2f} CPU-s for one forecast")
    earlier, later = release_days(prices)
    macro = [panels / "us_indicators.csv", panels / "us_gdp.csv"]
    for title, root, indicators, series in (
        ("With the PINN and the SVR", scratch / "linked", macro, linked_series()),
        ("Prices alone", scratch / "plain", [], {}),
    ):
        print(f"\n{title}, on one core")
        run = make_project(root, prices, *indicators, series=series)
        first = measure([*run, earlier], one_core=True)
        refresh = median_of_repeats([*run, later], root)
        retrain = measure([*run, later, "--retrain"], one_core=True)
        for name, cost in (("first run", first), ("a month's refresh", refresh), ("retrain", retrain)):
            report(name, cost, share(cost, peers.get("statsforecast"), "statsforecast"))
    warm = measure([*PYTHON, "-c", FORECAST, prices], one_core=True)
    cost = warm._replace(seconds=float(warm.output), cpu=float(warm.output))
    report("costcast.forecast, warm", cost, share(cost, peers.get("chronos"), "Chronos-2"))
    time_interfaces(scratch / "plain", prices, later)


def time_backtest(scratch: Path, panels: Path, released: Path | None) -> None:
    prices, before = panels / "us.csv", None
    months = pd.read_csv(prices, index_col=0).index
    origins = [month for month in months[-13::-5][::-1] if month >= "2012-01"]
    print(f"\nA backtest from {len(origins)} origins")
    for name, environment in versions(released):
        make_project(root := scratch / f"backtest {name}", prices)
        measure([*COSTCAST, "ingest", "-C", root], environment)
        cost = measure(
            [*COSTCAST, "backtest", "-C", root, "--origins", ",".join(origins), "--horizon", 12], environment
        )
        report(name, cost, share(cost, before, "the released"))
        before = cost.cpu


def versions(released: Path | None) -> list[tuple[str, dict[str, str]]]:
    return [*([("released", checkout(released))] if released else []), ("this checkout", {})]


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


def time_scale(scratch: Path, count: int, released: Path | None) -> None:
    bulletin(count).to_csv(prices := scratch / f"bulletin_{count}.csv")
    (earlier, later), before = release_days(prices), None
    for name, environment in versions(released):
        print(f"\nA bulletin of {count:,} series, {name}")
        run = make_project(root := scratch / f"{count} {name}", prices)
        report("first run", measure([*run, earlier], environment))
        cost = measure([*run, later], environment)
        report("a month's refresh", cost, share(cost, before, "the released"))
        before = cost.cpu
    time_interfaces(root, prices, later)
    shutil.rmtree(root)


def time_demo(scratch: Path) -> None:
    demo = scratch / "demo"
    report("demo", measure([*COSTCAST, "demo", demo]))
    report("whatif", measure([*COSTCAST, "whatif", "-C", demo, "concrete_c30", "cement=+10%"]))
    report("backtest", measure([*COSTCAST, "backtest", "-C", demo]))


def time_flow(scratch: Path) -> None:
    """The scheduled flow's overhead: the same refresh with and without Prefect, on a server that is up."""
    from flows.service.environment import NO_TELEMETRY

    os.environ.update(NO_TELEMETRY, PREFECT_HOME=str(scratch / "prefect"))
    from prefect.settings import get_current_settings
    from prefect.testing.utilities import prefect_test_harness

    bulletin(25).to_csv(prices := scratch / "flow.csv")
    run = make_project(root := scratch / "flow", prices)[:-1]
    measure(run)
    with prefect_test_harness(server_startup_timeout=120):
        server = {"PREFECT_API_URL": str(get_current_settings().api.url)}
        report("nothing new, command line", measure(run))
        report(
            "nothing new, as a Prefect flow",
            min(measure([*PYTHON, "-c", FLOW, root], server) for _ in range(2)),
        )


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panels", type=Path)
    parser.add_argument("--peer-python", help="a Python that has statsforecast and chronos-forecasting")
    parser.add_argument(
        "--released", type=Path, help="a checkout of an earlier version, whose libraries are installed"
    )
    parser.add_argument("--only", default="demo,peers,backtest,scale,flow")
    parser.add_argument("--counts", default="25,250,2500", help="the bulletins' sizes")
    given = parser.parse_args()
    parts = {
        "demo": lambda: time_demo(scratch),
        "peers": lambda: time_peers(scratch, given.panels, given.peer_python),
        "backtest": lambda: time_backtest(scratch, given.panels, given.released),
        "scale": lambda: [
            time_scale(scratch, int(count), given.released) for count in given.counts.split(",")
        ],
        "flow": lambda: time_flow(scratch),
    }
    for part in given.only.split(","):
        parts[part]()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
