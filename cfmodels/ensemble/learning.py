"""From the members' validation to weights and a calibration, using only the errors known at a given time."""

import numpy as np
from numpy.typing import NDArray

from cfmodels.editions import Edition, edition_at
from cfmodels.ensemble.validation import GRIDS, Validation
from cfmodels.ensemble.weights import KNOTS, Combination, combine, prior, stack
from cfmodels.models.ranges import LEAST_SPREAD, interpolation
from cfmodels.series import Bools, Floats

HALF_LIFE = 96  # months after which an error counts half
RELATED = 0.15  # the assumed correlation between two series' errors
PRIOR_PENALTY = 20.0  # the prior weights count as this many independent errors
CHANCE = 3.0  # how far, in logs, chance may move a range factor that rests on one independent miss
WIDTH_LIMITS = (0.3, 3.0)


class Learner:
    """For series with the same members. Replays the ensemble, so its own record is out of sample too."""

    def __init__(self, validation: Validation, is_included: Bools) -> None:
        is_chosen = validation.is_chosen[is_included][0]
        self.models = [model for model, chosen in zip(validation.models, is_chosen, strict=True) if chosen]
        self.step, self.origins, ahead = validation.step, validation.origins, validation.months_ahead
        members = validation.bands[:, is_included][:, :, :, is_chosen].astype(float)
        actual, ends = validation.actual[:, is_included], validation.ends[:, is_included]
        self.periods = ends[..., None] + ahead
        knots = interpolation(ahead, KNOTS)
        # Forecasts of neighbouring origins and horizons overlap, and so share most of one error.
        independent = np.minimum(1, GRIDS[self.step].spacing / ahead)
        self.worth = knots * independent[:, None] / np.maximum(knots.sum(axis=0), 1e-9)
        self.bands = np.full((*actual.shape, 3), np.nan)  # the ensemble's own p10, p50 and p90
        self.errors, self.misses = np.zeros(members.shape[:-1]), np.full((*actual.shape, 2), np.nan)
        for row, origin in enumerate(self.origins):
            start = prior(self.models, edition_at(origin + self.step - 1))
            learned = self._learn(start, row, ends[row]).at(knots)
            self.bands[row] = combine(members[row], self.models, learned)[0]
            plain = combine(members[row], self.models, start.at(knots))[0]
            self.errors[row] = scaled_errors(actual[row], members[row, ..., 1], plain)
            self.misses[row] = _misses(
                actual[row], plain - plain[..., 1:2] + self.bands[row, ..., 1:2], ahead
            )

    def final(self, edition: Edition) -> Combination:
        """What every error teaches, starting from an edition's prior."""
        until = np.full(self.periods.shape[1], np.inf)
        return self._learn(prior(self.models, edition), len(self.origins), until)

    def _learn(self, start: Combination, rows: int, until: Floats) -> Combination:
        """From the first `rows` origins, and each series' actuals up to its month in `until`."""
        is_known = (self.periods[:rows] <= until[:, None]) & self.errors[:rows].any(axis=-1)
        if not is_known.any():
            return start
        age = self.origins[rows - 1] - self.origins[:rows]
        discount = 1 / (1 + RELATED * (is_known.any(axis=(0, 2)).sum() - 1))
        row, _, horizon = np.nonzero(is_known)
        recency = 0.5 ** (age / max(HALF_LIFE, 12 * self.step))
        counts = discount * recency[row] * self.worth[horizon].T  # (knot, error)
        errors, missed = self.errors[:rows][is_known], self.misses[:rows][is_known]
        weights = [
            stack(errors.T * count @ errors, first, PRIOR_PENALTY)
            for count, first in zip(counts, start.weights, strict=True)
        ]
        return Combination(np.array(weights), _widths(missed, counts))


def scaled_errors(actual: Floats, centres: Floats, bands: Floats) -> Floats:
    """Members' errors whose squares add up like absolute errors, each series and horizon on one scale."""
    blend = bands[..., 1]
    errors = actual[..., None] - np.where(np.isnan(centres), blend[..., None], centres)
    scale = (bands[..., 2] - bands[..., 0]) / 3 + 1e-4
    size = np.abs(actual - blend) + 0.3 * scale
    return np.nan_to_num(errors / np.sqrt(scale * size)[..., None]).clip(-10, 10)


def _misses(actual: Floats, bands: Floats, months_ahead: NDArray[np.int64]) -> Floats:
    """(..., horizon, side) in units of that side of the range. NaN where no move that way is expected."""
    sides = bands[..., ::2] - bands[..., 1:2]
    is_open = np.abs(sides) > 2 * LEAST_SPREAD * np.sqrt(months_ahead)[:, None]
    return (actual[..., None] - bands[..., 1:2]) / np.where(is_open, sides, np.nan)


def _widths(missed: Floats, counts: Floats) -> Floats:
    """By knot, the factor that leaves a tenth of the actuals beyond each end, less what chance explains."""
    values = missed.ravel()
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    totals = np.cumsum(counts[:, order // 2], axis=1)
    factors = np.ones(len(counts))
    for knot in np.flatnonzero(totals.any(axis=1)):
        factor = values[order[np.searchsorted(totals[knot], 0.9 * totals[knot, -1])]]
        wanted, by_chance = np.log(np.clip(factor, *WIDTH_LIMITS)), CHANCE / np.sqrt(totals[knot, -1] / 2)
        factors[knot] = np.exp(wanted - np.clip(wanted, -by_chance, by_chance))
    return factors
