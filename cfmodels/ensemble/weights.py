"""How the members' forecasts become one: their weights, and the range around the weighted mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfmodels.editions import Edition
from cfmodels.registry import member
from cfmodels.series import Floats

KNOTS = (1, 6, 24)  # months ahead at which weights and calibration are learned
ANCHOR = "pooled"  # the member that the others are checked against
RANGE_MEMBERS = (ANCHOR, "hybrid")  # those that learn the shape of their errors; others assume one
CORPUS_WEIGHT = 4.0  # of an edition's members together, on the scale of `Member.prior_weight`
LEAST_PRIOR = 0.02  # on that scale: a member that was chosen starts with some say
FLOOR = 1e-4  # keeps a share for a member that is left alone when the others fail
STRAY = 1.5  # a member this many half-ranges from the anchor has its weight halved


class Combination(NamedTuple):
    weights: Floats  # (knot or period, model)
    widths: Floats  # (knot or period): the factor on the range

    def at(self, knot_shares: Floats) -> "Combination":
        return Combination(knot_shares @ self.weights, knot_shares @ self.widths)


def prior(models: Sequence[str], edition: Edition) -> Combination:
    """As learned on the corpus. Without an edition that has learned them, all members count alike."""
    weights = np.ones((len(KNOTS), len(models)))
    if learned := edition.part("weights"):
        for column, model in enumerate(models):
            weights[:, column] = (
                CORPUS_WEIGHT * learned[model] if model in learned else member(model).prior_weight
            )
    weights = np.maximum(weights, LEAST_PRIOR)
    return Combination(weights / weights.sum(axis=1, keepdims=True), np.ones(len(KNOTS)))


def combine(changes: Floats, models: Sequence[str], combination: Combination) -> tuple[Floats, Floats]:
    """Combined log changes, and the weights in force: none for an absent member, and little for a wild one.

    `changes` is (..., period, model, level), with NaN for an absent member. The levels are symmetric, and
    the second from each end bounds the 80% range if there are more than three.
    """
    middle, edge = changes.shape[-1] // 2, int(changes.shape[-1] > 3)
    centres, anchor = changes[..., middle], _anchor(changes, models)
    has_range = np.isin(models, RANGE_MEMBERS)
    reach = STRAY * (anchor[..., [-1 - edge]] - anchor[..., [edge]]) / 2 + 1e-9
    trust = 1 / (1 + ((centres - anchor[..., [middle]]) / reach) ** 4)
    if ANCHOR in models:
        # The others do not know that a price may stand still. Averaging would move it off that price.
        trust = np.where((centres[..., [models.index(ANCHOR)]] == 0) & (centres != 0) & ~has_range, 0, trust)
    shares = _normalised(np.nan_to_num(np.maximum(combination.weights, FLOOR) * trust))
    with np.errstate(divide="ignore"):
        centre = np.log1p(
            np.sum(shares * np.expm1(np.nan_to_num(centres).clip(-30, 30)), axis=-1, keepdims=True)
        )
    range_shares = _normalised(shares * has_range)[..., None]
    offsets = np.where(
        range_shares.any(axis=-2),
        np.sum(range_shares * np.nan_to_num(changes - centres[..., None]), axis=-2),
        anchor - anchor[..., [middle]],
    )
    return centre + offsets * combination.widths[:, None], shares


def stack(products: Floats, start: Floats, penalty: float) -> Floats:
    """Minimise `w' products w + penalty * sum((w - start)^2)` over weights that are positive and sum to 1."""
    from scipy.optimize import nnls

    # On the simplex this is one quadratic form, whose minimum is a non-negative fit scaled to sum to 1.
    away = np.eye(len(start)) - start[:, None]
    values, vectors = np.linalg.eigh(products + penalty * away.T @ away)
    root = np.sqrt(values.clip(0) / (values.max() + 1e-12))[:, None] * vectors.T
    weights, _ = nnls(np.vstack([root, np.ones(len(start))]), np.append(np.zeros(len(start)), 1))
    return weights / weights.sum()


def _anchor(changes: Floats, models: Sequence[str]) -> Floats:
    """The anchor's quantiles, or else the median of those that are present."""
    anchor = np.full_like(changes[..., 0, :], np.nan)
    if ANCHOR in models:
        anchor = changes[..., models.index(ANCHOR), :].copy()
    is_open = np.isnan(anchor[..., 0]) & ~np.isnan(changes[..., 0]).all(axis=-1)
    if is_open.any():
        anchor[is_open] = np.nanmedian(changes[is_open], axis=-2)
    return anchor


def _normalised(weights: Floats) -> Floats:
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-300)
