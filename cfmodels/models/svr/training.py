"""Screen the drivers, scale them, search for C and gamma, and fit."""

import numpy as np

from cfmodels.forecaster import Detail, Learned, NotApplicableError
from cfmodels.models.related import Link, Related, Rows, all_dropped_error, change_correlations
from cfmodels.models.svr.grey import MIN_GRADE, grey_grades
from cfmodels.models.svr.regression import growth_path, log_level, to_units
from cfmodels.models.svr.search import EPSILON, Point, fit_svr, grid_search
from cfmodels.series import Bools, Floats

WINDOW = 60  # periods
MIN_PERIODS = 8
HOLDOUT_PERIODS = 12  # the newest periods, each predicted from those before it to measure the error


def train_regression(related: Related) -> Learned:
    target = related.target.actuals
    links, dropped, grades = _choose_links(related)
    levels = related.history(links)
    rows = _shared_rows(levels, target)
    is_logged = np.array([link.is_logged for link in links])
    x, y = levels[rows], target[rows]

    scaled = _scale(x, y, is_logged)[0]
    point, scores = grid_search(scaled[:, :-1], scaled[:, -1])
    errors = []
    for row in range(max(MIN_PERIODS // 2 + 1, len(rows) - HOLDOUT_PERIODS), len(rows)):
        before, after = log_level(_fit(x[:row], y[:row], is_logged, point), x[row - 1 : row + 1], is_logged)
        errors.append((np.log(y[row] / y[row - 1]) - (after - before)) / np.sqrt(rows[row] - rows[row - 1]))

    chosen = {"C": 2 ** point[0], "gamma": 2 ** point[1], "epsilon": EPSILON, "cv_mse": scores[point]}
    settings = {
        "links": links,
        "dropped": dropped,
        "spread": float(np.sqrt(np.mean(np.square(errors)))),
        "details": [
            *grades,
            *(Detail("search", "cv_mse", score, x=c, y=gamma) for (c, gamma), score in scores.items()),
            *(Detail("setting", term, value) for term, value in chosen.items()),
            Detail("setting", "training_periods", float(len(rows))),
        ],
    }
    moves = np.diff(x, axis=0) / np.diff(rows)[:, None]
    arrays = _fit(x, y, is_logged, point) | {
        "seen": np.array([moves.min(axis=0), moves.max(axis=0)]),
        "correlation": change_correlations(x),
    }
    return Learned(settings, {name: np.ascontiguousarray(array) for name, array in arrays.items()})


def _choose_links(related: Related) -> tuple[list[Link], dict[str, str], list[Detail]]:
    """The drivers that pass the grey relational screening, or the best one if none does."""
    target = related.target.actuals
    recent = _shared_rows(np.empty((len(target), 0)), target)
    if np.ptp(target[recent]) == 0:
        raise NotApplicableError("the series is constant")
    links, dropped = related.links(related.target.drivers)
    known = np.isfinite(related.history(links)[recent])
    # A driver that starts late would cost all the others their early periods.
    needed = max(MIN_PERIODS, known.sum(axis=0).max(initial=0) // 2)
    for link, count in zip(links, known.sum(axis=0), strict=True):
        if count < needed:
            dropped[link.name] = f"has {count} periods beside the series, and needs {needed}"
    links = [link for link in links if link.name not in dropped]
    levels = related.history(links)
    rows = _shared_rows(levels, target)
    varies = np.ptp(levels[rows], axis=0) > 0
    dropped |= {link.name: "is constant" for link, moves in zip(links, varies, strict=True) if not moves}
    if not varies.any():
        raise all_dropped_error("driver", dropped)

    drivers = to_units(levels[rows], np.array([link.is_logged for link in links]))[:, varies]
    names = [link.name for link in links if link.name not in dropped]
    grades = dict(zip(names, grey_grades(drivers, target[rows]).tolist(), strict=True))
    bar = min(MIN_GRADE, max(grades.values()))
    for name, grade in grades.items():
        if grade < bar:
            dropped[name] = f"has a grey relational grade of {grade:.3f}, below {MIN_GRADE}"
    details = [
        Detail("grade", name, grade, note="dropped" if name in dropped else "kept")
        for name, grade in grades.items()
    ]
    return [link for link in links if link.name not in dropped], dropped, details


def _shared_rows(levels: Floats, target: Floats) -> Rows:
    rows = np.flatnonzero(np.isfinite(target) & np.isfinite(levels).all(axis=1))[-WINDOW:]
    if len(rows) < MIN_PERIODS:
        raise NotApplicableError(f"needs {MIN_PERIODS} periods with their drivers, and has {len(rows)}")
    return rows


def _scale(levels: Floats, target: Floats, is_logged: Bools) -> tuple[Floats, dict[str, Floats]]:
    """The drivers and, last, the target, each from 0 to 1; and the scales that did it."""
    table = np.column_stack([to_units(levels, is_logged), target])
    low, span = table.min(axis=0), np.ptp(table, axis=0)
    span[span == 0] = 1
    return (table - low) / span, {"low": low, "span": span}


def _fit(levels: Floats, target: Floats, is_logged: Bools, point: Point) -> dict[str, Floats]:
    scaled, scales = _scale(levels, target, is_logged)
    return fit_svr(scaled[:, :-1], scaled[:, -1], point) | scales | growth_path(levels, np.log(target))
