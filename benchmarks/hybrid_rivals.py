"""The hybrid paper's rivals. Each is trained on some prices, and then predicts the month after any prices."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import product

import numpy as np
import torch
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.stattools import adfuller
from torch import nn

from cfmodels.models.networks import seeded
from cfmodels.series import Floats

LAGS = 12
WIDTH = 32
EPOCHS = 150
Predict = Callable[[Floats], float]


def train_arima(prices: Floats) -> Predict:
    """d by the ADF test, p and q by AIC, parameters by maximum likelihood."""
    d = next((d for d in range(2) if adfuller(np.diff(prices, d), result_object=True).pvalue <= 0.05), 2)
    fits = []
    for p, q in product(range(3), range(3)):
        with warnings.catch_warnings(action="ignore"), suppress(np.linalg.LinAlgError):
            fits.append(ARIMA(prices, order=(p, d, q)).fit())
    best = min(fits, key=lambda fit: fit.aic)
    return lambda known: float(best.apply(known).forecast()[0])


class Lstm(nn.Module):
    def __init__(self, channels: int = 1) -> None:
        super().__init__()
        self.recurrent, self.head = nn.LSTM(channels, WIDTH, batch_first=True), nn.Linear(WIDTH, 1)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        return self.head(self.recurrent(windows.transpose(1, 2))[0][:, -1])


class Tcn(nn.Module):
    """Residual causal convolutions, dilated until the last output sees the whole window."""

    def __init__(self) -> None:
        super().__init__()
        self.widen, self.head = nn.Conv1d(1, WIDTH, 1), nn.Linear(WIDTH, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.ZeroPad1d((2 * gap, 0)), nn.Conv1d(WIDTH, WIDTH, 3, dilation=gap), nn.ReLU())
            for gap in (1, 2, 4)
        )

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        hidden = self.widen(windows)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        return self.head(hidden[:, :, -1])


def cnn_lstm() -> nn.Module:
    return nn.Sequential(nn.Conv1d(1, WIDTH, 3), nn.ReLU(), nn.MaxPool1d(2), Lstm(WIDTH))


NETWORKS = {"LSTM": Lstm, "TCN": Tcn, "CNN-LSTM": cnn_lstm}


def train_network(build: Callable[[], nn.Module], prices: Floats, *, on_changes: bool) -> Predict:
    """Keep the epoch that does best on the newest fifth of the training windows, which are held out."""

    def signal(known: Floats) -> Floats:
        return np.diff(np.log(known)) if on_changes else known

    centre, size = signal(prices).mean(), signal(prices).std()

    def scaled(known: Floats) -> torch.Tensor:
        return torch.tensor((signal(known) - centre) / size, dtype=torch.float32)

    def loss(windows: torch.Tensor) -> torch.Tensor:
        return nn.functional.mse_loss(network(windows[:, None, :-1]), windows[:, -1:])

    windows = scaled(prices).unfold(0, LAGS + 1, 1)
    taught, held_out = windows.tensor_split([len(windows) * 4 // 5])
    with seeded(0):
        network = build()
        optimiser = torch.optim.Adam(network.parameters(), 0.005)
        epochs = []
        for _ in range(EPOCHS):
            optimiser.zero_grad()
            loss(taught).backward()
            optimiser.step()
            weights = {name: tensor.clone() for name, tensor in network.state_dict().items()}
            epochs.append((loss(held_out).item(), weights))
    network.load_state_dict(min(epochs, key=lambda epoch: epoch[0])[1])

    def predict(known: Floats) -> float:
        value = centre + size * network(scaled(known)[None, None, -LAGS:]).item()
        return float(known[-1] * np.exp(value) if on_changes else value)

    return predict
