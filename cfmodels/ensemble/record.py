"""The track record: how each model did out of sample, and whether that could have been luck."""

import numpy as np
import pandas as pd

from cfmodels.ensemble.validation import GRIDS, Validation
from cfmodels.evaluation.scores import skill
from cfmodels.forecaster import Detail, Learned, Trainings
from cfmodels.registry import ENSEMBLE
from cfmodels.series import Bools, Floats, Series

MEASURES = ["n", "mape", "skill", "coverage_80", "has_skill"]
LEAST_SKILL = 0.03
LEAST_WINDOWS = 4  # independent ones
ALONE = 0.0005  # the chance of luck that is accepted on a series' own record
PROJECT = 0.01  # on the whole project's
SUPPORTED = 0.2  # and on a series' own, once the project's has passed
TOLERANCE = 1e-6
SHOWN_PERIODS = 36


def measure(validation: Validation, bands: Floats) -> Floats:
    """(series, horizon, measure) for one model's (origin, series, horizon, p10 p50 p90) log changes."""
    is_scored = ~np.isnan(validation.actual + bands[..., 1])
    actual, centre = np.where(is_scored, validation.actual, 0), np.where(is_scored, bands[..., 1], 0)
    count = is_scored.sum(axis=0)
    mape, last_price_mape = (
        100 * np.abs(np.expm1(forecast - actual)).sum(axis=0) / np.maximum(count, 1)
        for forecast in (centre.clip(-30, 30), 0)
    )
    gained = skill(mape, last_price_mape)
    is_inside = is_scored & (bands[..., 0] - TOLERANCE <= actual) & (actual <= bands[..., 2] + TOLERANCE)
    # From -1 to 1, so that one great swing can neither prove skill nor hide it.
    move, miss = np.abs(actual), np.abs(actual - centre)
    usual = move.sum(axis=0) / np.maximum(count, 1) + TOLERANCE
    gains = np.where(is_scored, (move - miss) / (move + miss + 3 * usual), np.nan)
    has_skill = _is_beyond_luck(validation, gains) & (gained > LEAST_SKILL)
    return np.stack([count, mape, gained, is_inside.sum(axis=0) / np.maximum(count, 1), has_skill], axis=-1)


def predictions(validation: Validation) -> list[Floats]:
    """For each series, a row for each recent period: its month and horizon, the actual, and each median.

    Actual and medians are log changes from the price at the origin, the newest one before the period.
    """
    reach = GRIDS[validation.step].spacing // validation.step
    months = validation.ends[..., None] + validation.months_ahead[:reach]
    horizons = np.broadcast_to(np.arange(1, reach + 1), months.shape)
    changes = np.concatenate(
        [validation.actual[:, :, :reach, None], validation.bands[:, :, :reach, :, 1]], -1
    )
    rows = np.concatenate([months[..., None], horizons[..., None], changes], axis=-1)
    tables = (own.reshape(-1, rows.shape[-1]) for own in rows.swapaxes(0, 1))
    return [table[~np.isnan(table[:, 2])][-SHOWN_PERIODS:] for table in tables]


def prediction_details(series: Series, learned: Learned, model: str) -> list[Detail]:
    """A member's out-of-sample predictions beside the actuals, as rows of its account of itself."""
    if model not in learned.settings["models"]:
        return []
    rows = learned.arrays["predictions"][:, [0, 1, 2, 3 + learned.settings["models"].index(model)]]
    details = {}
    for month, horizon, actual, median in rows[~np.isnan(rows[:, 3])].tolist():
        position = (int(month) - series.start) // series.step
        if 0 <= position < len(series.values) and not np.isnan(price := series.actuals[position]):
            predicted = price * np.exp(median - actual)
            details[month] = Detail("prediction", series.name, price, int(month), horizon, predicted)
    return list(details.values())


def _is_beyond_luck(validation: Validation, gains: Floats) -> Bools:
    """Many series and horizons are tested, so a modest record counts only if the project's is clear."""
    overlap = np.maximum(1, validation.months_ahead / GRIDS[validation.step].spacing)
    present = (~np.isnan(gains)).sum(axis=1)
    project = np.nansum(gains, axis=1) / np.where(present, present, np.nan)
    own = _chance(gains, overlap)
    return (own < ALONE) | ((own < SUPPORTED) & (_chance(project, overlap) < PROJECT))


def _chance(gains: Floats, overlap: Floats) -> Floats:
    """A one-sided t test down the first axis, in which overlapping forecasts count as one."""
    from scipy.special import stdtr

    count = np.maximum((~np.isnan(gains)).sum(axis=0), 1)
    mean = np.nansum(gains, axis=0) / count
    deviation = np.sqrt(np.nansum((gains - mean) ** 2, axis=0) / count) + 1e-12
    freedom = np.maximum(count / overlap - 1, 1)
    return np.where(count / overlap >= LEAST_WINDOWS, stdtr(freedom, -mean / deviation * np.sqrt(freedom)), 1)


def track_record(trainings: Trainings) -> pd.DataFrame:
    """A row for each series, model and horizon that was scored. Horizons count the series' own periods."""
    names: list[str] = []
    models: list[str] = []
    rows = [np.empty((0, 1 + len(MEASURES)))]
    for name, part in trainings[ENSEMBLE].by_series.items():
        if isinstance(part, Learned):
            model, horizon = np.nonzero(part.arrays["record"][..., 0])
            names += [name] * len(model)
            models += np.array([*part.settings["models"], ENSEMBLE])[model].tolist()
            rows.append(np.column_stack([horizon + 1, part.arrays["record"][model, horizon]]))
    frame = pd.DataFrame(np.vstack(rows), columns=["horizon", *MEASURES])
    frame.insert(0, "model", pd.Series(models, dtype="str"))
    frame.insert(0, "series", pd.Series(names, dtype="str"))
    return frame.astype({"horizon": int, "n": int, "has_skill": bool})
