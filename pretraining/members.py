"""An edition's network and the pooled model's priors, from the examples known by its cut."""

import numpy as np
import pandas as pd

from cfmodels.models.pooled import regression
from cfmodels.models.pooled.regression import PLAIN, Fit, Penalties
from cfmodels.models.pooled.signals import UNCHANGED, View
from cfmodels.series import Floats, Month
from pretraining.examples import Examples
from pretraining.network import pretrain

PENALTY = 0.001  # the share of the examples that the plain prior counts as
SHOCK_PENALTY = 30  # examples that had no shock, which are added to each quarter's
ROUNDS = 3
KEPT = 1e12  # a penalty that holds the centre where it is


def learn_members(examples: dict[str, Examples], cut: Month) -> dict[str, Floats]:
    arrays: dict[str, Floats] = {}
    for part, found in examples.items():
        known = found.until(cut)
        learned = pretrain(known) if part == "hybrid" else _priors(known)
        arrays |= {f"{part}/{name}": values for name, values in learned.items()}
    return arrays


def _priors(examples: Examples) -> dict[str, Floats]:
    """As for the network, the centre is fitted without each quarter's shock, and the range with it."""
    fits = []
    for knot, outcomes in enumerate(examples.outcomes.T):
        has_moved = np.abs(outcomes) > UNCHANGED
        view = View(*(field[has_moved, knot].astype(float) for field in examples.fields))
        changes, unit = outcomes[has_moved], view.size * view.moves
        penalty = PENALTY * has_moved.sum() + 1
        fit, shocks = PLAIN, np.zeros(len(changes))
        for _ in range(ROUNDS):
            fit = regression.fit(view, changes - shocks * unit, fit, Penalties(2 * penalty, penalty, 0))
            misses = pd.Series(changes / unit - view.centre @ fit.centre).groupby(
                examples.quarters[has_moved]
            )
            counts = misses.transform("size")
            shocks = (misses.transform("median") * counts / (counts + SHOCK_PENALTY)).to_numpy()
        fits.append(regression.fit(view, changes, fit, Penalties(KEPT, penalty, 0)))
    return dict(zip(Fit._fields, map(np.array, zip(*fits, strict=True)), strict=True))
