"""Every version of every daily quote, for reading as of any moment."""

from datetime import datetime

import numpy as np

from cfmodels.series import Quotes
from warehouse.queries import Database
from warehouse.timeline import quote_versions


class QuoteVersions:
    """Held as arrays, because a walk through the past asks for all of them at each origin."""

    def __init__(self, db: Database) -> None:
        table = quote_versions(db)
        series = table["series"].dictionary_encode().combine_chunks()
        self._names, self._codes = series.dictionary.to_pylist(), series.indices.to_numpy()
        self._days, self._values, self._available_at, self._withdrawn_at = (
            table[column].to_numpy() for column in ("period", "value", "available_at", "withdrawn_at")
        )

    def at(self, moment: datetime) -> dict[str, Quotes]:
        """`--as-of` and an estimated release are the start of a day, which has no quote of its own yet."""
        now = np.datetime64(moment, "us")
        rows = np.flatnonzero((self._days < now) & (self._available_at <= now) & ~(self._withdrawn_at <= now))
        codes, days = self._codes[rows], self._days[rows]
        is_superseded = np.zeros(len(rows), bool)
        is_superseded[:-1] = (codes[1:] == codes[:-1]) & (days[1:] == days[:-1])
        rows = rows[~is_superseded]
        starts = np.searchsorted(self._codes[rows], np.arange(1, len(self._names)))
        return {
            name: Quotes(self._days[own], self._values[own])
            for name, own in zip(self._names, np.split(rows, starts), strict=False)
            if len(own)
        }
