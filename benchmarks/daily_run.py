"""What a day's new quotes cost beside a month's refresh, as whole processes. Use an idle machine.

    python -m benchmarks.daily_run PANEL.csv DAILY.csv [--models drift,pooled] [--keep FOLDER]

After a first run, the panel's last month comes out, and then ten working days bring only quotes.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import mean

import pandas as pd

from benchmarks.processes import COSTCAST, measure, report
from benchmarks.soak import MARKETS
from tests.projects import FILE_SOURCE, Folder


def compare(project: Folder, prices: pd.DataFrame, daily: pd.DataFrame) -> None:
    def run(name: str, day: pd.Timestamp) -> float:
        project.write(prices.loc[: f"{day - pd.Timedelta(days=45):%Y-%m}"])
        project.write(daily.loc[: day - pd.Timedelta(days=1)], "daily.csv")
        cost = measure([*COSTCAST, "run", "-C", project.root, "--as-of", day.date()], one_core=True)
        changed = project.one(
            "select count(distinct series) from forecasts where run_id = (from runs select max(run_id))"
        )
        report(name, cost, f"{changed} forecasts published")
        return cost.cpu

    release = pd.Timestamp(prices.index[-1]) + pd.DateOffset(months=1, days=15)
    run("first run", release - pd.DateOffset(months=1))
    month = run("a month's refresh", release)
    days = [
        run(f"quotes of {day:%Y-%m-%d}", day + pd.Timedelta(days=1))
        for day in pd.bdate_range(release, periods=10)
    ]
    print(f"a day over a month, in CPU time: {mean(days) / month:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panel", type=Path)
    parser.add_argument("daily", type=Path)
    parser.add_argument("--models")
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Folder(arguments.keep or Path(scratch) / "project")
        models = f"models = {json.dumps(arguments.models.split(','))}" if arguments.models else ""
        folder.configure(top=f"horizon = 36\n{models}", sources=FILE_SOURCE + MARKETS)
        quotes = pd.read_csv(arguments.daily, index_col=0, parse_dates=True)
        compare(folder, pd.read_csv(arguments.panel, index_col=0), quotes)
