"""Fetching a source as a run does, without the waits."""

import json
from datetime import date
from pathlib import Path

import stamina

from cfingest.batch import Context
from cfingest.http.client import ATTEMPTS
from cfingest.sources import source_class


def without_waits():
    return stamina.set_testing(True, attempts=ATTEMPTS, cap=True)


class Fetcher:
    """One source and what it leaves behind. As in a run, a fetch that fails leaves no memory."""

    def __init__(self, kind, **settings):
        self.source = source_class(kind)(**{"name": "test", "kind": kind, "pause": 0} | settings)
        self.memory = {}
        self.kept = []

    def __call__(self, today="2026-09-15", is_trial=False):
        memory = json.loads(json.dumps(self.memory))
        context = Context(
            Path(), date.fromisoformat(today), lambda *kept: self.kept.append(kept), memory, is_trial
        )
        with without_waits():
            batch = self.source.fetch(context)
        self.memory = memory
        return batch


def values(batch, name):
    rows = batch.rows[batch.rows["series"] == name]
    return {f"{period:%Y-%m-%d}": value for period, value in zip(rows["period"], rows["value"], strict=True)}
