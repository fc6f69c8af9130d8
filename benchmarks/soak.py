"""Replay two years of daily runs in one process, and watch its memory and the project's files.

    python -m benchmarks.soak [--days 730] [--models drift,pooled] [--markets] [--keep FOLDER]

Three series get a value each month, and the models are retrained on the 2nd. With `--markets`, five
indicators get a quote each working day, and steel and cement follow two of them.
"""

import argparse
import json
import tempfile
from datetime import date, timedelta
from pathlib import Path

import psutil

from tests.cfmodels.markets import daily_walks, monthly
from tests.projects import FILE_SOURCE, Folder, walks

MARKETS = '[[source]]\nname = "markets"\nkind = "file"\npath = "daily.csv"\nrole = "indicator"\n'
PLACES = {
    "warehouse_mb": "state/warehouse.duckdb",
    "cache_mb": "state/cache.sqlite",
    "raw_mb": "state/raw/*",
    "state_mb": "state/**/*",
    "published_mb": "published/*",
}
VIEWS = ("observations", "forecast_history", "alerts")


def sizes(project: Folder) -> dict[str, float]:
    files = {name: filter(Path.is_file, project.root.glob(pattern)) for name, pattern in PLACES.items()}
    return {
        "memory_mb": psutil.Process().memory_info().rss // 10**6,
        **{name: round(sum(path.stat().st_size for path in own) / 1e6, 1) for name, own in files.items()},
        **{view: project.one(f"select count(*) from {view}") for view in VIEWS},
    }


def soak(project: Folder, days: int, models: list[str], has_markets: bool) -> None:
    project.configure(top=f"models = {json.dumps(models)}", sources=FILE_SOURCE + has_markets * MARKETS)
    prices = walks("cement", "sand", "steel", first="2014-01", last="2026-12")
    quotes = daily_walks("ore", "coal", "oil", "euro", "yuan", first="2014-01-01", last="2026-12-31")
    if has_markets:
        prices["steel"] *= (monthly(quotes)["ore"] / 100) ** 0.5
        prices["cement"] *= (monthly(quotes)["coal"] / 100) ** 0.1
    for number in range(days + 1):
        day = date(2024, 1, 1) + timedelta(days=number)
        project.write(prices.loc[: f"{day - timedelta(days=45):%Y-%m}"].round(2))
        project.write(quotes.loc[: f"{day - timedelta(days=1)}"].rename_axis("date").round(3), "daily.csv")
        assert not project.run(day.isoformat(), scope="all" if day.day == 2 else "due").problems
        if number % 73 == 0:
            row = {"day": number, **sizes(project)}
            if not number:
                print(*row, sep="  ")
            print(*(f"{value:{len(name)}}" for name, value in row.items()), sep="  ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--days", type=int, default=730)
    parser.add_argument("--models", default="drift,pooled")
    parser.add_argument("--markets", action="store_true")
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = Folder(arguments.keep or Path(scratch) / "soak")
        soak(project, arguments.days, arguments.models.split(","), arguments.markets)
