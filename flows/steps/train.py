"""The train step: work out which series have no valid training, and train those."""

from dataclasses import replace
from typing import Literal

import pyarrow as pa

from cfmodels import ensemble
from cfmodels.ensemble import Trainings
from cfmodels.evaluation.walk_forward import GROWTH
from cfmodels.forecaster import Skip, Training
from cfmodels.registry import ENSEMBLE, code_fingerprint
from cfmodels.series import Series
from flows.modelling.session import history_of, open_request
from flows.modelling.weights import has_weights, load_trainings, save_trainings
from flows.project.checkpoint import digest
from flows.project.run import Run
from warehouse.forecasts import (
    close_retrain_requests,
    rebase_counts,
    replace_track_record,
    requested_retrains,
)
from warehouse.runs import TrainedSeries, replace_trained_series, trained_series

Scope = Literal["due", "drifted", "all"]
"""The series with no valid training; those, and the ones that drift has queued; or every series."""

VALID_MONTHS = 12
WHOLE_SHARE = 0.2  # with this many series untrained, what the series share is learned again too


def train(run: Run, scope: Scope) -> int:
    """Returns how many series were trained."""
    code = code_fingerprint(run.settings.named_models)
    inputs, checkpoint = digest(run.data_digest(), code), run.checkpoint("train")
    if scope == "due" and not checkpoint.is_due(inputs) and has_weights(run.db, run.project):
        return 0
    history, kept = history_of(run), load_trainings(run.db, run.project)
    rebases, before = dict(rebase_counts(run.db)), {row.series: row for row in trained_series(run.db)}
    today = {name: _describe(run, history.panel[name], rebases, code) for name in history.plan.modelled}
    due = {name for name in today if name not in before or not _is_valid(before[name], today[name])}
    if scope == "all" or not kept or checkpoint.wants_retry or len(due) >= WHOLE_SHARE * len(today):
        due, kept = set(today), {}
    # Validation walks the whole project through the past, which is too dear for a series that has only grown.
    grown = {name for name in due if name in before and _is_current(before[name], today[name])}
    if scope == "drifted":
        leaders = {name: member.leader for name, member in history.plan.borrowers.items()}
        requested = {leaders.get(name, name) for name in requested_retrains(run.db)}
        due, grown = due | requested, grown - requested
    names = tuple(name for name in today if name in due)
    untouched = set(today) - due

    trained: Trainings = {}
    if names:
        with open_request(run.project, history, run.problems) as request:
            trained = ensemble.train(
                history.plan.request(replace(request, names=names)), _with_records_of(grown, kept)
            )
        history.past.cache_clear()  # the past panels are as large as today's forecasts
        run.notes.append(f"trained {len(names):,} series")
    with run.db.transaction():
        close_retrain_requests(run.db, run_id=run.id, untouched=sorted(untouched))
        if names:
            trainings = _merge(kept, trained, untouched)
            save_trainings(run.db, run.project, trainings)
            replace_track_record(run.db, given=ensemble.track_record(trainings))
            rows = [(before if name in untouched else today)[name]._asdict() for name in today]
            replace_trained_series(run.db, given=pa.Table.from_pylist(rows))
        parts = (part for training in trained.values() for part in training.by_series.values())
        run.save_checkpoint(
            "train", inputs, has_failed=any(isinstance(p, Skip) and p.is_failure for p in parts)
        )
    return len(names)


def _describe(run: Run, series: Series, rebases: dict[str, int], code: str) -> TrainedSeries:
    panel = history_of(run).panel
    bases = [(name, name in panel, rebases.get(name)) for name in (series.name, *series.related)]
    links = (series.inputs, series.indicators, series.drivers)
    setup = digest(series.step, series.models, links, bases, run.settings.gaps.model_dump(), code)
    return TrainedSeries(series.name, setup[:16], series.end, len(series.recent))


def _is_current(then: TrainedSeries, today: TrainedSeries) -> bool:
    return then.setup == today.setup and 0 <= today.last_month - then.last_month < VALID_MONTHS


def _is_valid(then: TrainedSeries, today: TrainedSeries) -> bool:
    return _is_current(then, today) and then.length / GROWTH <= today.length <= then.length * GROWTH


def _with_records_of(names: set[str], kept: Trainings) -> Trainings:
    if not kept:
        return kept
    records = {name: part for name, part in kept[ENSEMBLE].by_series.items() if name in names}
    return {**kept, ENSEMBLE: Training(records, kept[ENSEMBLE].shared)}


def _merge(kept: Trainings, trained: Trainings, untouched: set[str]) -> Trainings:
    merged = {}
    for model, training in trained.items():
        old = kept[model].by_series if model in kept else {}
        by_series = {name: part for name, part in old.items() if name in untouched}
        merged[model] = Training({**by_series, **training.by_series}, training.shared)
    return merged
