"""The train step: work out which series have no valid training, and train those."""

from dataclasses import replace
from typing import Any, Literal

from cfmodels import ensemble
from cfmodels.ensemble import Trainings
from cfmodels.forecaster import Skip, Training
from cfmodels.series import Series
from flows.modelling.session import history_of, open_job
from flows.modelling.weights import load_trainings, save_trainings
from flows.project.run import ATTEMPTS, Run, digest, product_version
from warehouse.forecasts import (
    close_retrain_requests,
    rebase_counts,
    replace_track_record,
    requested_retrains,
)

Scope = Literal["due", "drifted", "all"]

VALID_MONTHS = 12
VALID_GROWTH = 1.25  # a short series soon has enough history for models that passed it over
WHOLE_SHARE = 0.2  # with this many series untrained, what the series share is learned again too


def train(run: Run, scope: Scope) -> None:
    history = history_of(run)
    kept, last = load_trainings(run.db, run.project), run.mark("train") or {}
    rebases = dict(rebase_counts(run.db))
    marks = {name: _mark(run, history.panel[name], rebases) for name in history.targets}
    due = {name for name, mark in marks.items() if not _is_valid(last.get("series", {}).get(name), mark)}
    newest = max((mark["end"] for mark in marks.values()), default=0)
    is_whole = (
        scope == "all"
        or not kept
        or 0 < last["failed_attempts"] < ATTEMPTS
        or newest - last["end"] >= VALID_MONTHS
        or len(due) >= WHOLE_SHARE * len(marks)
    )
    if scope == "drifted":
        due |= set(requested_retrains(run.db))
    names = tuple(name for name in history.targets if is_whole or name in due)
    trainings, untouched = kept, set(marks) - set(names)
    if names:
        with open_job(run.project, history) as job:
            trained = ensemble.train(replace(job, names=names), None if is_whole else kept)
        trainings = _merge({} if is_whole else kept, trained, untouched)
    with run.db.transaction():
        close_retrain_requests(run.db, run_id=run.id, untouched=sorted(untouched))
        if not names:
            return
        save_trainings(run.db, run.project, trainings)
        replace_track_record(run.db, given=ensemble.track_record(trainings))
        parts = (part for training in trained.values() for part in training.by_series.values())
        has_failures = any(isinstance(part, Skip) and part.is_failure for part in parts)
        mark = {
            "run_id": run.id,
            "end": newest if is_whole else last["end"],
            "series": marks | {name: last["series"][name] for name in untouched},
            "failed_attempts": last.get("failed_attempts", 0) + 1 if has_failures else 0,
        }
        run.set_mark("train", mark)
    run.notes.append(f"trained {len(names):,} series")


def _mark(run: Run, series: Series, rebases: dict[str, int]) -> dict[str, Any]:
    panel = history_of(run).panel
    family = [(name, name in panel, rebases.get(name)) for name in (series.name, *series.related)]
    links = (series.inputs, series.indicators, series.drivers)
    spec = digest(
        series.step, series.models, links, family, run.settings.gaps.model_dump(), product_version()
    )
    return {"spec": spec[:16], "end": series.end, "length": len(series.recent)}


def _is_valid(then: dict[str, Any] | None, now: dict[str, Any]) -> bool:
    return (
        then is not None
        and then["spec"] == now["spec"]
        and 0 <= now["end"] - then["end"] < VALID_MONTHS
        and then["length"] / VALID_GROWTH <= now["length"] <= then["length"] * VALID_GROWTH
    )


def _merge(kept: Trainings, trained: Trainings, untouched: set[str]) -> Trainings:
    merged = {}
    for model, training in trained.items():
        old = kept[model].by_series if model in kept else {}
        by_series = {name: part for name, part in old.items() if name in untouched}
        merged[model] = Training({**by_series, **training.by_series}, training.shared)
    return merged
