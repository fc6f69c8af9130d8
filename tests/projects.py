"""Small projects on disk, and the command line run on them."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import date

import numpy as np
import pandas as pd

from flows import local
from warehouse.snapshot import find_snapshot, open_snapshot

FILE_SOURCE = '[[source]]\nname = "quotes"\nkind = "file"\npath = "prices.csv"\n'
SEEN = {
    "observations": "series, period, value, available_at",
    "history": "*",
    "forecasts": "series, period, p10, p50, p90, note",
    "forecast_paths": "count(*), bit_xor(hash(series, period, path, value))",
    "alerts": "kind, series, message, resolved_at is null, is_delivered",
}
COSTCAST = [sys.executable, "-m", "costcast"]


def walks(*names, first="2022-01", last="2024-12", seed=1):
    """Monthly prices near 100, a column for each name."""
    months = pd.period_range(first, last, freq="M").astype(str).rename("month")
    steps = np.random.default_rng(seed).normal(0.002, 0.01, (len(months), len(names)))
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), months, list(names)).round(2)


class Folder:
    """A project whose only model is the cheap `drift`, unless its settings say otherwise."""

    def __init__(self, root):
        self.root = root
        root.mkdir(exist_ok=True)
        self.configure()

    def configure(self, more="", *, sources=FILE_SOURCE, top='models = ["drift"]\nhorizon = 6'):
        (self.root / "costcast.toml").write_text(f"{top}\n{sources}\n{more}", encoding="utf-8")

    def write(self, table, name="prices.csv"):
        (self.root / name).write_text(table if isinstance(table, str) else table.to_csv(), encoding="utf-8")

    def run(self, day=None, **options):
        return local.refresh(self.root, as_of=day and date.fromisoformat(day), **options)

    def ingest(self, day=None):
        return local.ingest(self.root, as_of=day and date.fromisoformat(day))

    def sql(self, query):
        with closing(open_snapshot(find_snapshot(self.root))) as snapshot:
            return snapshot.execute(query).fetchall()

    def one(self, query):
        ((value,),) = self.sql(query)
        return value

    def alerts(self, kind):
        """The open ones' messages."""
        return [
            m
            for (m,) in self.sql(f"select message from alerts where kind = '{kind}' and resolved_at is null")
        ]

    def outcome(self):
        """What people see, less the numbers and times of the runs that made it."""
        return {
            name: self.sql(f"select {columns} from {name} order by all") for name, columns in SEEN.items()
        }

    def command(self, name, *arguments, **options):
        return costcast(name, "-C", self.root, *arguments, **options)


def costcast(*arguments, env=(), **options):
    environment = {**os.environ, "COSTCAST_DEBUG": "", **dict(env)}
    return subprocess.run(
        [*COSTCAST, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=environment,
        timeout=600,
        **options,
    )


def make_demo(parent):
    project = Folder(parent / "demo")
    shutil.rmtree(project.root)
    result = costcast("demo", cwd=parent)
    assert (result.returncode, "offline, as of 2026-04-30" in result.stdout) == (0, True), result.stderr
    return project
