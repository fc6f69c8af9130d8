"""A price's own quotes since its last finished period, which settle much of the next one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cfmodels.markets.quotes import DAY, first_days, is_price, levels, unpriced_moves
from cfmodels.series import Floats, Series

REPLAYED = 36  # periods on which the quotes are judged
PRIOR_PERIODS = 3  # a short history starts from the belief that quotes are a random walk
NARROWEST = 0.1  # of a member's range; the rest allows for corrections


class OwnQuotes(NamedTuple):
    elapsed: float  # periods from the end of the last finished one to the newest quote
    moves: Floats  # what the quotes say of each coming period; the last holds for all later ones
    trust: float  # 1 if they have foretold as much as a random walk's would, and 0 if they are scatter

    def on(self, centre: Floats) -> tuple[Floats, Floats]:
        """A member's path of changes, restarted from the quotes; and the factor on its range, by period."""
        ahead = np.arange(1, len(centre) + 1)
        wait, unquoted = _time_left(ahead, self.elapsed)
        now = max(0.5 + self.elapsed, 0)  # a path's clock starts in the middle of the last period
        path = np.append(0, ahead), np.append(0, centre)
        to_come = np.interp(now + wait + unquoted**2 / 2, *path) - np.interp(now, *path)
        moves = self.moves.take(ahead - 1, mode="clip")
        narrowing = np.sqrt(1 - self.trust * _known_share(ahead, self.elapsed)).clip(NARROWEST)
        return moves + self.trust * to_come + (1 - self.trust) * centre, narrowing


def own_quotes(series: Series) -> OwnQuotes | None:
    """Quotes count as far as they have foretold the next period's mean, so scattered ones count little.

    Moves are in logs for a price, and otherwise in the series' own unit.
    """
    if not series.quotes:
        return None
    quotes, start = levels(series), first_days(series.end + series.step)
    if not len(quotes.days) or quotes.days[-1] < first_days(series.end):
        return None
    elapsed = float((quotes.days[-1] + DAY - start) / (first_days(series.end + 2 * series.step) - start))
    moves = unpriced_moves(quotes, series.months[-REPLAYED - 1 :], series.step, max(int(elapsed), 0) + 2)
    known = float(_known_share(np.array(1), elapsed))
    values = series.actuals[-REPLAYED - 1 :]
    changes = np.diff(np.log(values) if is_price(series) else values)
    slope, explained = _reliability(moves[0, :-1], changes, known)
    return OwnQuotes(elapsed, slope * np.nan_to_num(moves[:, -1]), float(np.clip(explained / known, 0, 1)))


def _time_left(ahead: NDArray[np.int64], elapsed: float) -> tuple[Floats, Floats]:
    """In periods: the wait until each coming period starts, and the part of it that has no quotes yet."""
    return (ahead - 1 - elapsed).clip(0), (ahead - elapsed).clip(0, 1)


def _known_share(ahead: NDArray[np.int64], elapsed: float) -> Floats:
    """Of a random walk's variance, from one period's mean to a later one's."""
    wait, unquoted = _time_left(ahead, elapsed)
    return (1 - (wait + unquoted**3 / 3) / (ahead - 1 / 3)).clip(1e-6)


def _reliability(moves: Floats, changes: Floats, known: float) -> tuple[float, float]:
    """The slope of a period's change on the quotes' move, and the share of its variance that it explains."""
    is_known = np.isfinite(moves + changes)
    moves, changes = moves[is_known], changes[is_known]
    prior = PRIOR_PERIODS * (changes @ changes / max(len(changes), 1) + 1e-12)
    product, square = moves @ changes + prior * known, moves @ moves + prior * known
    slope = float(np.clip(product / square, 0, 1))
    return slope, float((2 * slope * product - slope**2 * square) / (changes @ changes + prior))
