"""The two laws that constrain the network: a linear regression (MLR) and an error-correction model (VECM)."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from statsmodels.tsa.vector_ar.vecm import VECM, select_coint_rank, select_order

from cfmodels.models.pinn.screening import is_spanned
from cfmodels.series import Floats

HUBER = 0.5  # errors beyond this many mean absolute errors count by their size, not by its square
CARRY_OVER_PENALTY = 0.3  # a ridge, as a share of the variance of the input's own moves
ROWS_PER_VARIABLE = 8
MAX_VARIABLES = 12  # Johansen's critical values end here
MAX_LAG = 3
MIN_COVERAGE = 0.7  # of the rows; a missing change counts as none


class Mlr(NamedTuple):
    slopes: Floats
    intercept: float

    def predict(self, features: Floats) -> Floats:
        return features[:, : len(self.slopes)] @ self.slopes + self.intercept


class Vecm(NamedTuple):
    fitted: Floats  # the price's change in each row; NaN in the first rows, which only serve as lags
    columns: list[int]
    rank: int
    lag: int


def fit_mlr(raw: Floats, price: Floats, recency: Floats) -> Mlr:
    """A robust regression in which a dearer input never lowers the price.

    The slopes of earlier moves are shrunk: left free, they credit an input with all of general inflation.
    """
    inputs = raw.shape[1] // 2
    ridge = np.eye(inputs, 2 * inputs, inputs) * raw[:, :inputs].std(axis=0)[:, None]
    weights = recency
    for _ in range(12):
        centre, level = np.average(raw, 0, weights), np.average(price, 0, weights)
        root = np.sqrt(weights)
        design = np.vstack(
            [(raw - centre) * root[:, None], ridge * np.sqrt(CARRY_OVER_PENALTY * weights.sum())]
        )
        slopes = nnls(design, np.append((price - level) * root, np.zeros(inputs)))[0]
        mlr = Mlr(slopes, float(level - centre @ slopes))
        errors = np.abs(price - mlr.predict(raw))
        weights = recency / np.maximum(errors / (HUBER * np.average(errors, 0, recency) + 1e-12), 1)
    return mlr


def fit_vecm(price: Floats, changes: Floats, inputs: int) -> Vecm | None:
    """The price's change that a VECM expects, once it has seen the same period's inputs.

    It spans the price and as many columns as the rows can carry, in their order. Levels are chained from the
    changes, which closes any gap. Gives None where no such model can be estimated.
    """
    system, columns = price[:, None], list[int]()
    room = min(len(price) // ROWS_PER_VARIABLE, MAX_VARIABLES) - 1
    inner = slice(MAX_LAG, -MAX_LAG)  # the rows that every lag shares
    for column, change in enumerate(changes.T):
        has_room = len(columns) < room and np.isfinite(change).mean() >= MIN_COVERAGE
        if has_room and not is_spanned(np.nan_to_num(change[inner]), system[inner]):
            system = np.column_stack([system, np.nan_to_num(change)])
            columns.append(column)
    if not columns:
        return None
    levels = np.cumsum(np.vstack([np.zeros_like(system[0]), system / system.std(axis=0)]), axis=0)
    try:
        longest = min(MAX_LAG, len(price) // (ROWS_PER_VARIABLE * system.shape[1]))
        # Johansen's test is unreliable without a lagged difference (statsmodels issue 7459).
        lag = max(1, int(select_order(levels, longest, "co").bic)) if longest > 1 else 1
        rank = min(int(select_coint_rank(levels, 0, lag).rank), len(columns))
        shocks = VECM(levels, k_ar_diff=lag, coint_rank=rank, deterministic="co").fit().resid.real
        seen = shocks[:, 1 : 1 + sum(column < inputs for column in columns)]
        surprise = shocks[:, 0] - seen @ np.linalg.lstsq(seen, shocks[:, 0])[0]
    except np.linalg.LinAlgError:
        return None
    return Vecm(price - np.append(np.full(lag, np.nan), surprise * price.std()), columns, rank, lag)
