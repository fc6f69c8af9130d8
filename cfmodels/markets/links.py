"""Which markets a price follows: their moves and its surprises on one scale, and a test of each link."""

from statistics import NormalDist

import numpy as np

from cfmodels.series import Floats

MIN_PERIODS = 18  # that a price and a market must share
STEPS = 3  # periods ahead at which a slope is estimated; later ones are too noisy
STEP_WEIGHTS = np.array([1, 0.5, 0.25])  # of those periods, in judging a market
FALSE_ALARMS = 0.05  # the chance that any unrelated market is let in, for a price or for the project
COMMON_CORRELATION = 0.05  # credited to each price, for a market that the project's prices follow together
UNSURE_WEIGHT = 0.003  # weights that sum to this count half
OUTLIER = 4.0  # standard deviations
SEASON_HURDLE = 2.0  # times the variance between calendar months that chance would give


def standardise_moves(moves: Floats, per_year: int) -> Floats:
    """(steps ahead, period, market) in standard deviations, and zero where unknown.

    A market's trend and its season are no news. The season is shrunk by what chance would give (James-Stein).
    """
    is_known = ~np.isnan(moves)
    count = is_known.sum(axis=1, keepdims=True).clip(1)
    moves = np.nan_to_num(moves - np.nansum(moves, axis=1, keepdims=True) / count)
    calendar = np.eye(per_year)[np.arange(moves.shape[1]) % per_year]
    season = is_known * (calendar @ (calendar.T @ moves / (calendar.T @ is_known).clip(1)))
    between, within = ((part**2).sum(axis=1, keepdims=True) for part in (season, moves - season))
    chance = SEASON_HURDLE * per_year * within / (count - per_year).clip(1)
    moves -= season * (count >= 2 * per_year) * (1 - chance / between.clip(1e-18)).clip(0)
    size = np.sqrt((moves**2).sum(axis=1, keepdims=True) / count)
    return (moves / size.clip(1e-9)).clip(-OUTLIER, OUTLIER)


def find_surprises(logs: Floats) -> tuple[Floats, Floats, Floats]:
    """(steps ahead, period, price): the change that followed, less what the price's own past foretold.

    It is in units of the price's volatility at the time. That past and today's volatility are returned too.
    """
    changes = np.diff(logs, axis=0, prepend=np.nan)
    volatility = (np.sqrt(_smooth(changes**2, 24)) + np.sqrt(_smooth(changes**2, 120))) / 2 + 1e-4
    latest = np.nan_to_num(changes / volatility).clip(-OUTLIER, OUTLIER)
    own_past = np.stack([np.ones_like(latest), latest, _smooth(latest, 3)], axis=-1).swapaxes(0, 1)
    followed = np.full((STEPS, *logs.shape), np.nan)
    for ahead in range(1, STEPS + 1):
        limit = OUTLIER * ahead**0.7
        followed[ahead - 1, :-ahead] = ((logs[ahead:] - logs[:-ahead]) / volatility[:-ahead]).clip(
            -limit, limit
        )
    return residuals(followed, own_past), own_past, volatility[-1]


def _smooth(values: Floats, half_life: int) -> Floats:
    """The exponentially weighted mean of the known values up to each period."""
    decay = 0.5 ** (np.arange(len(values))[::-1, None] / half_life)
    weights = np.cumsum(decay * ~np.isnan(values), axis=0)
    return np.nancumsum(decay * values, axis=0) / np.where(weights > 0, weights, np.nan)


def residuals(values: Floats, terms: Floats) -> Floats:
    """Of a ridge regression, for each price, of (steps ahead, period, price) on (price, period, term)."""
    values = values.swapaxes(1, 2)[..., None]
    design = (terms * ~np.isnan(values)).swapaxes(2, 3)
    slopes = np.linalg.solve(design @ terms + 2 * np.eye(terms.shape[-1]), design @ np.nan_to_num(values))
    return (values - terms @ slopes)[..., 0].swapaxes(1, 2)


def weigh_markets(surprises: Floats, is_known: Floats, moves: Floats) -> tuple[Floats, Floats]:
    """(price, market) signed weights by squared correlation, and for each price how sure they are, 0 to 1.

    A market counts if its link with the price, or with the mean of all prices, is beyond chance.
    """
    response, move = (np.tensordot(STEP_WEIGHTS, values, 1) for values in (surprises, moves))
    response /= np.sqrt((response**2).sum(axis=0) / is_known.sum(axis=0).clip(1)).clip(1e-9)
    response = np.column_stack([response, response.sum(axis=1)])
    is_known = np.column_stack([is_known, is_known.any(axis=1)])

    products = response.T @ move
    correlation = products / np.sqrt(((response**2).T @ (move != 0)) * (is_known.T @ move**2) + 1e-9)
    # Newey and West's variance: one shared crisis proves little, and neighbouring periods overlap.
    overlap = (response[1:] * response[:-1]).T @ (move[1:] * move[:-1])
    variance = ((response**2).T @ move**2 + overlap.clip(0)) * (1 - correlation**2).clip(0.01)
    hurdle = NormalDist().inv_cdf(1 - FALSE_ALARMS / 2 / move.shape[1])  # Bonferroni's
    evidence = (np.abs(products) / np.sqrt(variance + 1e-9) - hurdle).clip(0, 1)
    evidence *= is_known.T @ (1.0 * (move != 0)) >= MIN_PERIODS

    own, common, direction = evidence[:-1], evidence[-1], np.sign(products[-1])
    correlation = correlation[:-1]
    shared = direction * (direction * correlation + COMMON_CORRELATION).clip(0) ** 2
    weights = own * correlation * np.abs(correlation) + (1 - own) * common * shared
    total = np.abs(weights).sum(axis=1, keepdims=True) + UNSURE_WEIGHT
    return weights / total, np.maximum(own, common).max(axis=1)
