"""The two yardsticks: the last price repeated, and the last price carried on at its average rate."""

import numpy as np

from cfmodels.following.kalman import INFLATION
from cfmodels.forecaster import Forecast, Learned, NotApplicableError, Request, Skip, Training, attempt
from cfmodels.models.ranges import known_changes, lognormal_quantiles, walk_spread
from cfmodels.models.sparse import from_quotes, is_sparse, lacks_months
from cfmodels.series import Series

DRIFT_MONTHS = 240


class LastPrice:
    name = "last_price"

    def applies(self, series: Series) -> bool:
        return True

    def train(self, request: Request, shared: Learned | None) -> Training:
        return Training({name: Learned() for name in request.names})

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        return {series.name: attempt(self._walk, (series, request.horizon)) for series in request.series}

    def rate(self, series: Series) -> float:
        return 0.0

    def _walk(self, series: Series, horizon: int) -> Forecast:
        if len(series.values) < 2:
            raise NotApplicableError("needs at least 2 periods")
        if lacks_months(series):
            return from_quotes(series, horizon, self.rate(series))
        steps = series.steps(horizon)
        change = self.rate(series) * np.arange(1.0, steps + 1)
        return Forecast(
            series.values[-1] * lognormal_quantiles(change, walk_spread(series.values, steps, series.step))
        )


class Drift(LastPrice):
    name = "drift"

    def rate(self, series: Series) -> float:
        if is_sparse(series):
            return INFLATION
        changes, periods = known_changes(series.values, DRIFT_MONTHS // series.step)
        return float(changes.sum() / periods.sum())
