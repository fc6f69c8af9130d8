"""Train the members, validate them, and learn how to combine them."""

from dataclasses import replace

import numpy as np

from cfmodels.ensemble.learning import Learner
from cfmodels.ensemble.record import measure, predictions
from cfmodels.ensemble.running import assignments, train_member
from cfmodels.ensemble.validation import validate
from cfmodels.ensemble.weights import prior
from cfmodels.forecaster import Learned, Request, Training, Trainings
from cfmodels.registry import ENSEMBLE
from cfmodels.series import Floats


def train(request: Request, kept: Trainings | None = None) -> Trainings:
    """Trainings for the request's names.

    The shared parts of `kept` are not learned again, and a series whose track record it has is not validated.
    """
    kept = kept or {}
    trainings = {model: Training(shared=training.shared) for model, training in kept.items()}
    for model, names in assignments(request.panel, request.names).items():
        trainings[model] = train_member(model, replace(request, names=names), kept.get(model))
    before = kept.get(ENSEMBLE, Training())
    records = {name: before.by_series[name] for name in request.names if name in before.by_series}
    new = train_combination(
        replace(request, names=tuple(n for n in request.names if n not in records)), before.shared
    )
    trainings[ENSEMBLE] = Training({**records, **new.by_series}, new.shared)
    return trainings


def train_combination(request: Request, kept: Learned) -> Training:
    """Weights, calibration and track record. Monthly, quarterly and annual series each pool their own."""
    settings, arrays, by_series = dict(kept.settings), dict(kept.arrays), {}
    for step in sorted({series.step for series in request.series}):
        validation = validate(request, step)
        learner = Learner(validation)
        lesson = learner.final(_project_lesson(kept, step, validation.models))
        if f"models/{step}" not in settings:
            settings[f"models/{step}"] = list(validation.models)
            arrays |= {f"weights/{step}": lesson.project, f"widths/{step}": lesson.widths}
        bands = [*np.moveaxis(validation.bands, 3, 0), learner.bands]
        record = np.stack([measure(validation, band.astype(float)) for band in bands], axis=1)
        for index, (name, predicted) in enumerate(
            zip(validation.names, predictions(validation), strict=True)
        ):
            own = {
                "weights": lesson.by_series[index],
                "widths": lesson.widths,
                "record": record[index],
                "predictions": predicted,
            }
            by_series[name] = Learned(
                {"models": list(validation.models)}, {k: v.copy() for k, v in own.items()}
            )
    return Training(by_series, Learned(settings, arrays))


def _project_lesson(kept: Learned, step: int, models: tuple[str, ...]) -> tuple[Floats, Floats] | None:
    """The kept weights over these models, where a newcomer has its prior, and the kept calibration."""
    if f"models/{step}" not in kept.settings:
        return None
    known = dict(zip(kept.settings[f"models/{step}"], kept.arrays[f"weights/{step}"].T, strict=True))
    widths = kept.arrays[f"widths/{step}"]
    columns = [
        known.get(m, np.full(len(widths), share)) for m, share in zip(models, prior(models), strict=True)
    ]
    weights = np.column_stack(columns) + 1e-12
    return weights / weights.sum(axis=1, keepdims=True), widths
