"""The network's forward pass, in numpy so that a refresh need not import torch.

A GRU reads the components. Two layers join its state with ARIMA's forecast and the project's signals, and
give five numbers for each horizon, which set the quantiles. Training runs the same layers on torch's tensors:
`xp` is the array library.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from cfmodels.forecaster import LEVELS
from cfmodels.models.hybrid.inputs import Inputs
from cfmodels.series import Floats

Weights = Mapping[str, Any]
OUTPUTS = 5


def predict(weights: Weights, inputs: Inputs) -> Floats:
    """(example, horizon, level) quantiles of the log change, in typical changes."""
    features = recombine(np, weights, gru_state(weights, inputs.components), inputs)
    return quantiles(np, features @ weights["head.weight"].T + weights["head.bias"], inputs)


def gru_state(weights: Weights, components: Floats) -> Floats:
    """What `torch.nn.GRU` holds after the last month."""
    state = np.zeros((len(components), weights["gru.weight_hh_l0"].shape[1]))
    for month in components.swapaxes(0, 1):
        new = np.hsplit(month @ weights["gru.weight_ih_l0"].T + weights["gru.bias_ih_l0"], 3)
        old = np.hsplit(state @ weights["gru.weight_hh_l0"].T + weights["gru.bias_hh_l0"], 3)
        reset, update = expit(new[0] + old[0]), expit(new[1] + old[1])
        state = (1 - update) * np.tanh(new[2] + reset * old[2]) + update * state
    return state


def recombine(xp: Any, weights: Weights, state: Any, inputs: Inputs) -> Any:
    """(example, horizon, feature)."""
    fixed = (
        xp.concatenate([inputs.context, state], axis=1) @ weights["context.weight"].T
        + weights["context.bias"]
    )
    first = (fixed[:, None] + inputs.by_horizon @ weights["horizon.weight"].T).clip(min=0)
    return first + (first @ weights["hidden.weight"].T + weights["hidden.bias"]).clip(min=0)


def quantiles(xp: Any, outputs: Any, inputs: Inputs) -> Any:
    """A price either stands still, or moves by a skewed, fat-tailed amount."""
    centre, low, high, tail, odds = (outputs[..., index, None] for index in range(OUTPUTS))
    levels, moves = xp.asarray(LEVELS, dtype=outputs.dtype), inputs.moves[..., None]
    chance = inputs.chance[..., None].clip(1e-3, 0.995)
    chance = 1 / (1 + (1 / chance - 1) * xp.exp(-2 * odds.clip(-3, 3)))
    tail = 0.185 + 0.175 * xp.tanh(tail / 2)

    def moved(level: Any) -> Any:
        score = -xp.log(1 / level.clip(0.01, 0.99) - 1)
        spread = 0.6 * moves**0.6 * xp.exp(xp.where(score < 0, low, high).clip(-4, 3))
        return 0.5 * centre * moves**0.85 + spread * xp.sinh(tail * score) / tail

    below, above = levels / chance, 1 - (1 - levels) / chance
    return moved(below).clip(max=0) * (below < 1) + moved(above).clip(min=0) * (above > 0)
