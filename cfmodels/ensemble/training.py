"""Train the members, validate them, and learn how to combine them."""

from dataclasses import replace

import numpy as np

from cfmodels.editions import edition_for
from cfmodels.ensemble.learning import Learner
from cfmodels.ensemble.record import measure, predictions
from cfmodels.ensemble.running import assignments, train_member
from cfmodels.ensemble.validation import BAND, validate
from cfmodels.ensemble.weights import KNOTS
from cfmodels.forecaster import Learned, Request, Training, Trainings
from cfmodels.models import sparse
from cfmodels.registry import ENSEMBLE, chosen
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
    """Weights, calibration and track record. Series of one frequency and members share the first two."""
    arrays, by_series = dict(kept.arrays), {}
    for step in sorted({series.step for series in request.series}):
        validation = validate(request, step, has_weights=bool(kept.arrays))
        edition = edition_for(request.panel.values(), step)
        combined = np.full((*validation.actual.shape, len(BAND)), np.nan)
        learned: dict[int, dict[str, Floats]] = {}
        for is_chosen in np.unique(validation.is_chosen, axis=0):
            is_included = (validation.is_chosen == is_chosen).all(axis=1)
            learner = Learner(validation, is_included)
            combined[:, is_included] = learner.bands
            group, found = f"{step}/{'+'.join(learner.models)}", learner.final(edition)
            weights = np.zeros((len(KNOTS), len(is_chosen)))
            weights[:, is_chosen] = arrays.setdefault(f"weights/{group}", found.weights)
            widths = arrays.setdefault(f"widths/{group}", found.widths)
            learned |= {
                index: {"weights": weights, "widths": widths}
                for index in np.flatnonzero(is_included).tolist()
            }
        for index, name in enumerate(validation.names):  # the record is of the forecast that is published
            if sparse.MODEL in chosen(request.panel[name]) and sparse.is_sparse(request.panel[name]):
                combined[:, index] = validation.bands[:, index, :, validation.models.index(sparse.MODEL)]
        bands = [*np.moveaxis(validation.bands, 3, 0), combined]
        record = np.stack([measure(validation, band.astype(float)) for band in bands], axis=1)
        for index, predicted in enumerate(predictions(validation)):
            own = {**learned[index], "record": record[index], "predictions": predicted}
            by_series[validation.names[index]] = Learned(
                {"models": list(validation.models)}, {key: values.copy() for key, values in own.items()}
            )
    return Training(by_series, Learned(arrays=arrays))
