"""Every version of every value, in memory, so that a long backtest need not hold the writer's lock."""

from collections.abc import Sequence
from datetime import date, datetime

import duckdb
import pandas as pd

from warehouse.queries import CONFIG, Queries


class Timeline:
    def __init__(self, db: Queries) -> None:
        self._copy = Queries(duckdb.connect(config=CONFIG))
        self._copy.run("timeline.copy", given=db.arrow("timeline.for_models"))
        self._copy.run("timeline.define")

    def at(self, moment: datetime) -> pd.DataFrame:
        """series, period, value and available_at as they stood at a moment, sorted, with gaps left open."""
        return self._copy.frame("timeline.at", moment=moment)

    def first_available(self, period: date, names: Sequence[str]) -> datetime | None:
        wanted = pd.DataFrame({"series": pd.array(names, "str")})
        return self._copy.value("timeline.first_available", period=period, wanted=wanted)
