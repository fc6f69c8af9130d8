"""Gradient descent on the loss l1*MSE + l2*MLR + l3*VECM, for a stack of networks at once."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.optim.adamw import adamw

from cfmodels.models.networks import seeded
from cfmodels.models.pinn.network import HIDDEN, branches
from cfmodels.series import Floats

EPOCHS = 60
LEARNING_RATE = 0.015
ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.99,
    "eps": 1e-8,
    "fused": True,
    "amsgrad": False,
    "maximize": False,
}
WEIGHT_DECAY = {"raw": 2.0, "macro": 12.0}  # many weak indicators are the easier way to fit noise


def fit_networks(scores: Floats, raw: int, labels: Floats, weights: Floats) -> dict[str, NDArray[Any]]:
    """Fit each network to three labels a row: the price, the MLR's and the VECM's.

    `labels` is (3, rows), and `weights` (networks, 3, rows) is each label's share of a network's loss.
    The first `raw` columns of `scores` feed the raw-material branch, and any others the macro branch.
    """
    widths = {"raw": raw, "macro": scores.shape[1] - raw}
    with seeded(0):
        parts = {name: _branch(name, width, len(weights)) for name, width in widths.items() if width}
        layers = {name: tensor.requires_grad_() for part in parts.values() for name, tensor in part.items()}
        optimisers = [_adamw(list(part.values()), WEIGHT_DECAY[name]) for name, part in parts.items()]
        monotone = [(layers[f"raw.{layer}.weight"], signs) for layer, signs in enumerate(_monotone_signs())]
        for tensor, signs in monotone:
            tensor.data.abs_().mul_(signs)
        x, y, share = (torch.tensor(array, dtype=torch.float32) for array in (scores, labels, weights))
        for rate in np.linspace(LEARNING_RATE, 0, EPOCHS, endpoint=False).tolist():
            (share * (branches(layers, x)[:, None] - y) ** 2).sum().backward()
            for step in optimisers:
                step(rate)
            for tensor, signs in monotone:
                tensor.data.mul_(signs).clamp_(min=0).mul_(signs)
    return {name: tensor.detach().numpy() for name, tensor in layers.items()}


def _monotone_signs() -> list[torch.Tensor]:
    """The sign of each weight of the raw branch, such that every path from an input to the price is positive.

    Half of the units rise with the inputs and half fall, so that the response may bend either way.
    """
    units = [torch.ones(1), *(1 - 2.0 * (torch.arange(width) % 2) for width in HIDDEN), torch.ones(1)]
    return [torch.outer(before, after) for before, after in pairwise(units)]


def _adamw(tensors: list[torch.Tensor], decay: float) -> Callable[[float], None]:
    """torch's functional AdamW. The class imports torch's compiler, which costs several trainings."""
    means, squares = ([torch.zeros_like(tensor) for tensor in tensors] for _ in range(2))
    counts = [torch.zeros(()) for _ in tensors]

    @torch.no_grad()
    def step(rate: float) -> None:
        gradients = [tensor.grad for tensor in tensors if tensor.grad is not None]
        adamw(tensors, gradients, means, squares, [], counts, lr=rate, weight_decay=decay, **ADAM)
        for tensor in tensors:
            tensor.grad = None

    return step


def _branch(name: str, width: int, networks: int) -> dict[str, torch.Tensor]:
    """Random hidden layers under an output of zero, so that the macro factor starts at 1."""
    layers = {}
    for layer, (before, after) in enumerate(pairwise((width, *HIDDEN, 1))):
        bound = before**-0.5 if layer < len(HIDDEN) else 0.0
        layers[f"{name}.{layer}.weight"] = torch.empty(networks, before, after).uniform_(-bound, bound)
        layers[f"{name}.{layer}.bias"] = torch.empty(networks, 1, after).uniform_(-bound, bound)
    return layers
