"""Which inputs and indicators enter the network, and why the others do not."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from statsmodels.regression.linear_model import OLS

from cfmodels.forecaster import Detail
from cfmodels.models.related import Link
from cfmodels.series import Floats

MIN_PERIODS = 18
SPAN = 3  # periods over which changes are compared, so that an input passed on late still shows
COLLINEAR = 1e-4  # the share of a column's variance that the others must leave unexplained


def is_spanned(column: Floats, others: Floats) -> bool:
    """Whether a constant and the other columns leave nothing of this one: a singular regression."""
    design = np.column_stack([np.ones(len(column)), np.nan_to_num(others)])
    rest = column - design @ np.linalg.lstsq(design, column)[0]
    return bool(rest.var() <= COLLINEAR * column.var() + 1e-18 * np.mean(column**2))


def independent(links: Sequence[Link], moves: Floats, price: Floats) -> tuple[list[int], dict[str, str]]:
    """The columns that add something to those before them, and the reason for each that does not."""
    kept: list[int] = []
    dropped = {}
    for column, link in enumerate(links):
        rows = np.flatnonzero(np.isfinite(moves[:, column]))
        own = moves[rows, column]
        if len(rows) < MIN_PERIODS:
            dropped[link.name] = f"has {len(rows)} changes beside the price's, and needs {MIN_PERIODS}"
        elif is_spanned(own, moves[rows, :0]):
            dropped[link.name] = "is constant, or changes at a constant rate"
        elif is_spanned(own, price[rows]):
            dropped[link.name] = "is collinear with the price"
        elif is_spanned(own, moves[rows][:, kept]):
            dropped[link.name] = f"is collinear with {', '.join(links[other].name for other in kept)}"
        else:
            kept.append(column)
    return kept, dropped


def regress(name: str, moves: Floats, price: Floats) -> Detail:
    """The slope of the price's change on one input's, with a 95% interval that allows for the overlap."""
    pairs = np.column_stack([moves, price])
    x, y = sliding_window_view(pairs[np.isfinite(moves)], SPAN, axis=0).sum(axis=-1).T
    fit = OLS(y, np.column_stack([np.ones(len(x)), x])).fit(cov_type="HAC", cov_kwds={"maxlags": SPAN})
    low, high = fit.conf_int()[1].tolist()
    return Detail("screening", name, float(fit.params[1]), low=low, high=high)


def screen(slopes: Sequence[Detail]) -> dict[str, str]:
    """The inputs to drop: those not shown to raise the price or, if none is, those that seem to lower it."""
    is_any_proven = any((slope.low or 0) > 0 for slope in slopes)
    return {
        slope.term: f"is not shown to raise the price: slope {slope.value:.2f}, "
        f"95% interval {slope.low:.2f} to {slope.high:.2f}"
        for slope in slopes
        if ((slope.low if is_any_proven else slope.value) or 0) <= 0
    }
