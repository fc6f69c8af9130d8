"""Run a trained network on its inputs' forecasts."""

from cfmodels.forecaster import Forecast, Learned
from cfmodels.models.pinn.details import describe
from cfmodels.models.pinn.network import implied_growth, to_features
from cfmodels.models.related import Related, stored_links
from cfmodels.series import Floats


def forecast_price(related: Related, learned: Learned, wants_details: bool = False) -> Forecast:
    links, target = stored_links(learned), related.target
    inputs = sum(not link.is_indicator for link in links)

    def respond(levels: Floats) -> Floats:
        features = to_features(related.moves(links, levels), inputs, target.step)[:, len(target.values) :]
        return implied_growth(learned.arrays, features)

    return related.forecast(respond, learned, describe(related, learned) if wants_details else ())
