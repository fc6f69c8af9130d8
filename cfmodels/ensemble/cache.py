"""Members' trainings and past forecasts, kept in the request's cache under a digest of all that went in."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import safetensors.numpy

from cfmodels.ensemble.running import Forecasts, forecast_member, train_member
from cfmodels.forecaster import Forecast, Learned, Request, Skip, Training
from cfmodels.registry import identity
from cfmodels.series import fingerprint

Parts = dict[str, Learned | Skip]
SHARED = ""  # no series has this name


class Trained:
    """A member trained on a request. The work is put off until a forecast is not found in the cache."""

    def __init__(self, model: str, request: Request) -> None:
        self.model = model
        self.request = replace(request, expected={}, wants_details=False)
        self.key = _digest(identity(model), fingerprint(request.panel), request.names)

    @cached_property
    def training(self) -> Training:
        def train() -> Parts:
            training = train_member(self.model, self.request)
            return {**training.by_series, SHARED: training.shared}

        parts = _remembered(self.request, self.key, train)
        shared = parts.pop(SHARED)
        return Training(parts, shared if isinstance(shared, Learned) else Learned())

    def forecast(self, request: Request) -> Forecasts:
        """Quantiles alone, without notes or details."""

        def forecast() -> Parts:
            found = forecast_member(self.model, replace(request, wants_details=False), self.training)
            return {
                name: result if isinstance(result, Skip) else Learned(arrays={"quantiles": result.quantiles})
                for name, result in found.items()
            }

        expected = [(name, future.quantiles.tobytes()) for name, future in sorted(request.expected.items())]
        key = _digest(self.key, fingerprint(request.panel), request.names, request.horizon, expected)
        return {
            name: part if isinstance(part, Skip) else Forecast(part.arrays["quantiles"])
            for name, part in _remembered(request, key, forecast).items()
        }


def _digest(*content: Any) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()


def _remembered(request: Request, key: str, compute: Callable[[], Parts]) -> Parts:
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
    return safetensors.numpy.save({**arrays, "index": np.frombuffer(json.dumps(index).encode(), np.uint8)})


def _unpack(stored: bytes) -> Parts:
    arrays = safetensors.numpy.load(stored)
    return {
        name: Skip(reason) if keys is None else Learned(settings, {k: arrays[f"{number}/{k}"] for k in keys})
        for number, (name, reason, settings, keys) in enumerate(json.loads(arrays["index"].tobytes()))
    }
