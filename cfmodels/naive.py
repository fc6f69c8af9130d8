"""The two yardsticks: the last price repeated, and the last price carried on at its average rate."""

import numpy as np

from cfmodels.forecaster import Forecast, Job, Learned, NotApplicableError, Skip, Training
from cfmodels.history import Series
from cfmodels.ranges import lognormal_quantiles, walk_spread

DRIFT_MONTHS = 240


class LastPrice:
    name = "last_price"

    def applies(self, series: Series) -> bool:
        return True

    def train(self, job: Job, shared: Learned | None) -> Training:
        return Training({name: Learned() for name in job.names})

    def forecast(self, job: Job, training: Training) -> dict[str, Forecast | Skip]:
        return job.each(self._walk, {series.name: (series, job.horizon) for series in job.series})

    def rate(self, series: Series) -> float:
        return 0.0

    def _walk(self, series: Series, horizon: int) -> Forecast:
        if len(series.recent) < 2:
            raise NotApplicableError("needs at least 2 periods in a row")
        steps = series.steps(horizon)
        centre = np.log(series.values[-1]) + self.rate(series) * np.arange(1, steps + 1)
        return Forecast(lognormal_quantiles(centre, walk_spread(series.values, steps)))


class Drift(LastPrice):
    name = "drift"

    def rate(self, series: Series) -> float:
        return float(np.nanmean(np.diff(np.log(series.values[-DRIFT_MONTHS // series.step :]))))
