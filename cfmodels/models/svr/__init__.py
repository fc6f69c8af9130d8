"""The grid-searched support vector regression: a series from its drivers.

It follows "Application of GSM-SVM for Forecasting Construction Output: A Case Study of Hubei Province".
docs/models/svr.md says where and why it differs.
"""

from cfmodels.forecaster import Forecast, Job, Learned, Skip, Training
from cfmodels.models.related import Family, forecast_each
from cfmodels.models.svr.forecasting import forecast_level
from cfmodels.series import Series


class Svr:
    name = "svr"

    def applies(self, series: Series) -> bool:
        return bool(series.drivers)

    def train(self, job: Job, shared: Learned | None) -> Training:
        from cfmodels.models.svr.training import train_regression

        return Training(job.each(train_regression, {name: (Family.of(job, name),) for name in job.names}))

    def forecast(self, job: Job, training: Training) -> dict[str, Forecast | Skip]:
        return forecast_each(forecast_level, job, training)
