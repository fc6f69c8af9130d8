"""The hybrid as a member. Its libraries are imported only once it trains or forecasts."""

import numpy as np

from cfmodels.forecaster import Forecast, Learned, Request, Skip, Training, attempt
from cfmodels.models.ranges import lognormal_quantiles, walk_spread
from cfmodels.series import Series


class Hybrid:
    name = "hybrid"

    def applies(self, series: Series) -> bool:
        return series.step == 1

    def train(self, request: Request, shared: Learned | None) -> Training:
        from cfmodels.models.hybrid.endings import choose_lessons, study

        shared = shared or Learned()  # an empty one is from a training that could serve no series
        lengths = {} if shared.arrays else choose_lessons(request.series)
        studies = request.each(
            study, {series.name: (series, lengths.get(series.name, [])) for series in request.series}
        )
        lessons = [row for found in studies.values() if not isinstance(found, Skip) for row in found[1]]
        if lessons:
            from cfmodels.models.hybrid.recombination import learn_shared

            shared = learn_shared(lessons)
        untaught = Skip("too few past price moves to train the GRU on")
        return Training(
            {
                name: found if isinstance(found, Skip) else found[0] if shared.arrays else untaught
                for name, found in studies.items()
            },
            shared,
        )

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        if not request.names:
            return {}
        from cfmodels.models.hybrid.endings import Ending, newest_ending
        from cfmodels.models.hybrid.gru import Gru
        from cfmodels.models.hybrid.recombination import recombine
        from cfmodels.models.networks import load_arrays

        network, weights = Gru(), training.shared.settings["weights"]
        load_arrays(network, training.shared.arrays)

        def finish(series: Series, ending: Ending) -> Forecast:
            centre = np.log(series.values[-1]) + recombine(ending, network, weights, request.horizon)
            quantiles = lognormal_quantiles(centre, walk_spread(series.values, request.horizon))
            if not request.wants_details:
                return Forecast(quantiles)
            from cfmodels.models.hybrid.account import account

            return Forecast(quantiles, details=account(series, ending, weights))

        endings = request.each(
            newest_ending, {s.name: (s, training.by_series[s.name]) for s in request.series}
        )
        return {
            name: ending if isinstance(ending, Skip) else attempt(finish, (request.panel[name], ending))
            for name, ending in endings.items()
        }
