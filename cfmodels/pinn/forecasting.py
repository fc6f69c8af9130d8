"""Run a trained network on its inputs' forecasts."""

import numpy as np

from cfmodels.forecaster import Forecast, Learned
from cfmodels.history import Floats
from cfmodels.pinn.details import describe
from cfmodels.pinn.network import implied_change, to_features
from cfmodels.ranges import lognormal_quantiles
from cfmodels.related import Family, carry, stored_links


def forecast_price(family: Family, learned: Learned, wants_details: bool = False) -> Forecast:
    links, target = stored_links(learned), family.target
    inputs = sum(not link.is_indicator for link in links)
    family.require([link for link in links if not link.is_indicator])

    def respond(levels: Floats) -> Floats:
        features = to_features(family.moves(links, levels), inputs, target.step)
        return implied_change(learned.arrays, features[:, len(target.values) :]).cumsum(axis=1)

    growth, carried = carry(respond, family.align(links), learned.arrays["correlation"])
    spread = np.sqrt(carried + learned.settings["spread"] ** 2 * np.arange(1, family.steps + 1))
    quantiles = lognormal_quantiles(np.log(target.values[-1]) + growth, spread)
    return Forecast(quantiles, family.note(links), describe(family, learned) if wants_details else ())
