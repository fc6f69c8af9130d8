"""Bills and prices for costing's tests. Months count from 0, which is 1970-01."""

import numpy as np

from cfmodels.costing.lines import NEVER, Lines
from cfmodels.costing.prices import Prices

DEFAULTS = {
    "cost": 100.0,
    "unit_price": 1.0,
    "start": 1,
    "end": 1,
    "curve": "even",
    "price_month": 0,
    "fixed_until": NEVER,
    "annual_rate": np.nan,
    "carrying_cost": np.nan,
    "ordered": 0.0,
    "order_cost": 0.0,
}
OBJECTS = {"weights": (), "exchange": (), "clause": None, "schedule": None}


def bill(*lines):
    lines = [{"weights": ((line["series"], 1.0),)} | line if line.get("series") else line for line in lines]
    columns = {name: np.array([line.get(name, value) for line in lines]) for name, value in DEFAULTS.items()}
    for name, value in OBJECTS.items():
        columns[name] = np.fromiter((line.get(name, value) for line in lines), object)
    return Lines(**columns | {"cost": columns["cost"] * 1.0})


def prices(actuals, futures=(), doubts=None):
    futures = np.array(futures, float) if len(futures) else np.empty((0, 0))
    count = len(actuals) + len(futures)
    periods = (np.arange(count) - len(actuals)).clip(min=-1)
    doubts = np.array(doubts or [0] * count)
    return Prices(np.arange(count), np.append(actuals, [np.nan] * len(futures)), futures, periods, doubts)


def costs(rows):
    return rows.percentiles["cost"]
