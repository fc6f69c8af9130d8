"""The two branches, and what they take in. All are changes in logs, so the last price is the anchor.

A dearer raw material never makes the product cheaper. The raw branch's weights have fixed signs that
make it monotone, the regression has no negative slope, and `implied_growth` feeds both with features
that never fall when an input's level rises in any period.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cfmodels.series import Floats

HIDDEN = (64, 64)
CARRY_OVER_HALF_LIFE = 3  # months; a cost reaches the price over several of them


def to_features(moves: Floats, inputs: int, step: int) -> Floats:
    """The inputs' moves, the fading average of their earlier moves, then the indicators' moves.

    Periods are the last axis but one. An input that is unknown has not moved.
    """
    raw = np.nan_to_num(moves[..., :inputs])
    fade = 0.5 ** (step / CARRY_OVER_HALF_LIFE)
    earlier = np.zeros_like(raw)
    for row in range(1, raw.shape[-2]):
        earlier[..., row, :] = fade * earlier[..., row - 1, :] + (1 - fade) * raw[..., row - 1, :]
    return np.concatenate([raw, earlier, moves[..., inputs:]], axis=-1)


def branches(weights: Mapping[str, Any], scores: Any) -> Any:
    """The base change plus the log of the macro factor, from each of a stack of networks.

    Tensors and arrays both work, so a forecast does not import torch.
    """
    split = weights["raw.0.weight"].shape[1]
    base = _branch(weights, "raw", scores[:, :split])
    return base + _branch(weights, "macro", scores[:, split:]) if "macro.0.weight" in weights else base


def _branch(weights: Mapping[str, Any], name: str, signal: Any) -> Any:
    for layer in range(len(HIDDEN) + 1):
        if layer:
            signal = signal.relu() if hasattr(signal, "relu") else signal.clip(0)
        signal = signal @ weights[f"{name}.{layer}.weight"] + weights[f"{name}.{layer}.bias"]
    return signal[..., 0]


def implied_change(arrays: Mapping[str, Any], features: Floats) -> Floats:
    """The price's log change. Beyond the training range the regression's straight line takes over."""
    features = np.where(np.isnan(features), arrays["mean"], features)
    inside = features.clip(*arrays["range"])
    scores = ((inside - arrays["mean"]) / arrays["deviation"]).reshape(-1, features.shape[-1])
    mean, deviation = arrays["price_scale"]
    change = mean + deviation * branches(arrays, scores).mean(axis=0).reshape(features.shape[:-1])
    return change + (features - inside)[..., : len(arrays["slopes"])] @ arrays["slopes"]


def implied_growth(arrays: Mapping[str, Any], features: Floats) -> Floats:
    """The price's log change up to each period: that many periods at the features' mean so far.

    A sum of each period's own change would let an input that rose and fell back leave the price lower.
    """
    features = np.where(np.isnan(features), arrays["mean"], features)
    periods = np.arange(1, features.shape[-2] + 1)
    return periods * implied_change(arrays, features.cumsum(axis=-2) / periods[:, None])
