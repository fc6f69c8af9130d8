"""Storing the forecasts that have changed, and the members, details and paths behind them."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import accumulate, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cfmodels import registry
from cfmodels.ensemble import EnsembleForecast
from cfmodels.ensemble.reasons import TREND, amounts
from cfmodels.ensemble.running import usable
from cfmodels.following.forecasts import MODEL as FOLLOWS
from cfmodels.forecaster import QUANTILES, Detail, Skip
from cfmodels.series import Floats, Panel, Series
from flows.project.run import Run
from warehouse.forecasts import (
    add_details,
    add_forecasts,
    add_members,
    add_paths,
    add_reasons,
    add_skips,
    add_standing,
    clear_standing,
    standing_forecasts,
)

PATHS_BATCH = 100  # series; all at once, DuckDB would hold two more copies of the largest thing in memory


def store_forecasts(
    run: Run,
    panel: Panel,
    combined: EnsembleForecast,
    paths: Mapping[str, Floats],
    skips: list[dict[str, Any]],
    unmoved: set[str],
) -> int:
    """Returns how many series have a forecast that differs from their last. The `unmoved` stay as stored."""
    before = {row["series"]: row for row in standing_forecasts(run.db)}
    failed = [
        name
        for name, published in combined.published.items()
        if isinstance(published, Skip) and published.is_failure
    ]
    clear_standing(run.db, kept=[*failed, *unmoved])
    standing, forecasts, members, reasons, details = [], [], [], [], []
    for name, published in combined.published.items():
        if isinstance(published, Skip) or name in unmoved:
            continue
        series, ahead = panel[name], _ahead(panel[name], len(published.quantiles))
        figures = hashlib.sha256(f"{series.end}".encode() + published.quantiles.tobytes()).hexdigest()
        is_same = name in before and before[name]["digest"] == figures
        run_id = before[name]["run_id"] if is_same else run.id
        fallback = combined.fallbacks.get(name)
        standing.append(
            {
                "series": name,
                "run_id": run_id,
                "digest": figures,
                "fallback": fallback,
                "note": published.note,
            }
        )
        if not is_same:
            origin = {
                "run_id": run.id,
                "origin": _dates(np.array(series.end)),
                "last_price": series.values[-1],
            }
            forecasts.append({**ahead, **origin, **dict(zip(QUANTILES, published.quantiles.T, strict=True))})
        weights = combined.weights[name]
        served = usable({model: found[name] for model, found in combined.members.items() if name in found})
        for model, member in served.items():
            named = {"model": model, "description": _describe(model)}
            members.append({**ahead, **named, "forecast": member.median, "weight": weights.get(model, 0.0)})
            details += [(name, model, *detail) for detail in member.details]
        reasons += [
            {"series": name, "horizon": ahead["horizon"], "reason": reason, "amount": amount}
            for reason, amount in amounts(series.values[-1], published, served, weights).items()
            if reason != TREND
        ]
    for add, records in ((add_standing, standing), (add_skips, skips)):
        if records:
            add(run.db, given=pa.Table.from_pylist(records))
    for add, blocks in ((add_forecasts, forecasts), (add_members, members), (add_reasons, reasons)):
        if blocks:
            add(run.db, given=_stack(blocks))
    if details:
        frame = pd.DataFrame(details, columns=["series", "model", *Detail._fields])
        given = pa.table(frame.drop(columns="curve").assign(period=_dates(frame["period"].to_numpy(float))))
        add_details(
            run.db, given=given.append_column("curve", pa.array(frame["curve"], pa.list_(pa.float64())))
        )
    for start in range(0, len(paths), PATHS_BATCH):
        add_paths(run.db, given=_path_table(panel, dict(islice(paths.items(), start, start + PATHS_BATCH))))
    return len(forecasts)


def _path_table(panel: Panel, paths: Mapping[str, Floats]) -> pa.Table:
    values = np.concatenate([futures.T for futures in paths.values()])
    lists = pa.ListArray.from_arrays(values.shape[1] * np.arange(len(values) + 1), values.ravel())
    index = _stack([_ahead(panel[name], futures.shape[1]) for name, futures in paths.items()])
    return index.drop_columns("horizon").append_column("futures", lists)


def _describe(model: str) -> str:
    return (
        "carries the last quotes on by the index" if model == FOLLOWS else registry.member(model).description
    )


def _dates(months: Any) -> Any:
    return months.astype("M8[M]").astype("M8[s]")


def _ahead(series: Series, steps: int) -> dict[str, Any]:
    horizon = np.arange(1, steps + 1)
    return {"series": series.name, "horizon": horizon, "period": _dates(series.end + series.step * horizon)}


def _stack(blocks: Iterable[Mapping[str, Any]]) -> pa.Table:
    """Each block has a row for each horizon, and a single value stands for all its rows."""
    blocks = list(blocks)
    sizes = [len(block["horizon"]) for block in blocks]
    columns = {}
    for key, first in blocks[0].items():
        if isinstance(first, str):
            columns[key] = pa.array([block[key] for block in blocks]).take(
                np.repeat(np.arange(len(sizes)), sizes)
            )
        else:
            columns[key] = np.empty(sum(sizes), np.result_type(*{np.asarray(b[key]).dtype for b in blocks}))
            for block, end, size in zip(blocks, accumulate(sizes), sizes, strict=True):
                columns[key][end - size : end] = block[key]
    return pa.table(columns)
