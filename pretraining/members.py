"""An edition's network and the pooled model's priors, from the examples known by its cut."""

import numpy as np

from cfmodels.models.hybrid import gru
from cfmodels.models.hybrid.inputs import Inputs
from cfmodels.models.pooled import regression
from cfmodels.models.pooled.regression import PLAIN, Fit, Penalties
from cfmodels.models.pooled.signals import UNCHANGED, View
from cfmodels.series import Floats, Month
from pretraining.examples import Examples

PENALTY = 0.001  # the share of the examples that the plain prior counts as


def learn_members(examples: dict[str, Examples], cut: Month) -> dict[str, Floats]:
    arrays: dict[str, Floats] = {}
    for part, found in examples.items():
        known = found.until(cut)
        learned = gru.pretrain(Inputs(*known.fields), known.outcomes) if part == "hybrid" else _priors(known)
        arrays |= {f"{part}/{name}": values for name, values in learned.items()}
    return arrays


def _priors(examples: Examples) -> dict[str, Floats]:
    fits = []
    for knot, outcomes in enumerate(examples.outcomes.T):
        has_moved = np.abs(outcomes) > UNCHANGED
        view = View(*(field[has_moved, knot].astype(float) for field in examples.fields))
        penalty = PENALTY * has_moved.sum() + 1
        fit = PLAIN
        for _ in range(2):  # the second round starts where the first ended
            fit = regression.fit(view, outcomes[has_moved], fit, Penalties(2 * penalty, penalty, 0))
        fits.append(fit)
    return dict(zip(Fit._fields, map(np.array, zip(*fits, strict=True)), strict=True))
