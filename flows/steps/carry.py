"""The carry step: materials' prices from their suppliers', histories carried by an index, and families."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cfmodels.following.carrying import Tie
from cfmodels.plan import why_not_followed
from cfmodels.registry import code_fingerprint
from cfmodels.series import Series
from flows.modelling.history import History
from flows.modelling.session import history_of
from flows.pricing.catalog import blend_text
from flows.project.checkpoint import digest
from flows.project.run import Run
from flows.steps.impute import derived_table
from warehouse.derived import replace_derived
from warehouse.following import add_earlier_carries, add_relations, clear_relations, release_times

Moments = NDArray[np.datetime64]
Row = tuple[Any, ...]


def carry(run: Run) -> None:
    inputs = digest(run.data_digest(), code_fingerprint())
    if not run.checkpoint("carry").is_due(inputs):
        return
    history = history_of(run)
    plan, known_by = history.plan, _release_times(run, history)
    materials = [row for name in history.suppliers for row in _material_rows(history, name, known_by)]
    standing: list[Row] = []
    earlier: list[Row] = []
    for tie in plan.ties.values():
        _add_carried(tie, known_by, standing, earlier)
    with run.db.transaction():
        add_earlier_carries(run.db, given=derived_table(earlier), run_id=run.id)
        for kind, rows in (("material", materials), ("carry", standing)):
            replace_derived(run.db, given=derived_table(rows), kind=kind, run_id=run.id, moment=run.moment)
        clear_relations(run.db)
        if relations := list(_relations(history)):
            add_relations(run.db, given=pa.Table.from_pylist(relations))
        run.save_checkpoint("carry", inputs)
    for name, tie in plan.ties.items():
        if not tie.own.follows and len(plan.ties) <= 20:
            run.notes.append(f"{name} follows {_followed(tie)}, which explains its prices")


def _followed(tie: Tie) -> str:
    return blend_text(
        tuple((index.name, float(share)) for index, share in zip(tie.indexes, tie.shares, strict=True))
    )


def _release_times(run: Run, history: History) -> dict[str, Moments]:
    """For each period of the series that carried values rest on: when all its values to then were out."""
    ties, panel = history.plan.ties, history.panel
    names = {*ties, *history.factors, *(index.name for tie in ties.values() for index in tie.indexes)}
    known_by: dict[str, Moments] = {}
    if not names:
        return known_by
    for name, rows in release_times(run.db, names=sorted(names - set(history.suppliers))).groupby("series"):
        times = pd.Series(
            rows["available_at"].cummax().to_numpy(), rows["period"].to_numpy("M8[M]").astype(int)
        )
        known_by[str(name)] = times.reindex(panel[str(name)].months).bfill().to_numpy()
    for name, suppliers in history.suppliers.items():  # the offsets rest on every purchase
        known_by[name] = np.full(len(panel[name].values), max(known_by[s][-1] for s in suppliers))
    return known_by


def _material_rows(history: History, name: str, known_by: Mapping[str, Moments]) -> Iterator[Row]:
    series = history.panel[name]
    for month, value, is_imputed, moment in zip(
        series.months, series.values, series.is_imputed, known_by[name], strict=True
    ):
        if not is_imputed and not np.isnan(value):
            yield name, _day(month), value, "final", "suppliers' prices less their offsets", moment
        elif is_imputed and name not in history.plan.ties:
            yield name, _day(month), value, "imputed", "between suppliers' prices", moment


def _add_carried(tie: Tie, known_by: dict[str, Moments], standing: list[Row], earlier: list[Row]) -> None:
    """Each value is dated by the newest quote or index value that it rests on."""
    series, method = tie.carried, f"carried by {_followed(tie)}"
    positions, quoted = np.arange(len(series.values)), np.flatnonzero(~np.isnan(tie.own.actuals))
    own = known_by[series.name]
    if not series.follows:  # the tie itself rests on every quote
        own = np.full(len(own), own[-1])
    indexes = np.max(
        [_at(index, known_by[index.name], series.months + series.step - 1) for index in tie.indexes], 0
    )
    following = np.searchsorted(quoted, positions)
    closing = quoted.take(following, mode="clip")
    at_first = np.maximum(own[quoted.take(following - 1, mode="clip")], indexes)
    at_last = np.maximum(own[closing], indexes[np.maximum(closing, positions)])
    first_values = tie.carried_at_first
    for k in np.flatnonzero(series.is_imputed & ~np.isnan(first_values)):
        standing.append(
            (series.name, _day(series.months[k]), series.values[k], "carried", method, at_last[k])
        )
        if at_first[k] < at_last[k]:
            earlier.append(
                (series.name, _day(series.months[k]), first_values[k], "carried", method, at_first[k])
            )
    known_by[series.name] = at_last


def _at(series: Series, moments: Moments, months: NDArray[np.int64]) -> Moments:
    return moments.take((months - series.start) // series.step, mode="clip")


def _day(month: int) -> np.datetime64:
    return np.datetime64(int(month), "M").astype("M8[us]")


def _relations(history: History) -> Iterator[dict[str, Any]]:
    plan = history.plan
    roots: dict[str, set[str]] = {}
    for name, own in plan.ties.items():
        roots[name] = {root for index in own.indexes for root in roots.get(index.name, [index.name])}
    families = {name: member.family for name, member in plan.members.items()}
    for material, suppliers in history.suppliers.items():
        families |= dict.fromkeys([material, *suppliers], families.get(material, material))
    for name in history.targets:
        tie, series = plan.ties.get(name), history.panel[name]
        if tie or name in families or series.follows:
            yield {
                "series": name,
                "follows": tie and _followed(tie),
                "roots": sorted(roots.get(name, ())),
                "is_automatic": bool(tie) and not series.follows,
                "family": families.get(name),
                "leader": plan.borrowers[name].leader if name in plan.borrowers else None,
                "supplier_factor": history.factors.get(name),
                "caution": why_not_followed(series, history.panel),
            }
