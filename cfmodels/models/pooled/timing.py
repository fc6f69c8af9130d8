"""When a price moves. Results are (period, series, each of the coming year's periods), as known then."""

import numpy as np

from cfmodels.models.pooled.table import lagged
from cfmodels.series import Floats

MOVE_HALF_LIFE, HAZARD_HALF_LIFE = 20, 6  # years
SHRINKAGE = 2  # years of no pattern, added to each season's record
FREEZE = 0.01  # the prior chance that a run of unchanged prices is a freeze


def seasonal_moves(deviations: Floats, per_year: int) -> tuple[Floats, Floats]:
    """Each season's usual move, kept as far as chance does not explain it, and the log of its usual size."""
    counts, sums, squares, sizes = (
        _by_season(values, per_year, MOVE_HALF_LIFE)
        for values in (1.0 * ~np.isnan(deviations), deviations, deviations**2, np.abs(deviations))
    )
    explained = _total(sums**2 / (counts + 1e-9))
    within = (_total(squares) - explained) / np.maximum(_total(counts) - per_year, 1)
    significance = (1 - within * (per_year - 1) / (explained + 1e-9)).clip(0, 1) * (
        _total(counts) > 1.9 * per_year
    )
    means = sums / (counts + SHRINKAGE)
    typical = _total(sizes) / (_total(counts) + 1e-9) + 1e-9
    return significance * (means - _total(means) / per_year), np.log(
        (sizes / typical + SHRINKAGE) / (counts + SHRINKAGE)
    )


def seasonal_hazard(has_moved: Floats, rate: Floats, per_year: int) -> Floats:
    """The chance of a change: the recent rate, shifted towards the seasons that changes clearly favour."""
    rate = _unless_frozen(has_moved, rate)[..., None]
    tries = _by_season(1.0 * ~np.isnan(has_moved), per_year, HAZARD_HALF_LIFE)
    hits = _by_season(has_moved, per_year, HAZARD_HALF_LIFE)
    usual = (_total(hits) / (_total(tries) + 1e-9)).clip(1e-6, 1 - 1e-6)
    excess = hits / (tries + 1e-9) - usual
    dispersion = _total(tries * excess**2) / per_year / (usual * (1 - usual))  # about 1 by chance
    significance = (1 - (1.2 / (dispersion + 1e-9)) ** 2).clip(0, 1)
    room = np.minimum(1, np.minimum(rate / usual, (1 - rate) / (1 - usual)) * 1.5)
    return (rate + significance * room * excess * (tries > 0)).clip(0, 1)


def _unless_frozen(has_moved: Floats, rate: Floats) -> Floats:
    """A price that has stood still for longer than its rate allows will probably stand as long again."""
    run, likelihood = np.zeros_like(rate), np.ones_like(rate)
    for row in range(1, len(rate)):
        is_still = has_moved[row] == 0
        run[row] = is_still * (run[row - 1] + 1)
        likelihood[row] = np.where(is_still, likelihood[row - 1] * (1 - 0.8 * rate[row - 1]), 1)
    frozen = (run > 0) * FREEZE / (FREEZE + likelihood)
    return (1 - frozen) * rate + frozen * np.minimum(rate, 0.7 / (run + 1))


def _by_season(values: Floats, per_year: int, half_life: float) -> Floats:
    sums = np.nan_to_num(values)
    for row in range(per_year, len(sums)):
        sums[row] += 0.5 ** (1 / half_life) * sums[row - per_year]
    return np.nan_to_num(np.stack([lagged(sums, back) for back in reversed(range(per_year))], axis=-1))


def _total(by_season: Floats) -> Floats:
    return by_season.sum(axis=-1, keepdims=True)
