"""The impute step: monthly averages, spliced successors, the catalog and filled gaps, in that order."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from cfingest.imputation import Filled
from cfingest.parsing.units import unit_key
from cfreport.wording import listing
from flows.modelling.calendar import LaidOut, lay_out
from flows.project.run import Run
from flows.steps.store.feeds import MONTHS
from flows.steps.store.joins import join_feeds
from warehouse.derived import (
    CatalogEntry,
    add_earlier_fills,
    ever_filled,
    has_partial_month,
    monthly_averages,
    own_values,
    read_catalog,
    record_link,
    replace_catalog,
    replace_derived,
    series_spans,
    series_with_gaps,
)
from warehouse.following import add_materials, describe_series
from warehouse.sources import fed_series

COLUMNS = {
    "series": "str",
    "period": "datetime64[us]",
    "value": "float64",
    "status": "str",
    "method": "str",
    "rests_on": "datetime64[us]",
}


def impute(run: Run) -> None:
    if not run.checkpoint("impute").is_due(run.data_digest()) and not has_partial_month(run.db):
        return
    with run.db.transaction():
        join_feeds(run)
        _replace(run, "average", monthly_averages(run.db, moment=run.moment, tied=_tied(run)))
        _replace(run, "splice", derived_table(_splices(run)))
        replace_catalog(run.db, given=(entries := _catalog(run)))
        units = entries["unit"].dropna().unique().tolist()
        keys = list(map(unit_key, units))
        add_materials(run.db, units=units, currencies=[k[0] for k in keys], quantities=[k[1] for k in keys])
        catalog = {entry["series"]: entry for entry in read_catalog(run.db)}
        _describe_materials(run, catalog)
        filled = _fill(run, catalog)
        run.save_checkpoint("impute", run.data_digest())
    missing = {
        name: entry["missing_count"]
        for name, entry in catalog.items()
        if entry["missing_count"] and not entry["material"] and not run.settings.of(name, catalog).follows
    }
    if missing:
        count = sum(filled[name] for name in missing)
        run.notes.append(
            f"gaps in {listing(list(missing))}: {sum(missing.values()):,} missing, {count:,} filled"
        )


def derived_table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _replace(run: Run, kind: str, given: Any) -> None:
    replace_derived(run.db, given=given, kind=kind, run_id=run.id, moment=run.moment)


def _tied(run: Run) -> list[str]:
    names = set(fed_series(run.db))
    return [name for name in names if run.settings.of(name, names).follows]


def _describe_materials(run: Run, catalog: dict[str, CatalogEntry]) -> None:
    for name in {entry["material"] for entry in catalog.values() if entry["material"]}:
        if (own := run.settings.of(name, catalog)).title or own.unit:
            describe_series(run.db, series=name, title=own.title, unit=own.unit)


def _splices(run: Run) -> list[tuple[Any, ...]]:
    """A discontinued series goes on as its successor times their ratio in the last period that both have."""
    rows = []
    for name, settings in run.settings.series.items():
        if not (successor := settings.successor):
            continue
        old, new = (own_values(run.db, series=each).set_index("period") for each in (name, successor))
        if old.empty or new.empty:
            continue
        shared = old.index.intersection(new.index[new["value"] != 0])
        if shared.empty:
            continue
        link = shared.max()
        factor = float(old["value"][link] / new["value"][link])
        record_link(
            run.db,
            series=name,
            successor=successor,
            period=link.date(),
            factor=factor,
            run_id=run.id,
        )
        linked_at = max(old["available_at"][link], new["available_at"][link])
        rows += [
            (name, period, value * factor, status, f"spliced from {successor}", max(available_at, linked_at))
            for period, value, status, available_at in new[new.index > old.index.max()].itertuples()
        ]
    return rows


def _catalog(run: Run) -> pd.DataFrame:
    spans = series_spans(run.db)
    names = set(spans["series"])
    chosen = [run.settings.of(name, names) for name in spans["series"]]
    step = spans["frequency"].map(MONTHS).to_numpy(int)
    first, last = (spans[end].to_numpy("M8[M]").astype(int) for end in ("first_period", "last_period"))
    stated = [
        flag if own.cumulative is None else own.cumulative
        for own, flag in zip(chosen, spans["is_cumulative"], strict=True)
    ]
    cumulative = [kind if isinstance(kind, str) else "auto" if kind else None for kind in stated]
    return spans[
        ["series", "role", "tax_basis", "source", "feed_id", "lag_days", "first_period", "last_period"]
    ].assign(
        title=pd.Series([own.title for own in chosen], dtype="str").fillna(spans["title"].astype("str")),
        unit=pd.Series([own.unit for own in chosen], dtype="str").fillna(spans["unit"].astype("str")),
        step=step,
        cumulative=pd.Series(cumulative, dtype="str").where(step < 12),
        missing_count=((last - first) // step + 1 - spans["period_count"]).where(
            spans["period_count"] > 0, 0
        ),
    )


def _fill(run: Run, catalog: dict[str, CatalogEntry]) -> Counter[str]:
    """Returns how many values of each series were filled."""
    standing: list[tuple[Any, ...]] = []
    earlier: list[tuple[Any, ...]] = []
    if any(entry["missing_count"] for entry in catalog.values()):
        gaps, known = run.settings.gaps, set(ever_filled(run.db))
        for laid in lay_out(series_with_gaps(run.db), catalog):
            filled, stages = laid.fill(gaps), defaultdict(list)
            standing += _fill_rows(laid, filled, filled.methods)
            # A gap that is first seen in an old history also gets the values that it would have had while
            # the spline's later neighbours were not yet out.
            for position, basis in filled.rests_on.items():
                if (laid.name, laid.start + position * laid.step) not in known:
                    for moment in np.unique(laid.available_at[basis[basis > position]])[:-1]:
                        stages[moment].append(position)
            for moment, positions in stages.items():
                earlier += _fill_rows(laid, laid.fill(gaps, moment), positions)
    add_earlier_fills(run.db, given=derived_table(earlier), run_id=run.id)
    _replace(run, "fill", derived_table(standing))
    return Counter(row[0] for row in standing)


def _fill_rows(laid: LaidOut, filled: Filled, positions: Iterable[int]) -> list[tuple[Any, ...]]:
    return [
        (
            laid.name,
            np.datetime64(laid.start + position * laid.step, "M").astype("M8[us]"),
            filled.values[position],
            "imputed",
            filled.methods[position],
            laid.available_at[filled.rests_on[position]].max(),
        )
        for position in positions
        if position in filled.methods
    ]
