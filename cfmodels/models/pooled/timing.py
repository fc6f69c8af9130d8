"""When a price moves, and how each season differs from the rest of the year."""

import numpy as np

from cfmodels.models.pooled.table import Places, lagged
from cfmodels.series import Floats

MOVE_HALF_LIFE, HAZARD_HALF_LIFE = 20, 6  # years
SHRINKAGE = 2  # years of no pattern, added to each season's record
FREEZE = 0.01  # the prior chance that a run of unchanged prices is a freeze


class Calendar:
    """Each season's record. Row t of an array sums period t and the same season of earlier years."""

    def __init__(self, deviations: Floats, has_moved: Floats, rate: Floats, per_year: int) -> None:
        self.per_year = per_year
        self.rate = _unless_frozen(has_moved, rate)
        self.tries = self._by_season(1.0 * ~np.isnan(has_moved), HAZARD_HALF_LIFE)
        self.hits = self._by_season(has_moved, HAZARD_HALF_LIFE)
        self.counts, sums, squares, self.sizes = (
            self._by_season(values, MOVE_HALF_LIFE)
            for values in (1.0 * ~np.isnan(deviations), deviations, deviations**2, np.abs(deviations))
        )
        count, explained = self._yearly(self.counts), self._yearly(sums**2 / (self.counts + 1e-9))
        within = (self._yearly(squares) - explained) / np.maximum(count - per_year, 1)
        # An analysis of variance: the pattern is kept as far as chance does not explain it.
        self.significance = (1 - within * (per_year - 1) / (explained + 1e-9)).clip(0, 1)
        self.significance *= count > 1.9 * per_year
        self.means = sums / (self.counts + SHRINKAGE)

    def next_move(self) -> Floats:
        """(period, series): the usual move of the season that follows."""
        mean = np.nan_to_num(lagged(self.means, self.per_year - 1))
        return self.significance * (mean - self._yearly(self.means) / self.per_year)

    def coming_year(self, at: Places) -> tuple[Floats, Floats, Floats]:
        """(place, coming season): the chance of a change, the usual move, and the log of its usual size."""
        rows = at[0][:, None] + np.arange(1 - self.per_year, 1)
        tries, hits, counts, means, sizes = (
            values[rows.clip(0), at[1][:, None]] * (rows >= 0)
            for values in (self.tries, self.hits, self.counts, self.means, self.sizes)
        )
        pattern = self.significance[at][:, None] * (means - _total(means) / self.per_year)
        typical = _total(sizes) / (_total(counts) + 1e-9) + 1e-9
        activity = np.log((sizes / typical + SHRINKAGE) / (counts + SHRINKAGE))
        return _hazard(self.rate[at][:, None], tries, hits), pattern, activity

    def _by_season(self, values: Floats, half_life: float) -> Floats:
        sums, year = np.nan_to_num(values), self.per_year
        for row in range(year, len(sums), year):
            sums[row : row + year] += 0.5 ** (1 / half_life) * sums[row - year : row][: len(sums) - row]
        return sums

    def _yearly(self, by_season: Floats) -> Floats:
        totals = by_season.copy()
        for back in range(1, self.per_year):
            totals[back:] += by_season[:-back]
        return totals


def _hazard(rate: Floats, tries: Floats, hits: Floats) -> Floats:
    """The recent rate of changes, shifted towards the seasons that they clearly favour."""
    usual = (_total(hits) / (_total(tries) + 1e-9)).clip(1e-6, 1 - 1e-6)
    excess = hits / (tries + 1e-9) - usual
    dispersion = _total(tries * excess**2) / tries.shape[-1] / (usual * (1 - usual))  # about 1 by chance
    significance = (1 - (1.2 / (dispersion + 1e-9)) ** 2).clip(0, 1)
    room = np.minimum(1, np.minimum(rate / usual, (1 - rate) / (1 - usual)) * 1.5)
    # One exception makes no habit: some season must have seen the rarer outcome twice.
    rare = np.where(usual < 0.5, hits, tries - hits)
    is_habit = (2 * (rare.max(axis=-1, keepdims=True) - 1)).clip(0, 1)
    return (rate + significance * is_habit * room * excess * (tries > 0)).clip(0, 1)


def _unless_frozen(has_moved: Floats, rate: Floats) -> Floats:
    """A price that has stood still for longer than its rate allows will probably stand as long again."""
    rows = np.arange(len(rate))[:, None]
    since = np.maximum.accumulate(rows * (has_moved != 0))
    stays = np.cumsum(np.log1p(-0.8 * np.nan_to_num(lagged(rate, 1))), axis=0)
    likelihood = np.exp(stays - np.take_along_axis(stays, since, axis=0))
    frozen = (rows > since) * FREEZE / (FREEZE + likelihood)
    return (1 - frozen) * rate + frozen * np.minimum(rate, 0.7 / (rows - since + 1))


def _total(by_season: Floats) -> Floats:
    return by_season.sum(axis=-1, keepdims=True)
