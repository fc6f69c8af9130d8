"""Storing trainings: settings as rows, and each model's arrays as one safetensors file."""

import json

import numpy as np
import pyarrow as pa
import safetensors.numpy

from cfmodels.ensemble import Trainings
from cfmodels.forecaster import Learned, Skip, Training
from flows.project.folder import WEIGHTS, Project
from warehouse import blobs
from warehouse.forecasts import replace_trainings, stored_trainings, weights_files
from warehouse.queries import Database


def save_trainings(db: Database, project: Project, trainings: Trainings) -> None:
    rows = []
    for model, training in trainings.items():
        parts = [(None, training.shared), *training.by_series.items()]
        arrays = {
            json.dumps([series, key]): np.asarray(array, order="C")
            for series, part in parts
            if isinstance(part, Learned)
            for key, array in part.arrays.items()
        }
        file = blobs.keep(project.state / WEIGHTS, safetensors.numpy.save(arrays), ".safetensors")
        rows += [
            {
                "model": model,
                "series": series,
                "settings": json.dumps(dict(part.settings)) if isinstance(part, Learned) else None,
                "skip_reason": part.reason if isinstance(part, Skip) else None,
                "is_failure": isinstance(part, Skip) and part.is_failure,
                "weights_file": file,
            }
            for series, part in parts
        ]
    replace_trainings(db, given=pa.Table.from_pylist(rows))


def has_weights(db: Database, project: Project) -> bool:
    return all(blobs.read(project.state / WEIGHTS, file) is not None for file in weights_files(db))


def load_trainings(db: Database, project: Project) -> Trainings:
    """Empty if there are none, or a file of weights is lost or damaged: then they are rebuilt."""
    rows = stored_trainings(db)
    arrays: dict[tuple[str, str | None], dict[str, np.ndarray]] = {}
    for model, file in {row["model"]: row["weights_file"] for row in rows}.items():
        content = blobs.read(project.state / WEIGHTS, file)
        if content is None:
            return {}
        # The library's order differs in each process, and would change the key of cached forecasts.
        for name, array in sorted(safetensors.numpy.load(content).items()):
            series, key = json.loads(name)
            arrays.setdefault((model, series), {})[key] = array
    shared: dict[str, Learned] = {}
    by_series: dict[str, dict[str, Learned | Skip]] = {row["model"]: {} for row in rows}
    for row in rows:
        model, series = row["model"], row["series"]
        learned = Learned(json.loads(row["settings"] or "{}"), arrays.get((model, series), {}))
        if series is None:
            shared[model] = learned
        else:
            by_series[model][series] = (
                learned if row["skip_reason"] is None else Skip(row["skip_reason"], row["is_failure"])
            )
    return {model: Training(by_series[model], shared[model]) for model in shared}
