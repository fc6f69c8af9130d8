"""The weighted sum of the GRU's and ARIMA's forecasts, and the training that all series share."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from cfmodels.forecaster import Learned
from cfmodels.models.hybrid import gru
from cfmodels.models.hybrid.endings import LEAD, Ending, Lessons
from cfmodels.models.networks import to_arrays
from cfmodels.series import Floats

PRIOR_WEIGHTS = {"gru": 0.8, "arima": 0.5}
PRIOR_LESSONS = 800  # with this many past endings, the fitted weights and the prior count alike
CANDIDATE_WEIGHTS = np.linspace(0, 1.2, 13)
FOLDS = 3


def recombine(ending: Ending, network: gru.Gru, weights: Mapping[str, float], steps: int) -> Floats:
    """The log change from the last price to each coming month."""
    rough = np.append(network.forecast(ending.gru_inputs()[None]), np.zeros(steps))[:steps]
    signal = weights["gru"] * rough + weights["arima"] * ending.smooth_forecast(steps)
    return np.cumsum(ending.changes.drift + ending.changes.scale[-1] * signal)


def learn_shared(parts: Sequence[Lessons]) -> Learned:
    """Train the GRU on all past endings, and the weights on forecasts by GRUs that had not seen them."""
    lessons = Lessons(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    weights = fit_weights(_held_out_paths(lessons), lessons.arima_paths, lessons.actual_paths)
    return Learned({"weights": weights, "lessons": len(lessons.months)}, to_arrays(_fit_gru(lessons)))


def fit_weights(gru_paths: Floats, arima_paths: Floats, actual_paths: Floats) -> dict[str, float]:
    """The pair with the least absolute error, drawn towards the prior as far as the evidence is thin."""

    def error(pair: tuple[float, float]) -> float:
        missed = pair[0] * gru_paths + pair[1] * arima_paths - actual_paths
        return np.nansum(gru.LEAD_WEIGHTS * np.abs(missed))

    best = min(product(CANDIDATE_WEIGHTS, CANDIDATE_WEIGHTS), key=error)
    trust = len(actual_paths) / (len(actual_paths) + PRIOR_LESSONS)
    return {
        part: float(trust * fitted + (1 - trust) * prior)
        for (part, prior), fitted in zip(PRIOR_WEIGHTS.items(), best, strict=True)
    }


def _fit_gru(lessons: Lessons) -> gru.Gru:
    return gru.fit(lessons.gru_inputs, lessons.actual_paths - PRIOR_WEIGHTS["arima"] * lessons.arima_paths)


def _held_out_paths(lessons: Lessons) -> Floats:
    """Folds are spans of time, with a gap around each: series move together, and paths overlap."""
    paths = np.zeros_like(lessons.actual_paths)
    for span in np.array_split(np.unique(lessons.months), FOLDS):
        if len(span):
            is_inside = np.isin(lessons.months, span)
            is_apart = (lessons.months <= span[0] - LEAD) | (lessons.months >= span[-1] + LEAD)
            network = _fit_gru(lessons.rows(is_apart))
            paths[is_inside] = network.forecast(lessons.gru_inputs[is_inside]).cumsum(axis=1)
    return paths
