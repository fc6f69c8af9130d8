"""The network's forward pass, in numpy so that a project need not import torch.

A GRU sums up the components. Its state, ARIMA's forecast and the other terms are each given a coefficient,
and their sum is the centre of the forecast. Two layers read the context, and set those coefficients and the
range. Pretraining runs the same layers on torch's tensors: `xp` is the array library.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from cfmodels.forecaster import LEVELS
from cfmodels.models.hybrid.inputs import Inputs
from cfmodels.series import Floats

Weights = Mapping[str, Any]
SHAPES = 4  # the spread below and above, the tails, and the odds of a change
POWERS = 3  # of the horizon, in the curve that a term's usual coefficient follows
LEEWAY = 0.2  # keeps the context's say over the coefficients small at first


class Outputs(NamedTuple):
    """Each is (example, horizon, ...)."""

    terms: Any
    coefficients: Any
    shape: Any

    @property
    def centre(self) -> Any:
        return (self.terms * self.coefficients).sum(axis=-1)


def run(weights: Weights, inputs: Inputs) -> Outputs:
    return recombine(np, weights, gru_state(weights, inputs.components), inputs)


def gru_state(weights: Weights, components: Floats) -> Floats:
    """What `torch.nn.GRU` holds after the last month. It has no biases, so zeros in give zeros out."""
    state = np.zeros((len(components), weights["gru.weight_hh_l0"].shape[1]))
    for month in components.swapaxes(0, 1):
        new = np.hsplit(month @ weights["gru.weight_ih_l0"].T, 3)
        old = np.hsplit(state @ weights["gru.weight_hh_l0"].T, 3)
        reset, update = expit(new[0] + old[0]), expit(new[1] + old[1])
        state = (1 - update) * np.tanh(new[2] + reset * old[2]) + update * state
    return state


def recombine(xp: Any, weights: Weights, state: Any, inputs: Inputs) -> Outputs:
    fixed = inputs.context @ weights["context.weight"].T + weights["context.bias"]
    first = (fixed[:, None] + inputs.horizon_context @ weights["horizon.weight"].T).clip(min=0)
    second = first + (first @ weights["hidden.weight"].T + weights["hidden.bias"]).clip(min=0)
    head = second @ weights["head.weight"].T + weights["head.bias"]
    usual = horizon_powers(xp, inputs) @ weights["usual"]
    terms = xp.concatenate([inputs.terms, state], axis=-1)[:, None] * xp.ones_like(inputs.chance)[..., None]
    return Outputs(
        xp.concatenate([terms, inputs.horizon_terms], axis=-1),
        usual[..., SHAPES:] + LEEWAY * head[..., SHAPES:],
        usual[..., :SHAPES] + head[..., :SHAPES],
    )


def horizon_powers(xp: Any, inputs: Inputs) -> Any:
    """(example, horizon, power)."""
    ahead = inputs.horizon_context[..., 0]
    return xp.stack([xp.ones_like(ahead), ahead, ahead**2 - 0.5], axis=-1)


def to_change(centre: Any, moves: Any) -> Any:
    """From the centre, or a part of it, to the log change of a price that moves, in typical changes."""
    return 0.5 * centre * moves**0.85


def quantiles(xp: Any, centre: Any, shape: Any, inputs: Inputs) -> Any:
    """(example, horizon, level) of the log change, in typical changes.

    A price either stands still, or moves by a skewed, fat-tailed amount.
    """
    low, high, tail, odds = (shape[..., index, None] for index in range(SHAPES))
    levels, moves = xp.asarray(LEVELS, dtype=shape.dtype), inputs.moves[..., None]
    chance = inputs.chance[..., None].clip(1e-3, 0.995)
    chance = 1 / (1 + (1 / chance - 1) * xp.exp(-2 * odds.clip(-3, 3)))
    tail = 0.185 + 0.175 * xp.tanh(tail / 2)

    def moved(level: Any) -> Any:
        score = -xp.log(1 / level.clip(0.01, 0.99) - 1)
        spread = 0.6 * moves**0.6 * xp.exp(xp.where(score < 0, low, high).clip(-4, 3))
        return to_change(centre[..., None], moves) + spread * xp.sinh(tail * score) / tail

    below, above = levels / chance, 1 - (1 - levels) / chance
    return moved(below).clip(max=0) * (below < 1) + moved(above).clip(min=0) * (above > 0)


def pinball(xp: Any, predicted: Any, outcomes: Any, inputs: Inputs) -> Any:
    """(example, horizon), and 0 where the outcome is NaN. It is scaled by the number of moves."""
    errors, levels = xp.nan_to_num(outcomes)[..., None] - predicted, xp.asarray(LEVELS, dtype=predicted.dtype)
    losses = xp.maximum(levels * errors, (levels - 1) * errors).mean(axis=-1)
    return losses * ~xp.isnan(outcomes) / (inputs.chance * inputs.moves + 0.5) ** 0.65
