"""One series taken through the decompositions and ARIMA. Nothing here needs torch, so workers start fast.

An ending is a decomposition of the prices up to some month, and of nothing later. A live forecast starts
from one, so the GRU and the weights learn from past ones, not from the easier middle of a long one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cfmodels.forecaster import Learned, NotApplicableError
from cfmodels.models.baselines import DRIFT_MONTHS
from cfmodels.models.hybrid import arima
from cfmodels.models.hybrid.arima import Arima
from cfmodels.models.hybrid.changes import Changes, autocorrelation, standardise
from cfmodels.models.hybrid.decomposition import MODE_COUNTS, Decomposition, decompose
from cfmodels.models.ranges import VOLATILITY_WINDOW
from cfmodels.series import Bools, Floats, Series

MIN_MONTHS = 36
MIN_LESSON_MONTHS = 24
MIN_MOVES = 3
LESSONS_PER_SERIES = 40
MIN_LESSONS = 160  # with fewer, the GRU of a project with one series learns next to nothing
MAX_LESSONS = 2000
LAGS = 12  # months of a mode that the GRU reads
TRAITS = 5
LEAD = 12  # months that it forecasts
DAMPING = 0.94  # a month, of ARIMA's forecasts: a smooth curve says less the further it is carried


@dataclass(frozen=True, eq=False)
class Ending:
    changes: Changes
    decomposition: Decomposition
    models: dict[str, Arima]  # of the smooth components

    def smooth_forecast(self, steps: int) -> Floats:
        """The ARIMA part of each coming month's signal."""
        total = np.zeros(steps)
        for name, component in self.decomposition.smooth.items():
            reach = np.abs(component).max()
            total += np.clip(self.models[name].forecast(component, steps), -reach, reach)
        return total * DAMPING ** np.arange(steps)

    def gru_inputs(self) -> Floats:
        """A row for each mode: its last values, then traits by which one network tells modes apart."""
        modes, signal = self.decomposition.modes, self.changes.signal
        rows = np.zeros((MODE_COUNTS[-1] + 1, LAGS + TRAITS))
        traits = [autocorrelation(modes, 1), autocorrelation(modes, 12), 2 * modes.std(axis=1)]
        traits += [np.full(len(modes), 2 * autocorrelation(signal, lag)) for lag in (1, 12)]
        rows[: len(modes)] = np.column_stack([modes[:, -LAGS:], *traits])
        return rows


class Lessons(NamedTuple):
    """Past endings, a row each, with what followed them. Paths are running sums of the signal."""

    months: Floats
    gru_inputs: Floats
    arima_paths: Floats
    actual_paths: Floats  # NaN where the price was imputed or is still to come

    def rows(self, chosen: Bools) -> "Lessons":
        return Lessons(*(column[chosen] for column in self))


def obstacle(prices: Floats, min_months: int = MIN_MONTHS) -> str | None:
    """Why these prices cannot be decomposed, if they cannot."""
    if len(prices) < min_months:
        return f"needs at least {min_months} months in a row, has {len(prices)}"
    changes = np.diff(np.log(prices[-VOLATILITY_WINDOW - 1 :]))
    if np.count_nonzero(changes) < MIN_MOVES:
        return f"the price moved fewer than {MIN_MOVES} times in the last {len(changes)} months"
    if np.ptp(changes) < 1e-9:
        return "the price moves at one steady rate, so there is nothing to decompose"
    return None


def find_ending(prices: Floats, mode_count: int | None, models: dict[str, Arima]) -> Ending:
    """Decompose the prices. A smooth component that has no ARIMA among `models` gets one."""
    if reason := obstacle(prices, MIN_LESSON_MONTHS):
        raise NotApplicableError(reason)
    changes = standardise(prices)
    decomposition = decompose(changes.signal, mode_count)
    fitted = {name: models.get(name) or arima.fit(row) for name, row in decomposition.smooth.items()}
    return Ending(changes, decomposition, fitted)


def newest_ending(series: Series, learned: Learned | None) -> Ending:
    """With a training, its K and ARIMA parameters are kept. Without one, they are searched for."""
    if reason := obstacle(series.recent):
        raise NotApplicableError(reason)
    if learned is None:
        return find_ending(series.recent, None, {})
    models = {name: Arima(*fields) for name, fields in learned.settings["arima"].items()}
    return find_ending(series.recent, learned.settings["modes"], models)


def choose_lessons(panel: Sequence[Series]) -> dict[str, list[int]]:
    """A seeded sample of past endings: for each series, how many months of `recent` each one knows."""
    options = [
        (series.name, known)
        for series in panel
        if not obstacle(series.recent)
        for known in range(max(MIN_LESSON_MONTHS, len(series.recent) - DRIFT_MONTHS), len(series.recent))
    ]
    wanted = max(LESSONS_PER_SERIES * len({name for name, _ in options}), MIN_LESSONS)
    count = min(wanted, MAX_LESSONS, len(options))
    chosen: dict[str, list[int]] = {}
    for index in np.sort(np.random.default_rng(0).choice(len(options), count, replace=False)):
        name, known = options[index]
        chosen.setdefault(name, []).append(known)
    return chosen


def study(series: Series, lengths: Sequence[int]) -> tuple[Learned, list[Lessons]]:
    """Search K and the ARIMA models of one series, and replay its past endings of the given lengths."""
    newest = newest_ending(series, None)
    mode_count, models = len(newest.decomposition.modes) - 1, dict(newest.models)
    prices = series.recent
    actuals = np.log(np.append(series.actuals[-len(prices) :], np.full(LEAD, np.nan)))
    lessons = []
    for known in lengths:
        if np.isnan(actuals[known - 1]) or obstacle(prices[:known], MIN_LESSON_MONTHS):
            continue  # an imputed last price may have been filled from later ones
        ending = find_ending(prices[:known], mode_count, models)
        models |= ending.models
        drifted = actuals[known - 1] + ending.changes.drift * np.arange(1, LEAD + 1)
        path = (actuals[known : known + LEAD] - drifted) / ending.changes.scale[-1]
        month = np.float64(series.end - len(prices) + known)
        row = (month, ending.gru_inputs(), ending.smooth_forecast(LEAD).cumsum(), path)
        lessons.append(Lessons(*(np.array([field]) for field in row)))
    stored = {name: list(model) for name, model in newest.models.items()}
    return Learned({"modes": mode_count, "arima": stored}), lessons
