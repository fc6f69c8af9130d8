"""Gradient descent on the loss l1*MSE + l2*MLR + l3*VECM, for a stack of networks at once."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim.adam import adam

from cfmodels.models.networks import seeded
from cfmodels.models.pinn.network import HIDDEN, branches
from cfmodels.series import Floats

EPOCHS = 120
LEARNING_RATE = 0.01
WEIGHT_DECAY = {"raw": 4.0, "macro": 12.0}  # many weak indicators are the easier way to fit noise


def descend(scores: Floats, raw: int, goals: Floats, weights: Floats) -> dict[str, NDArray[Any]]:
    """Fit each network to three goals a row: the price, the MLR's and the VECM's.

    `goals` is (3, rows), and `weights` (networks, 3, rows) is each goal's share of a network's loss.
    The first `raw` columns of `scores` feed the raw-material branch, and any others the macro branch.
    """
    with seeded(0):
        layers = _branch("raw", raw, len(weights))
        if scores.shape[1] > raw:
            layers |= _branch("macro", scores.shape[1] - raw, len(weights))
        x, y, share = (torch.tensor(array, dtype=torch.float32) for array in (scores, goals, weights))
        tensors = [tensor.requires_grad_() for tensor in layers.values()]
        # The Adam class would import torch's compiler, which takes longer than several trainings.
        means, squares = ([torch.zeros_like(tensor) for tensor in tensors] for _ in range(2))
        steps = [torch.zeros(()) for _ in tensors]
        for rate in np.linspace(LEARNING_RATE, 0, EPOCHS, endpoint=False).tolist():
            loss = (share * (branches(layers, x)[:, None] - y) ** 2).sum()
            gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, tensors)]
            with torch.no_grad():
                for name, tensor in layers.items():
                    tensor *= 1 - rate * WEIGHT_DECAY[name.partition(".")[0]]
                adam(
                    *(tensors, gradients, means, squares, [], steps),
                    lr=rate,
                    weight_decay=0.0,
                    beta1=0.9,
                    beta2=0.99,
                    eps=1e-8,
                    fused=True,
                    amsgrad=False,
                    maximize=False,
                )
    return {name: tensor.detach().numpy() for name, tensor in layers.items()}


def _branch(name: str, width: int, networks: int) -> dict[str, torch.Tensor]:
    """Random hidden layers under an output of zero, so that the macro factor starts at 1."""
    layers = {}
    for layer, (before, after) in enumerate(pairwise((width, *HIDDEN, 1))):
        bound = before**-0.5 if layer < len(HIDDEN) else 0.0
        layers[f"{name}.{layer}.weight"] = torch.empty(networks, before, after).uniform_(-bound, bound)
        layers[f"{name}.{layer}.bias"] = torch.empty(networks, 1, after).uniform_(-bound, bound)
    return layers
