"""One GRU for the VMD modes of every series. It forecasts each mode alone; the loss is on their sum."""

import numpy as np
import torch

from cfmodels.models.hybrid.endings import LAGS, LEAD, TRAITS
from cfmodels.models.networks import seeded
from cfmodels.series import Floats

HIDDEN = 16
EPOCHS = 10
BATCH = 64
LEARNING_RATE = 0.015
WEIGHT_DECAY = 0.1
LEAD_WEIGHTS = np.arange(1, LEAD + 1) ** -0.7  # errors grow with the lead; this lets each count alike


class Gru(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        with seeded(0):
            self.recurrent = torch.nn.GRU(1 + TRAITS, HIDDEN, batch_first=True)
            self.head = torch.nn.Linear(HIDDEN, LEAD, bias=False)
        torch.nn.init.zeros_(self.head.weight)  # so that little training gives a small forecast

    def forward(self, endings: torch.Tensor) -> torch.Tensor:
        """From (ending, mode, input) to the sum of the modes' next values, (ending, lead)."""
        ending, mode = endings.any(dim=2).nonzero(as_tuple=True)
        values, traits = endings[ending, mode].split([LAGS, TRAITS], dim=1)
        # A mode turned upside down gets the opposite forecast, so the network cannot add a drift of its own.
        values, traits = torch.cat([values, -values]), traits.repeat(2, 1)
        steps = torch.cat([values[:, :, None], traits[:, None].expand(-1, LAGS, -1)], dim=2)
        ahead = self.head(self.recurrent(steps)[1][0])
        modes_ahead = (ahead[: len(mode)] - ahead[len(mode) :]) / 2
        return torch.zeros(len(endings), LEAD).index_add(0, ending, modes_ahead)

    def forecast(self, inputs: Floats) -> Floats:
        with seeded(0), torch.no_grad():
            return self(torch.tensor(inputs, dtype=torch.float32)).double().numpy()


def fit(inputs: Floats, paths: Floats) -> Gru:
    """Minimise the absolute error of the running sum of the forecasts. NaN in `paths` is left out."""
    network = Gru()
    endings, targets, weights = (
        torch.tensor(array, dtype=torch.float32)
        for array in (inputs, np.nan_to_num(paths), LEAD_WEIGHTS * ~np.isnan(paths))
    )
    steps = EPOCHS * len(inputs) // BATCH
    with seeded(0):
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY)
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
            batch = torch.randint(len(inputs), (BATCH,))
            errors = network(endings[batch]).cumsum(dim=1) - targets[batch]
            optimiser.zero_grad()
            (weights[batch] * errors.abs()).mean().backward()
            optimiser.step()
    return network
