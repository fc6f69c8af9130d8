"""An edition's prior weights, from forecasts that earlier editions made of later years."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cfmodels.editions import edition_at
from cfmodels.ensemble.learning import scaled_errors
from cfmodels.ensemble.running import forecast_member, train_member, usable
from cfmodels.ensemble.validation import BAND, HORIZON
from cfmodels.ensemble.weights import KNOTS, RANGE_MEMBERS, Combination, combine, stack
from cfmodels.frames import to_panel, to_request
from cfmodels.models.ranges import interpolation
from cfmodels.series import Floats, Month, month_text
from pretraining.projects import simulate

MODELS = ("last_price", "drift", "ets", "theta", "arima", "pooled", "hybrid")
SLOW_MODELS, SLOW_SERIES = ("ets", "theta", "arima"), 2  # these are run on a few series of each project
PENALTY = 0.1  # the share of the errors that the start, half each for the pretrained members, counts as
ROUNDS = 5
AHEAD = np.arange(1, HORIZON + 1)


class Trial(NamedTuple):
    """One series at one origin, in log changes."""

    origin: Month
    bands: Floats  # (horizon, model, p10 p50 p90); NaN where a member gave none
    actual: Floats


def run_trials(corpus: Mapping[str, pd.DataFrame], seeds: Iterable[int]) -> list[Trial]:
    """The members run as they do in use, each with the edition in force at the origin."""
    trials = []
    for seed in seeds:
        project = simulate(corpus, seed)
        origin = project.origins[-1]
        if not edition_at(origin).name:
            continue
        known = project.prices.loc[: month_text(origin)]
        panel = to_panel(known.dropna(axis=1, how="all"))
        names = tuple(name for name in project.shown if name in panel and panel[name].end == origin)
        bands = np.full((len(names), HORIZON, len(MODELS), len(BAND)), np.nan)
        for index, model in enumerate(MODELS):
            request = replace(to_request(panel), names=names[: SLOW_SERIES if model in SLOW_MODELS else None])
            for name, found in usable(forecast_member(model, request, train_member(model, request))).items():
                bands[names.index(name), :, index] = np.log(found.quantiles[:, BAND] / panel[name].values[-1])
        actual = np.log(project.prices[list(names)][len(known) :] / known[list(names)].iloc[-1]).to_numpy().T
        trials += [Trial(origin, *row) for row in zip(bands, actual, strict=True)]
    return trials


def learn_combination(trials: list[Trial], cut: Month) -> dict[str, Floats]:
    """Nothing for the first edition, which has no earlier one to judge by."""
    trials = [trial for trial in trials if trial.origin < cut and not np.isnan(trial.bands[0, -2:]).any()]
    if not trials:
        return {}
    origins, bands, actual = map(np.array, zip(*trials, strict=True))
    actual[origins[:, None] + AHEAD > cut] = np.nan
    knots = interpolation(AHEAD, KNOTS)
    start = Combination(np.tile(np.isin(MODELS, RANGE_MEMBERS) / 2, (len(KNOTS), 1)), np.ones(len(KNOTS)))
    is_full = ~np.isnan(bands).any(axis=(1, 2, 3))
    weights = start.weights
    for _ in range(ROUNDS):  # least absolute errors, by reweighting
        blend = combine(bands[is_full], MODELS, start._replace(weights=weights).at(knots))[0]
        errors = scaled_errors(actual[is_full], bands[is_full, ..., 1], blend)
        products = np.einsum("hk,nha,nhb->kab", knots, errors, errors, optimize=True)
        penalties = PENALTY * errors.any(axis=-1).sum(axis=0) @ knots
        weights = np.array([stack(*row) for row in zip(products, start.weights, penalties, strict=True)])
    return {f"weights/{model}": row for model, row in zip(MODELS, weights.T, strict=True)}
