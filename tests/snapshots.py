"""One published project with every awkward kind of series, built once for the tests that only read it."""

from functools import cache

import numpy as np
import pandas as pd

from tests.projects import Folder, walks

ODD_NAME = "'; drop <img onerror=x> =CMD() 钢"
SOURCES = "".join(
    f'[[source]]\nname = "{name}"\nkind = "file"\npath = "{name}.csv"\n'
    for name in ("monthly", "quarterly", "annual", "daily", "economy")
)


def published(tmp_path_factory):
    """As of 2025-03-20. Rebar ends in 2025-02, cement in 2025-01 and glass, which is stale, in 2024-06."""
    return _build(tmp_path_factory.getbasetemp() / "awkward")


@cache
def _build(root):
    project = Folder(root)
    project.configure(
        'role = "indicator"\n[series.rebar]\ntitle = "Steel bar"',
        sources=SOURCES,
        top='models = ["drift"]\nhorizon = 12',
    )
    monthly = walks("rebar", "cement", "glass", ODD_NAME, first="2020-01", last="2025-02")
    monthly.loc["2025-02", "cement"] = monthly.loc["2024-03", "cement"] = np.nan
    monthly.loc["2024-07":, "glass"] = np.nan
    days = pd.date_range("2022-01-03", "2025-03-17", freq="7D").strftime("%Y-%m-%d")
    project.write(monthly, "monthly.csv")
    project.write(_walk("timber", pd.period_range("2018Q1", "2024Q4", freq="Q").astype(str)), "quarterly.csv")
    project.write(_walk("output", range(2005, 2025)), "annual.csv")
    project.write(_walk("diesel", days), "daily.csv")
    project.write(walks("cpi"), "economy.csv")
    project.run("2025-02-20")
    project.run("2025-03-20")
    return project


def _walk(name, periods):
    steps = np.random.default_rng(2).normal(0.005, 0.02, len(periods))
    return pd.DataFrame({name: 100 * np.exp(steps.cumsum())}, pd.Index(periods, name="period")).round(2)
