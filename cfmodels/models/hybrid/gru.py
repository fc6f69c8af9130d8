"""The network in torch: pretrained on the corpus, and then its last layer adapted to a project."""

import numpy as np
import torch

from cfmodels.forecaster import LEVELS
from cfmodels.models.hybrid import network
from cfmodels.models.hybrid.inputs import CHANNELS, Inputs
from cfmodels.models.networks import seeded, to_arrays
from cfmodels.series import Floats

STATE, WIDTH = 12, 48
STEPS, BATCH = 900, 512
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.006, 0.1, 0.2
ADAPTATION_STEPS = 4
ADAPTATION_PENALTY = 50.0  # on the squared change of the last layer, in independent examples


class Network(torch.nn.Module):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.gru = torch.nn.GRU(CHANNELS, STATE, batch_first=True)
        self.context = torch.nn.Linear(inputs.context.shape[-1] + STATE, WIDTH)
        self.horizon = torch.nn.Linear(inputs.by_horizon.shape[-1], WIDTH, bias=False)
        self.hidden = torch.nn.Linear(WIDTH, WIDTH)
        self.head = torch.nn.Linear(WIDTH, network.OUTPUTS)
        self.dropout = torch.nn.Dropout(DROPOUT)
        for parameter in self.head.parameters():
            torch.nn.init.zeros_(parameter)  # training starts from a random walk

    def forward(self, inputs: Inputs) -> torch.Tensor:
        state = self.dropout(self.gru(inputs.components)[1][0])
        inputs = inputs._replace(context=self.dropout(inputs.context))
        features = network.recombine(torch, dict(self.named_parameters()), state, inputs)
        return network.quantiles(torch, self.head(features), inputs)


def pretrain(examples: Inputs, outcomes: Floats, seed: int = 0) -> dict[str, Floats]:
    """Minimise the pinball loss. Outcomes are in typical changes, and NaN where they are not known."""
    inputs, targets, importance = _tensors(examples, outcomes)
    with seeded(seed):
        model = Network(inputs)
        optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, LEARNING_RATE, STEPS, pct_start=0.1, anneal_strategy="linear"
        )
        for _ in range(STEPS):
            batch = torch.randint(len(targets), (BATCH,))
            optimiser.zero_grad()
            _pinball(
                model(Inputs(*(field[batch] for field in inputs))), targets[batch], importance[batch]
            ).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            schedule.step()
    return to_arrays(model)


def adapt(weights: network.Weights, examples: Inputs, outcomes: Floats, evidence: float) -> dict[str, Floats]:
    """The last layer, moved towards a project's examples as far as `evidence` independent ones justify."""
    features = network.recombine(np, weights, network.gru_state(weights, examples.components), examples)
    pretrained = torch.tensor(features @ weights["head.weight"].T + weights["head.bias"]).float()
    mean = features.mean(axis=(0, 1))
    scale = np.linalg.norm(features.std(axis=(0, 1))) / 2 + 1e-9
    standardised = torch.tensor(
        np.dstack([(features - mean) / scale, np.full(features.shape[:2], 0.5)])
    ).float()
    inputs, targets, importance = _tensors(examples, outcomes)
    change = torch.zeros(standardised.shape[-1], network.OUTPUTS, requires_grad=True)
    with seeded(0):
        # Plain gradient steps on the penalised loss: torch.optim takes a second to import.
        for _ in range(ADAPTATION_STEPS):
            predicted = network.quantiles(torch, pretrained + standardised @ change, inputs)
            (slope,) = torch.autograd.grad(_pinball(predicted, targets, importance), change)
            change = (change - slope) / (1 + 2 * ADAPTATION_PENALTY / evidence)
    found = change.detach().double().numpy()
    slopes = found[:-1].T / scale
    return {
        "head.weight": weights["head.weight"] + slopes,
        "head.bias": weights["head.bias"] + 0.5 * found[-1] - slopes @ mean,
    }


def _tensors(examples: Inputs, outcomes: Floats) -> tuple[Inputs, torch.Tensor, torch.Tensor]:
    """Errors grow with the number of moves, so each is weighed to count about alike."""
    importance = ~np.isnan(outcomes) / (examples.chance * examples.moves + 0.5) ** 0.65
    importance /= importance[importance > 0].mean()
    *inputs, targets, weights = (
        torch.tensor(array, dtype=torch.float32) for array in (*examples, np.nan_to_num(outcomes), importance)
    )
    return Inputs(*inputs), targets, weights


def _pinball(predicted: torch.Tensor, targets: torch.Tensor, importance: torch.Tensor) -> torch.Tensor:
    errors, levels = targets[..., None] - predicted, torch.tensor(LEVELS, dtype=torch.float32)
    return (torch.maximum(levels * errors, (levels - 1) * errors).mean(dim=-1) * importance).mean()
