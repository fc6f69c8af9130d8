"""The coarse-then-fine search for C and gamma. A point is (log2 C, log2 gamma)."""

from itertools import product

import numpy as np
from sklearn import config_context
from sklearn.model_selection import KFold
from sklearn.svm import SVR

from cfmodels.models.svr.regression import kernel_sum
from cfmodels.series import Floats

Point = tuple[float, float]

LIMIT = 8  # both logarithms run from -8 to 8
COARSE_STEP = 4
REFINEMENTS = ((2.0, 3), (1.0, 3), (0.5, 3))  # a step, and how many of the best points it looks around
FOLDS = 5
EPSILON = 0.01
TIE = 1e-3  # the solver's tolerance moves a score by about this share


def fit_svr(x: Floats, y: Floats, point: Point) -> dict[str, Floats]:
    """An RBF regression, as the arrays that `kernel_sum` reads."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svr = SVR(C=2.0 ** point[0], gamma=2.0 ** point[1], epsilon=EPSILON).fit(x, y)
    return {
        "support": svr.support_vectors_,
        "coefficients": svr.dual_coef_[0],
        "intercept": svr.intercept_,
        "gamma": np.array([svr.gamma]),
    }


def grid_search(x: Floats, y: Floats) -> tuple[Point, dict[Point, float]]:
    """The best point, and the cross-validated mean squared error of every point that was scored in full.

    Folds are unbroken runs of periods, since a shuffled fold is predicted from its own neighbours.
    """
    folds = [(x[fit], y[fit], x[test], y[test]) for fit, test in KFold(FOLDS).split(x)]
    folds.insert(0, folds.pop())  # the two end folds err most, so they rule a point out soonest
    scores: dict[Point, float] = {}
    tried: set[Point] = set()

    def score(point: Point, bar: float) -> None:
        tried.add(point)
        total = 0.0
        for x_fit, y_fit, x_test, y_test in folds:
            total += np.mean((kernel_sum(fit_svr(x_fit, y_fit, point), x_test) - y_test) ** 2) / FOLDS
            if total > bar:
                return
        scores[point] = float(total)

    coarse = np.arange(-LIMIT, LIMIT + 1.0, COARSE_STEP).tolist()
    for point in product(coarse, coarse):
        score(point, np.inf)
    for step, count in REFINEMENTS:
        while True:
            leaders = sorted(scores, key=lambda point: (scores[point], point))[:count]
            fresh = sorted({near for leader in leaders for near in _around(leader, step)} - tried)
            if not fresh:
                break
            for point in fresh:
                score(point, scores[leaders[-1]] * (1 + TIE))
    best = min(scores.values())
    return min(point for point in scores if scores[point] <= best * (1 + TIE)), scores


def _around(point: Point, step: float) -> list[Point]:
    near = product(*((value - step, value, value + step) for value in point))
    return [(c, gamma) for c, gamma in near if max(abs(c), abs(gamma)) <= LIMIT]
