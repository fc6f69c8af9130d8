"""The double-branch physics-informed network: a price from its raw materials and the economy.

It follows "Construction Concrete Price Prediction Based on a Double-Branch Physics-Informed Neural
Network". docs/models/pinn.md says where and why it differs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from cfmodels.forecaster import Forecast, Learned, Request, Skip, Training
from cfmodels.models.pinn.forecasting import forecast_price
from cfmodels.models.related import Related, forecast_each
from cfmodels.series import Series

LOSS_WEIGHTS = ((0.5, 0.25, 0.25), (0.3, 0.6, 0.1), (0.1, 0.45, 0.45), (0.1, 0.8, 0.1))


@dataclass(frozen=True)
class Pinn:
    name: str = "pinn"
    loss_weights: Sequence[tuple[float, float, float]] = LOSS_WEIGHTS  # candidates for (MSE, MLR, VECM)

    def applies(self, series: Series) -> bool:
        return bool(series.inputs)

    def train(self, request: Request, shared: Learned | None) -> Training:
        from cfmodels.models.pinn.training import train_network

        arguments = {name: (Related.of(request, name), self.loss_weights) for name in request.names}
        return Training(request.each(train_network, arguments))

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        return forecast_each(forecast_price, request, training)
