"""Small seeded panels for the tests of the ensemble and its own members."""

import numpy as np
import pandas as pd

from cfmodels.frames import to_panel, to_request

QUICK = ("last_price", "drift", "pooled")


def table_of(changes, start="2010-01"):
    """Prices from (month, series) log changes. The series are named s0, s1, ..."""
    months = pd.period_range(start, periods=len(changes), freq="M").astype(str)
    return pd.DataFrame(100 * np.exp(np.cumsum(changes, axis=0)), months).add_prefix("s")


def walks(seed, months=48, count=3, drift=0.0, common=0.0):
    rng = np.random.default_rng(seed)
    shocks = np.sqrt(1 - common) * rng.normal(size=(months, count))
    return table_of(drift + 0.02 * (shocks + np.sqrt(common) * rng.normal(size=(months, 1))))


def request_of(table, models=QUICK, step=1, settings=None, **fields):
    chosen = {name: {"models": models, **(settings or {}).get(name, {})} for name in table}
    return to_request(to_panel(table, step, **chosen), **{"horizon": 12, **fields})
