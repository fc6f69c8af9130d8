"""The grid-searched support vector regression: a series from its drivers.

It follows "Application of GSM-SVM for Forecasting Construction Output: A Case Study of Hubei Province".
docs/models/svr.md says where and why it differs.
"""

from cfmodels.forecaster import Forecast, Learned, Request, Skip, Training
from cfmodels.models.related import Related, forecast_each
from cfmodels.models.svr.forecasting import forecast_level
from cfmodels.series import Series


class Svr:
    name = "svr"

    def applies(self, series: Series) -> bool:
        return bool(series.drivers)

    def train(self, request: Request, shared: Learned | None) -> Training:
        from cfmodels.models.svr.training import train_regression

        return Training(
            request.each(train_regression, {name: (Related.of(request, name),) for name in request.names})
        )

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        return forecast_each(forecast_level, request, training)
