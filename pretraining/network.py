"""The hybrid's network in torch, and its pretraining."""

import torch

from cfmodels.models.hybrid import network
from cfmodels.models.hybrid.inputs import CHANNELS, REASONS, STATE, Inputs
from cfmodels.models.networks import seeded
from cfmodels.series import Floats
from pretraining.examples import Examples

WIDTH = 64
STEPS, BATCH = 900, 256
LEARNING_RATE, WEIGHT_DECAY, DROPOUT = 0.012, 0.1, 0.25
SHOCK_PENALTY = 0.02


class Network(torch.nn.Module):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        outputs = network.SHAPES + len(REASONS)
        self.gru = torch.nn.GRU(CHANNELS, STATE, bias=False, batch_first=True)
        self.context = torch.nn.Linear(inputs.context.shape[-1], WIDTH)
        self.horizon = torch.nn.Linear(inputs.horizon_context.shape[-1], WIDTH, bias=False)
        self.hidden = torch.nn.Linear(WIDTH, WIDTH)
        self.head = torch.nn.Linear(WIDTH, outputs)
        self.usual = torch.nn.Parameter(torch.zeros(network.POWERS, outputs))
        self.dropout = torch.nn.Dropout(DROPOUT)
        for parameter in self.head.parameters():
            torch.nn.init.zeros_(parameter)  # training starts from a random walk

    def forward(self, inputs: Inputs) -> network.Outputs:
        state = self.dropout(self.gru(inputs.components)[1][0])
        inputs = inputs._replace(context=self.dropout(inputs.context))
        return network.recombine(torch, dict(self.named_parameters()), state, inputs)


def pretrain(examples: Examples, seed: int = 0) -> dict[str, Floats]:
    """Minimise the pinball loss.

    The corpus has many series and few booms, and a network would learn to recognise those. So the centre is
    fitted beside a shock for each quarter, which takes up what all prices did next. No forecast knows its
    shock, so the range is fitted without.
    """
    inputs = Inputs(*(torch.tensor(field, dtype=torch.float32) for field in examples.fields))
    outcomes, quarters = torch.tensor(examples.outcomes, dtype=torch.float32), torch.tensor(examples.quarters)
    shocks = torch.zeros(int(quarters.max()) + 1, 1, network.POWERS, requires_grad=True)
    with seeded(seed):
        model = Network(inputs)
        layers = [parameter for parameter in model.parameters() if parameter is not model.usual]
        optimiser = torch.optim.AdamW(
            [{"params": layers}, {"params": [model.usual, shocks], "weight_decay": 0}],
            weight_decay=WEIGHT_DECAY,
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, LEARNING_RATE, STEPS, pct_start=0.1, anneal_strategy="linear"
        )
        for rows in torch.randint(len(outcomes), (STEPS, BATCH)):
            batch = Inputs(*(field[rows] for field in inputs))
            shock = 3 * (shocks[quarters[rows]] * network.horizon_powers(torch, batch)).sum(dim=-1)
            optimiser.zero_grad()
            _loss(model(batch), shock, outcomes[rows], batch).backward()
            optimiser.step()
            schedule.step()
    return {name: tensor.numpy() for name, tensor in model.state_dict().items()}


def _loss(
    outputs: network.Outputs, shock: torch.Tensor, outcomes: torch.Tensor, batch: Inputs
) -> torch.Tensor:
    centre, shape = outputs.centre, outputs.shape
    total = SHOCK_PENALTY * shock**2
    for fitted in ((centre + shock, shape.detach()), (centre.detach(), shape)):
        total = total + network.pinball(torch, network.quantiles(torch, *fitted, batch), outcomes, batch)
    return total.mean()
