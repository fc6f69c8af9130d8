"""The fill step: monthly averages, spliced successors, the catalog and filled gaps, in that order."""

from typing import Any

import numpy as np
import pandas as pd

from flows.calendar import lay_out
from flows.ingest.feeds import MONTHS
from flows.run import Run

COLUMNS = {
    "series": "str",
    "period": "datetime64[us]",
    "value": "float64",
    "status": "str",
    "method": "str",
    "rests_on": "datetime64[us]",
}


def derive(run: Run) -> None:
    with run.db.transaction():
        _replace(run, "average", run.db.arrow("derived.averages", moment=run.moment))
        _replace(run, "splice", _table(_splices(run)))
        run.db.run("derived.replace_catalog", given=_catalog(run))
        fills = _fills(run)
        _replace(run, "fill", _table(fills))
        run.set_mark("derive", run.record_state())
    missing = {
        one["series"]: one["missing_count"]
        for one in run.db.records("derived.catalog")
        if one["missing_count"]
    }
    if missing:
        names = ", ".join(list(missing)[:3]) + (f" and {len(missing) - 3:,} more" if len(missing) > 3 else "")
        run.notes.append(
            f"gaps: {sum(missing.values()):,} periods are missing in {names}; {len(fills):,} are filled"
        )


def _table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _replace(run: Run, kind: str, given: Any) -> None:
    run.db.run("derived.replace", given=given, kind=kind, run_id=run.id, moment=run.moment)


def _splices(run: Run) -> list[tuple[Any, ...]]:
    """A discontinued series goes on as its successor times their ratio in the last period that both have."""
    rows = []
    for name, settings in run.settings.series.items():
        if not (successor := settings.successor):
            continue
        old, new = (
            run.db.frame("derived.own_values", series=one).set_index("period") for one in (name, successor)
        )
        if old.empty or new.empty:
            continue
        shared = old.index.intersection(new.index[new["value"] != 0])
        if shared.empty:
            run.problems.append(
                f"'{name}' and its successor '{successor}' have no period in common, so they are not spliced; "
                "if they are the same thing under two names, use `aliases`"
            )
            continue
        link = shared.max()
        factor = float(old["value"][link] / new["value"][link])
        run.db.run(
            "derived.record_link",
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
    spans = run.db.frame("derived.spans")
    chosen = [run.settings.of(name) for name in spans["series"]]
    step = spans["frequency"].map(MONTHS).to_numpy(int)
    first, last = (spans[end].to_numpy("M8[M]").astype(int) for end in ("first_period", "last_period"))
    stated = [
        flag if one.cumulative is None else one.cumulative
        for one, flag in zip(chosen, spans["is_cumulative"], strict=True)
    ]
    cumulative = [kind if isinstance(kind, str) else "auto" if kind else None for kind in stated]
    return spans[
        ["series", "role", "tax_basis", "source", "feed_id", "lag_days", "first_period", "last_period"]
    ].assign(
        title=pd.Series([one.title for one in chosen], dtype="str").fillna(spans["title"].astype("str")),
        unit=pd.Series([one.unit for one in chosen], dtype="str").fillna(spans["unit"].astype("str")),
        step=step,
        cumulative=pd.Series(cumulative, dtype="str").where(step < 12),
        missing_count=((last - first) // step + 1 - spans["period_count"]).where(
            spans["period_count"] > 0, 0
        ),
    )


def _fills(run: Run) -> list[tuple[Any, ...]]:
    catalog = {one["series"]: one for one in run.db.records("derived.catalog")}
    if not any(one["missing_count"] for one in catalog.values()):
        return []
    rows = []
    for laid in lay_out(run.db.frame("derived.with_gaps"), catalog, run.settings.gaps):
        for position, method in laid.filled.methods.items():
            period = np.datetime64(laid.start + position * laid.step, "M").astype("M8[us]")
            rests_on = laid.available_at[laid.filled.rests_on[position]].max()
            rows.append((laid.name, period, laid.filled.values[position], "imputed", method, rests_on))
    return rows
