"""Learning from quotes how a price follows its index: a bank of Kalman filters, weighed by Bayes' rule.

Between quotes the log price moves by a share of the index's move, a share of the lagged index's move, a
fading trend and a random walk. A quote is that price plus a passing error. Each filter assumes one size of
the walk and of the error, and that the index either matters or does not. Arrays may have leading dimensions,
so that the priors can be measured on many prices at once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cfmodels.following.priors import USUAL_VOLATILITY, Prior
from cfmodels.series import Bools, Floats

LEVEL, PROMPT, LATE, TREND = range(4)  # the state
SCATTERS = 0.0005 * 1.8 ** np.arange(11)  # 0.05% to 18% a month
TREND_MONTHS = 36  # in which a price's own trend fades to a third
MEMORY = 0.98  # a month: old quotes say less about today's scatter
# Ahead, the walk's variance grows by this power of time: a price's own moves tend to carry on.
WIDENING = 1.25
INFLATION = 0.002  # a month: the trend expected of a price that its index does not explain


class Belief(NamedTuple):
    """What the quotes up to one of them say."""

    weights: Floats  # (filter,)
    mean: Floats  # (filter, state)
    covariance: Floats  # (filter, state, state)
    scatter: Floats  # (filter,)
    noise: Floats  # (filter,)
    is_related: Bools  # (filter,)

    @property
    def state(self) -> Floats:
        return (self.weights[..., None] * self.mean).sum(axis=-2)

    def ahead(self, moves: Floats, months: Floats) -> tuple[Floats, Floats]:
        """(period, filter) mean and variance of a later log quote, given (period, 2) moves of the index."""
        design = np.column_stack([np.ones(len(months)), moves, trend_months(months)])
        variance = np.einsum("ti,kij,tj->tk", design, self.covariance, design)
        return design @ self.mean.T, variance + months[:, None] ** WIDENING * self.scatter**2 + self.noise**2


class Update(NamedTuple):
    belief: Belief  # with this quote
    evidence: Floats  # the log density that the earlier quotes gave it; 0 for the first


def trend_months(months: Floats) -> Floats:
    return -TREND_MONTHS * np.expm1(-months / TREND_MONTHS)


def learn(
    prior: Prior, quotes: Floats, moves: Floats, months: Floats, volatility: Floats, unknown: Floats
) -> Iterator[Update]:
    """An update for each log quote.

    From each quote to the next: the (2,) `moves` of the index and the lagged index, the `months`, and the
    variance of the index's move where that is `unknown` as yet.
    """
    belief = _first_belief(prior, quotes[..., 0], volatility)
    first_weights, trend_variance = belief.weights, belief.covariance[..., TREND, TREND]
    yield Update(belief, np.zeros(quotes.shape[:-1]))
    for k in range(quotes.shape[-1] - 1):
        gap = months[..., k, None]
        fading = np.exp(-gap / TREND_MONTHS)
        transition = np.tile(np.eye(4), (*gap.shape, 1, 1))
        transition[..., LEVEL, PROMPT:TREND] = moves[..., k, None, :]
        transition[..., LEVEL, TREND], transition[..., TREND, TREND] = trend_months(gap), fading
        mean = (transition @ belief.mean[..., None])[..., 0]
        covariance = transition @ belief.covariance @ transition.swapaxes(-1, -2)
        covariance[..., LEVEL, LEVEL] += gap * belief.scatter**2 + unknown[..., k, None] * belief.is_related
        covariance[..., TREND, TREND] += (1 - fading**2) * trend_variance

        error = quotes[..., k + 1, None] - mean[..., LEVEL]
        variance = covariance[..., LEVEL, LEVEL] + belief.noise**2
        gain = covariance[..., LEVEL] / variance[..., None]
        weights = _normalised(belief.weights**MEMORY**gap * first_weights ** (1 - MEMORY**gap))
        likelihood = -(error**2 / variance + np.log(2 * np.pi * variance)) / 2
        best = np.where(weights > 0, likelihood, -np.inf).max(axis=-1, keepdims=True)
        weights = weights * np.exp((likelihood - best).clip(-100, 0))
        belief = belief._replace(
            weights=_normalised(weights),
            mean=mean + gain * error[..., None],
            covariance=covariance - gain[..., None] * covariance[..., None, LEVEL, :],
        )
        yield Update(belief, np.log(weights.sum(axis=-1)) + best[..., 0])


def _first_belief(prior: Prior, quote: Floats, volatility: Floats) -> Belief:
    cases = [case for case, chance in ((True, 1 - prior.unrelated), (False, prior.unrelated)) if chance]
    scatter, kind, is_related = (
        grid.ravel() for grid in np.meshgrid(SCATTERS, np.arange(len(prior.noise)), cases)
    )
    noise = scatter * np.array(prior.noise)[kind]
    usual = prior.scatter * (volatility[..., None] / USUAL_VOLATILITY) ** (prior.scatter_power * is_related)
    distance = np.log(np.hypot(scatter, noise / 3) / usual) / prior.scatter_sd
    weights = (1 + distance**2 / 5) ** -3  # Student's t, since some prices are far steadier or wilder
    weights *= np.array(prior.noise_chances)[kind] * np.where(
        is_related, 1 - prior.unrelated, prior.unrelated
    )

    mean, covariance = np.zeros((*weights.shape, 4)), np.zeros((*weights.shape, 4, 4))
    mean[..., LEVEL] = quote[..., None]
    mean[..., is_related, PROMPT:] = prior.pass_through - prior.late, prior.late, prior.trend
    mean[..., ~is_related, TREND] = INFLATION
    late = prior.late_sd**2
    shares = np.array([[prior.pass_through_sd**2 + late, -late], [-late, late]])
    covariance[..., PROMPT:TREND, PROMPT:TREND] = is_related[:, None, None] * shares
    covariance[..., LEVEL, LEVEL] = noise**2
    covariance[..., TREND, TREND] = (prior.trend_sd * scatter) ** 2 + ~is_related * INFLATION**2
    return Belief(_normalised(weights), mean, covariance, scatter, noise, is_related)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)
