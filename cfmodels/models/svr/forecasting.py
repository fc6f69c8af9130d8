"""Run a trained regression on its drivers' forecasts."""

import numpy as np

from cfmodels.forecaster import Forecast, Learned, NotApplicableError
from cfmodels.models.related import Related, stored_links
from cfmodels.models.svr.regression import log_level
from cfmodels.series import Floats


def forecast_level(related: Related, learned: Learned, wants_details: bool = False) -> Forecast:
    """The last known value, moved as far as the regression moves from that period on."""
    links, last = stored_links(learned), len(related.target.values) - 1
    is_logged = np.array([link.is_logged for link in links])

    def respond(levels: Floats) -> Floats:
        for link, column in zip(links, levels[0, last:].T, strict=True):
            if np.isnan(column).any():
                raise NotApplicableError(f"{link.name} has a gap, or is no longer positive")
        path = log_level(learned.arrays, levels[:, last:], is_logged)
        return path[:, 1:] - path[:, :1]

    return related.forecast(respond, learned, related.details(learned) if wants_details else ())
