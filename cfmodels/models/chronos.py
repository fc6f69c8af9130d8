"""Chronos-2, a pretrained network, as one more member. It needs `costcast[chronos]` and is off by default."""

from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from cfmodels.forecaster import LEVELS, Forecast, Learned, Request, Skip, Training
from cfmodels.registry import chronos_source
from cfmodels.series import Series

CONTEXT = 240  # periods
MINIMUM_PERIODS = 6
GROUP = 64  # series that are forecast together, and so learn from each other
NOT_INSTALLED = "needs the extra: pip install 'costcast[chronos]'"


class Chronos:
    name = "chronos"

    def applies(self, series: Series) -> bool:
        return True

    def train(self, request: Request, shared: Learned | None) -> Training:
        """There is nothing to fit: the ensemble learns how far to trust it."""
        return Training({series.name: _refusal(series) or Learned() for series in request.series})

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        results: dict[str, Forecast | Skip] = {s.name: why for s in request.series if (why := _refusal(s))}
        wanted = set(request.names) - set(results)
        for step in sorted({request.panel[name].step for name in wanted}):
            # Groups come from the whole panel, so that a forecast does not depend on which others are due.
            peers = [s for s in request.panel.values() if s.is_target and s.step == step and not _refusal(s)]
            for group in (peers[start : start + GROUP] for start in range(0, len(peers), GROUP)):
                if wanted.intersection(series.name for series in group):
                    results |= _predict(group, group[0].steps(request.horizon))
        return {name: results[name] for name in request.names}


def _refusal(series: Series) -> Skip | None:
    if not _is_installed():
        return Skip(NOT_INSTALLED)
    if len(series.recent) < MINIMUM_PERIODS:
        return Skip(f"needs at least {MINIMUM_PERIODS} periods in a row")
    if np.ptp(series.recent[-CONTEXT:]) == 0:
        return Skip("needs a price that has changed")
    return None


@cache
def _is_installed() -> bool:
    return find_spec("chronos") is not None


@cache
def _pipeline(source: str) -> Any:
    from chronos import BaseChronosPipeline

    return BaseChronosPipeline.from_pretrained(source, device_map="cpu")


def _predict(group: list[Series], steps: int) -> dict[str, Forecast]:
    """On log prices, so that no quantile is negative."""
    contexts = [np.log(series.recent[-CONTEXT:] / series.values[-1]).astype(np.float32) for series in group]
    # The network's periods attend to each other, so a fixed length keeps the horizon from mattering.
    quantiles, _ = _pipeline(chronos_source()).predict_quantiles(
        contexts,
        prediction_length=max(group[0].steps(60), steps),
        quantile_levels=LEVELS.tolist(),
        cross_learning=True,
    )
    return {
        series.name: Forecast(series.values[-1] * np.exp(np.sort(np.asarray(found, float)[0, :steps])))
        for series, found in zip(group, quantiles, strict=True)
    }
