"""Panels from plain wide tables, for experiments that need no warehouse."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cfmodels.forecaster import Request
from cfmodels.series import Origin, Panel, Series, to_month


def to_panel(table: pd.DataFrame, step: int = 1, **settings: Mapping[str, Any]) -> dict[str, Series]:
    """A series a column, with a row for every period from one such as `2020-01`. Keywords set its fields."""
    first = to_month(str(table.index[0]))
    panel = {}
    for name in sorted(table.columns):
        values = table[name].to_numpy(float)
        known = np.flatnonzero(~np.isnan(values))
        values = values[known[0] : known[-1] + 1]
        start = first + int(known[0]) * step
        panel[name] = Series(name, step, start, values, np.zeros(len(values), bool), **settings.get(name, {}))
    return panel


def cut(panel: Panel, origin: Origin) -> Panel:
    """The periods that had ended when the origin did, and the quotes up to that day."""
    kept, end = {}, np.datetime64(origin.month + origin.step, "M")
    for name, series in panel.items():
        has_ended = series.months + series.step <= origin.month + origin.step
        known = np.flatnonzero(has_ended & ~np.isnan(series.actuals))
        if len(known):
            count = known[-1] + 1
            values, is_imputed = series.values[:count], series.is_imputed[:count]
            quotes = series.quotes and series.quotes.before(end)
            kept[name] = replace(series, values=values, is_imputed=is_imputed, quotes=quotes)
    return kept


def to_request(panel: Panel, **fields: Any) -> Request:
    """A request for every target of a panel that was never revised."""
    names = tuple(name for name, series in panel.items() if series.is_target)
    return Request(panel, names, lambda origin: cut(panel, origin), **fields)
