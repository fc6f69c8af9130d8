"""A tied price's forecast and futures: its indexes' own, passed through, plus its own scatter."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from cfmodels.following.carrying import Tie
from cfmodels.following.index import Ints, known_levels, lagged, on_calendar
from cfmodels.following.kalman import LATE, PROMPT, TREND, WIDENING, trend_months
from cfmodels.forecaster import LEVELS, MEDIAN, Detail, Forecast
from cfmodels.models.ranges import NORMAL_SCORES
from cfmodels.paths import SEED, correlations, laid_on
from cfmodels.series import Floats, Month

MODEL = "follows"  # stands where a member's name would
REASON = "index"


def follow(tie: Tie, expected: Sequence[Forecast], until: Month) -> Forecast:
    """A row for each period after the price's own last, carried ones too, to the one that holds `until`."""
    step, belief, quoted = tie.own.step, tie.belief, tie.quoted[-1]
    months = np.arange(tie.months[0], max(until, tie.end + step) + 1, step)
    levels = [
        _levels(tie, position, np.log(forecast.quantiles), months)
        for position, forecast in enumerate(expected)
    ]
    index = tie.regressors([own[:, MEDIAN] for own in levels])[quoted:]
    moves = index - index[0]
    means, variances = belief.ahead(moves, (months[quoted:] - months[quoted]).astype(float))
    centre = means @ belief.weights
    scatter = _mixture_offsets(belief.weights, variances + (means - centre[:, None]) ** 2)

    risk = _index_offsets(tie, [own[quoted:] for own in levels])
    passed = np.stack([risk, lagged(risk, step)], axis=-1)
    shares = belief.mean[:, PROMPT:TREND]
    squares = shares[:, :, None] * shares[:, None] + belief.covariance[:, PROMPT:TREND, PROMPT:TREND]
    variance = np.einsum("tli,ij,tlj->tl", passed, np.tensordot(belief.weights, squares, 1), passed)
    offsets = np.sign(NORMAL_SCORES) * np.sqrt(variance + scatter**2)

    is_ahead = months[quoted:] > tie.own.end
    return Forecast(
        np.sort(np.exp(centre[:, None] + offsets))[is_ahead],
        details=_details(tie),
        reasons={REASON: (moves @ belief.state[PROMPT:TREND])[is_ahead]},
    )


def after_carried(tie: Tie, whole: Forecast) -> Forecast:
    """The part of `follow`'s forecast that lies beyond the carried history, which is its origin."""
    carried = (tie.end - tie.own.end) // tie.own.step
    moved = whole.reasons[REASON]
    reasons = {REASON: moved[carried:] - (moved[carried - 1] if carried else 0)}
    return Forecast(whole.quantiles[carried:], details=whole.details, reasons=reasons)


def futures(tie: Tie, published: Forecast, paths: Mapping[str, Floats]) -> Floats:
    """(path, period) prices, in the order that the indexes' paths and the price's own scatter give them."""
    step, belief, periods = tie.own.step, tie.belief, len(published.quantiles)
    months = np.arange(tie.months[tie.quoted[-1]], tie.end + step * periods + 1, step)
    levels = [_levels(tie, k, np.log(paths[index.name].T), months) for k, index in enumerate(tie.indexes)]
    index = np.log1p(
        sum(share * np.expm1(own - own[0]) for share, own in zip(tie.shares, levels, strict=True))
    )
    count, random = index.shape[1], own_random(tie.own.name, months[0])
    drawn = np.searchsorted(belief.weights.cumsum()[:-1], random.random(count))
    sizes, axes = np.linalg.eigh(belief.covariance)
    roots = axes * np.sqrt(sizes.clip(0))[:, None]
    level, prompt, late, trend = (
        belief.mean[drawn] + np.einsum("pij,pj->pi", roots[drawn], random.standard_normal((count, 4)))
    ).T
    walk, noise = random.standard_normal((len(months), 2, count)).swapaxes(0, 1)
    elapsed = (months - months[0]).astype(float)[:, None]
    walk *= np.sqrt(np.diff(elapsed**WIDENING, axis=0, prepend=0))
    own = (
        level
        + trend * trend_months(elapsed)
        + belief.scatter[drawn] * walk.cumsum(axis=0)
        + belief.noise[drawn] * noise
    )
    return laid_on(published.quantiles, (own + prompt * index + late * lagged(index, step))[-periods:])


def own_random(name: str, month: Month) -> np.random.Generator:
    return np.random.default_rng([SEED, zlib.crc32(name.encode()), int(month) % 2**32])


def _levels(tie: Tie, position: int, ahead: Floats, months: Ints) -> Floats:
    """One index on the price's calendar: its known log values in every column, and then the rows `ahead`."""
    index = tie.indexes[position]
    first = int(np.clip((months[0] - index.start) // index.step, 0, len(index.values) - 1))
    known = np.repeat(known_levels(index)[first:, None], ahead.shape[1], axis=1)
    return on_calendar(index, np.vstack([known, ahead]), months - first * index.step, tie.own.step)


def _index_offsets(tie: Tie, levels: list[Floats]) -> Floats:
    """(period, level): how far the blend's quantiles lie from its median, given its value at the quote."""
    amounts = tie.shares[:, None] * np.exp([own[:, MEDIAN] - own[0, MEDIAN] for own in levels])
    shares = amounts / (amounts.sum(axis=0) + 1 - tie.shares.sum())
    squares = np.array([(own - own[:, [MEDIAN]]) ** 2 for own in levels])
    offsets = shares[..., None] * np.sqrt((squares - squares[:, :1]).clip(0))
    together = correlations(tie.indexes) if len(levels) > 1 else np.ones((1, 1))
    return np.sqrt(np.einsum("atl,ab,btl->tl", offsets, together, offsets).clip(0))


def _mixture_offsets(weights: Floats, variances: Floats) -> Floats:
    """(period, level) distances of the quantiles from the median, for a mixture of normals."""
    from scipy.special import ndtr

    spreads, upper = np.sqrt(variances)[:, None], LEVELS[MEDIAN + 1 :]
    low, high = (np.log(end) * np.ones(len(upper)) for end in (spreads.min(-1) / 4, spreads.max(-1) * 2))
    for _ in range(14):  # bisection
        middle = (low + high) / 2
        is_above = ndtr(np.exp(middle)[..., None] / spreads) @ weights > upper
        low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
    offsets = np.exp((low + high) / 2)
    return np.column_stack([offsets[:, ::-1], np.zeros(len(offsets)), offsets])


def _details(tie: Tie) -> list[Detail]:
    belief = tie.belief
    figures = {
        "quotes": len(tie.quoted),
        "pass_through": belief.state[PROMPT] + belief.state[LATE],
        "late": belief.state[LATE],
        "scatter": np.exp(belief.weights @ np.log(12 * belief.scatter**2 + belief.noise**2) / 2),
        "related": belief.weights @ belief.is_related,
    }
    return [Detail("tie", term, float(value)) for term, value in figures.items()]
