"""Adapting the network to a project: its own past shifts each term's usual coefficient, and the range."""

import numpy as np

from cfmodels.models.hybrid import network
from cfmodels.models.hybrid.inputs import MIN_MONTHS, Inputs, gather
from cfmodels.models.pooled.signals import Signals
from cfmodels.series import Floats

LEAST_MONTHS = 36  # of past forecasts, before the network is adapted at all
EXAMPLES = 2000
HORIZONS = np.array([1, 3, 6, 12, 24])
RELATED = 0.1  # the assumed correlation between two series' errors
OVERLAP = 6  # months of examples that count as one
PENALTY = 100.0  # on the squared shift, in independent examples
STEPS, STEP_SIZE = 4, 2.0
NUDGE = 1e-4  # by which an output is moved, to find the loss's slope


def adapt(weights: network.Weights, signals: Signals) -> dict[str, Floats]:
    """The weights that change: none for a short project.

    The examples are not decomposed: the network has also learned to do without.
    """
    table = signals.table
    is_example = table.is_observed & table.is_target & (signals.move_count >= 2) & (signals.regularity < 0.5)
    is_example &= table.is_observed.cumsum(axis=0) >= MIN_MONTHS
    rows, columns = np.nonzero(is_example[:-1] & table.is_observed[1:])
    months, count = len(set(rows)), len(set(columns))
    if months < LEAST_MONTHS:
        return {}
    chosen = np.random.default_rng(0).permutation(len(rows))[:EXAMPLES]
    at = rows[chosen], columns[chosen]
    inputs = gather(signals, at, HORIZONS, [None] * len(chosen))
    outcomes = table.outcomes(HORIZONS, at) / signals.size[at][:, None]
    evidence = months / OVERLAP * count / (1 + RELATED * count)
    outputs, powers = network.run(weights, inputs), network.horizon_powers(np, inputs)
    shift = np.zeros_like(weights["usual"])
    for _ in range(STEPS):
        shape, coefficients = np.split(powers @ shift, [network.SHAPES], axis=-1)
        shifted = network.Outputs(outputs.terms, outputs.coefficients + coefficients, outputs.shape + shape)
        slopes = _slopes(shifted, outcomes, inputs)
        slope = np.tensordot(powers, slopes, ([0, 1], [0, 1])) / np.count_nonzero(~np.isnan(outcomes))
        shift = (shift - STEP_SIZE * slope) / (1 + STEP_SIZE * PENALTY / evidence)
    return {"usual": weights["usual"] + shift}


def _slopes(outputs: network.Outputs, outcomes: Floats, inputs: Inputs) -> Floats:
    """(example, horizon, output): how the loss changes with each shape and each coefficient."""
    centre = outputs.centre

    def loss(nudge: Floats) -> Floats:
        predicted = network.quantiles(np, centre + nudge[-1], outputs.shape + nudge[:-1], inputs)
        return np.asarray(network.pinball(np, predicted, outcomes, inputs))

    before = loss(np.zeros(network.SHAPES + 1))
    *by_shape, by_centre = ((loss(nudge) - before) / NUDGE for nudge in NUDGE * np.eye(network.SHAPES + 1))
    return np.dstack([*by_shape, by_centre[..., None] * outputs.terms])
