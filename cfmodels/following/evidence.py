"""Finding the series that clearly explains a sparse or short price. Names play no part."""

from collections.abc import Iterator, Sequence

import numpy as np

from cfmodels.following.carrying import Tie
from cfmodels.following.index import known_levels, on_calendar
from cfmodels.following.priors import Prior
from cfmodels.series import Series

FEWEST_QUOTES = 4
SHORT = 18  # values
SPARSE = 0.6  # of the periods from its first value to its last
LONGER = 2  # an index has at least this many times the price's values
RECENT_MONTHS = 120
MOST_INDEXES = 500  # the longest are tried
SHORTLIST = 3
EXPLAINED = 0.6  # of the variance of the price's changes about their trend
# The quotes must be this many times likelier with the index than without, for each series that was tried.
ODDS = 10


def is_thin(series: Series) -> bool:
    """Whether a monthly price has too few values to be forecast well from them alone."""
    count = _count(series)
    return series.step == 1 and (count < SHORT or count < SPARSE * len(series.values[-RECENT_MONTHS:]))


def find_ties(prices: Sequence[Series], others: Sequence[Series], prior: Prior) -> Iterator[Tie]:
    prices = [price for price in prices if _count(price) >= FEWEST_QUOTES]
    if not prices:
        return
    indexes = sorted(
        (s for s in others if s.step < 12 and not is_thin(s)), key=lambda s: (-_count(s), s.name)
    )
    if not (indexes := indexes[:MOST_INDEXES]):
        return
    months = np.arange(min(p.months[-RECENT_MONTHS:][0] for p in prices), max(p.end for p in prices) + 1)
    levels = np.array([on_calendar(index, known_levels(index), months, 1) for index in indexes])
    starts, ends, counts = np.array([(s.start, s.end + s.step, s.step * _count(s)) for s in indexes]).T
    for price in prices:
        actuals = price.actuals[-RECENT_MONTHS:]
        quoted = price.months[-RECENT_MONTHS:][~np.isnan(actuals)]
        tried = np.flatnonzero(
            (starts <= quoted[-FEWEST_QUOTES]) & (ends >= price.end - 2) & (counts >= LONGER * len(quoted))
        )
        roots = np.sqrt(np.diff(quoted))
        changes = (
            np.diff([np.log(actuals[~np.isnan(actuals)]), *levels[np.ix_(tried, quoted - months[0])]]) / roots
        )
        changes -= np.outer(changes @ roots, roots) / (roots @ roots)  # two trends prove nothing
        sizes = np.linalg.norm(changes, axis=1).clip(1e-9)
        correlation = changes[1:] @ changes[0] / (sizes[0] * sizes[1:])
        misfit = np.linalg.norm(changes[1:] - changes[0], axis=1)
        likely = np.flatnonzero(correlation >= np.sqrt(EXPLAINED))
        likely = tried[likely[np.argsort(misfit[likely], kind="stable")[:SHORTLIST]]]
        if ties := [Tie(price, (indexes[k],), np.ones(1), prior) for k in likely]:
            best = max(ties, key=lambda tie: tie.evidence)
            alone = Tie(price, best.indexes, best.shares, prior._replace(unrelated=1))
            if best.evidence - alone.evidence >= np.log(ODDS * len(tried)):
                yield best


def _count(series: Series) -> int:
    return int(np.count_nonzero(~np.isnan(series.actuals[-RECENT_MONTHS:])))
