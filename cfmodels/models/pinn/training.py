"""Screen the columns, choose the loss weights on the newest part of the past, then fit on all of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfmodels.forecaster import Detail, Learned, NotApplicableError
from cfmodels.models.pinn.descent import fit_networks
from cfmodels.models.pinn.laws import Vecm, fit_mlr, fit_vecm
from cfmodels.models.pinn.network import implied_change, to_features
from cfmodels.models.pinn.screening import MIN_PERIODS, independent, regress, screen
from cfmodels.models.related import (
    WATCHED_PERIODS,
    Link,
    Related,
    Rows,
    all_dropped_error,
    change_correlations,
)
from cfmodels.series import Floats

WINDOW = 120  # periods
HALF_LIFE = 48  # periods; recipes and margins change
VALIDATION_SHARE = 0.25
OUTLIER = 4  # a label is kept within this many mean absolute errors of the regression
NETWORKS = 2  # averaged, to steady the luck of the starting weights
PARTING_BAND = 7.0  # mean absolute errors; real prices cross it about once in 100 months


@dataclass(frozen=True, eq=False)
class Sample:
    """The training rows, oldest first."""

    price: Floats  # its log change
    features: Floats
    changes: Floats  # of the inputs and indicators on the period before, for the VECM
    inputs: int

    def head(self, count: int) -> "Sample":
        return Sample(self.price[:count], self.features[:count], self.changes[:count], self.inputs)


def train_network(related: Related, loss_weights: Sequence[tuple[float, float, float]]) -> Learned:
    price = np.diff(np.log(related.target.actuals), prepend=np.nan)
    rows = _require_rows(np.flatnonzero(np.isfinite(price))[-WINDOW:])
    if np.ptp(price[rows]) < 1e-12:
        raise NotApplicableError("the price is constant, or changes at a constant rate")
    raw, dropped, slopes = _choose_inputs(related, price, rows)
    rows = _require_rows(rows[np.isfinite(related.moves(raw, related.history(raw))[rows]).all(axis=1)])
    macro, unused = _independent(related, price, rows, indicators=True)
    links, inputs = raw + macro, len(raw)
    levels = related.history(links)
    moves = related.moves(links, levels)
    features = to_features(moves, inputs, related.target.step)[rows]
    sample = Sample(price[rows], features, levels[rows] - levels[rows - 1], inputs)

    chosen, held_out = _choose_weights(sample, loss_weights)
    arrays, vecm = fit(sample, [chosen] * NETWORKS)
    # A network's errors on its own training rows are too small, so the regression's stand in for them.
    errors = sample.price - features[:, : 2 * inputs] @ arrays["slopes"]
    errors -= np.median(errors)
    errors[-len(held_out) :] = held_out
    recency = _recency(len(rows))
    settled = slice(-WATCHED_PERIODS)  # a parting must not widen the band that judges it
    settings = {
        "links": links,
        "dropped": dropped | unused,
        "spread": float(np.sqrt(np.average(errors**2, weights=recency))),
        "band": PARTING_BAND * float(np.average(np.abs(errors[settled]), weights=recency[settled])),
        "details": [*slopes, *_settings(chosen, vecm, links, len(rows))],
    }
    arrays |= {
        "features": features,
        "price": sample.price,
        "seen": np.array([np.nanmin(moves[rows], axis=0), np.nanmax(moves[rows], axis=0)]),
        "correlation": change_correlations(levels[rows[0] - 1 :]),
    }
    return Learned(settings, {name: np.ascontiguousarray(array) for name, array in arrays.items()})


def fit(
    sample: Sample, loss_weights: Sequence[Sequence[float]]
) -> tuple[dict[str, NDArray[Any]], Vecm | None]:
    """A network for each triple of loss weights, with the scales and slopes that `implied_change` needs."""
    count, raw = len(sample.price), 2 * sample.inputs
    recency = _recency(count)
    mean = np.nan_to_num(np.nanmean(sample.features, axis=0))
    features = np.where(np.isnan(sample.features), mean, sample.features)
    deviation = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), 1)
    mlr = fit_mlr(features[:, :raw], sample.price, recency)
    vecm = fit_vecm(sample.price, sample.changes, sample.inputs)

    line = mlr.predict(features)
    limit = OUTLIER * np.abs(sample.price - line).mean()
    labels = np.array([sample.price, line, vecm.fitted if vecm else np.full(count, np.nan)])
    labels = labels.clip(line - limit, line + limit)
    # Collocation rows: with the columns shuffled apart, the regression holds where one input moves alone.
    shuffled = np.random.default_rng(0).permuted(features, axis=0)
    unobserved = np.full(count, np.nan)
    labels = np.hstack([labels, [unobserved, mlr.predict(shuffled), unobserved]])
    shares = np.isfinite(labels) * np.tile(recency, 2)
    shares /= shares.sum(axis=1, keepdims=True).clip(1e-12)

    scale = np.array([sample.price.mean(), sample.price.std() or 1.0])
    layers = fit_networks(
        (np.vstack([features, shuffled]) - mean) / deviation,
        raw,
        np.nan_to_num((labels - scale[0]) / scale[1]),
        np.array(loss_weights)[:, :, None] * shares,
    )
    extent = np.array([features.min(axis=0), features.max(axis=0)])
    scales = {"mean": mean, "deviation": deviation, "range": extent, "price_scale": scale}
    return {**layers, **scales, "slopes": mlr.slopes}, vecm


def _independent(
    related: Related, price: Floats, rows: Rows, *, indicators: bool
) -> tuple[list[Link], dict[str, str]]:
    target = related.target
    names = [name for name in target.indicators if name not in target.inputs] if indicators else target.inputs
    links, absent = related.links(names, indicators=indicators)
    kept, redundant = independent(links, related.moves(links, related.history(links))[rows], price[rows])
    return [links[column] for column in kept], absent | redundant


def _choose_inputs(
    related: Related, price: Floats, rows: Rows
) -> tuple[list[Link], dict[str, str], list[Detail]]:
    links, dropped = _independent(related, price, rows, indicators=False)
    moves = related.moves(links, related.history(links))[rows]
    slopes = [regress(link.name, column, price[rows]) for link, column in zip(links, moves.T, strict=True)]
    dropped |= screen(slopes)
    if not (links := [link for link in links if link.name not in dropped]):
        raise all_dropped_error("input", dropped)
    return links, dropped, slopes


def _choose_weights(sample: Sample, candidates: Sequence[Sequence[float]]) -> tuple[Sequence[float], Floats]:
    """The weights whose network, fitted without the newest rows, errs least on them; and those errors."""
    split = round(len(sample.price) * (1 - VALIDATION_SHARE))
    arrays, _ = fit(sample.head(split), candidates)
    errors = []
    for index in range(len(candidates)):
        network = {name: part[index : index + 1] if part.ndim == 3 else part for name, part in arrays.items()}
        errors.append(sample.price[split:] - implied_change(network, sample.features[split:]))
    best = int(np.abs(errors).mean(axis=1).argmin())
    return candidates[best], errors[best]


def _settings(weights: Sequence[float], vecm: Vecm | None, links: Sequence[Link], rows: int) -> list[Detail]:
    values = {"weight_mse": weights[0], "weight_mlr": weights[1], "training_periods": rows}
    details = [Detail("setting", term, float(value)) for term, value in values.items()]
    if vecm is None:
        return [*details, Detail("setting", "weight_vecm", 0.0, note="the data cannot identify a VECM")]
    spans = "spans the price and " + ", ".join(links[column].name for column in vecm.columns)
    return [
        *details,
        Detail("setting", "weight_vecm", float(weights[2])),
        Detail("setting", "vecm_rank", float(vecm.rank), note=spans),
        Detail("setting", "vecm_lag", float(vecm.lag)),
    ]


def _recency(count: int) -> Floats:
    return 0.5 ** (np.arange(count)[::-1] / HALF_LIFE)


def _require_rows(rows: Rows) -> Rows:
    if len(rows) < MIN_PERIODS:
        raise NotApplicableError(f"needs {MIN_PERIODS} price changes with their inputs, and has {len(rows)}")
    return rows
