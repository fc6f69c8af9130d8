"""Members' trainings and forecasts, kept in the request's cache under a digest of all that went in."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from cfmodels.forecaster import Detail, Forecast, Forecasts, Learned, Request, Skip, Training
from cfmodels.registry import code_fingerprint
from cfmodels.series import fingerprint

Parts = dict[str, Learned | Skip]
SHARED = ""  # no series has this name


def cached_training(
    model: str, request: Request, shared: Learned | None, train: Callable[[], Training]
) -> Training:
    parts = _cached(model, request, lambda: _parts(train()), shared and _digest({SHARED: shared}))
    learned = parts.pop(SHARED)
    return Training(parts, learned if isinstance(learned, Learned) else Learned())


def cached_forecasts(
    model: str, request: Request, training: Training, forecast: Callable[[], Forecasts]
) -> Forecasts:
    def compute() -> Parts:
        return {name: _stored(found, request.wants_details) for name, found in forecast().items()}

    expected = [(name, future.quantiles.tobytes()) for name, future in sorted(request.expected.items())]
    given = (_digest(_parts(training)), request.horizon, request.wants_details, request.roughly, expected)
    return {name: _restored(part) for name, part in _cached(model, request, compute, given).items()}


def _parts(training: Training) -> Parts:
    return {**training.by_series, SHARED: training.shared}


def _stored(result: Forecast | Skip, wants_reasons: bool) -> Learned | Skip:
    if isinstance(result, Skip):
        return result
    words = {"note": result.note, "details": list(result.details)}
    return Learned(words, {"quantiles": result.quantiles, **(result.reasons if wants_reasons else {})})


def _restored(part: Learned | Skip) -> Forecast | Skip:
    if isinstance(part, Skip):
        return part
    reasons = dict(part.arrays)
    details = [Detail(*row) for row in part.settings["details"]]
    return Forecast(reasons.pop("quantiles"), part.settings["note"], details, reasons)


def _digest(parts: Parts) -> bytes:
    return hashlib.sha256(_pack(parts)).digest()


def _cached(model: str, request: Request, compute: Callable[[], Parts], given: Any) -> Parts:
    content = (model, code_fingerprint([model]), fingerprint(request.panel), request.names, given)
    key = hashlib.sha256(repr(content).encode()).hexdigest()
    if (stored := request.cache.get(key)) is not None:
        return _unpack(stored)
    parts = compute()
    # A failure may be the machine's (a timeout, a lost worker), so it is tried again next time.
    if not any(isinstance(part, Skip) and part.is_failure for part in parts.values()):
        request.cache[key] = _pack(parts)
    return parts


def _pack(parts: Mapping[str, Learned | Skip]) -> bytes:
    index: list[Any] = []
    arrays: dict[str, Any] = {}
    for number, (name, part) in enumerate(parts.items()):
        if isinstance(part, Skip):
            index.append([name, part.reason, None, None])
        else:
            index.append([name, None, dict(part.settings), list(part.arrays)])
            arrays |= {f"{number}/{key}": np.asarray(array, order="C") for key, array in part.arrays.items()}
    text = json.dumps(index, default=np.generic.item)
    return safetensors.numpy.save({**arrays, "index": np.frombuffer(text.encode(), np.uint8)})


def _unpack(stored: bytes) -> Parts:
    arrays = safetensors.numpy.load(stored)
    return {
        name: Skip(reason) if keys is None else Learned(settings, {k: arrays[f"{number}/{k}"] for k in keys})
        for number, (name, reason, settings, keys) in enumerate(json.loads(arrays["index"].tobytes()))
    }
