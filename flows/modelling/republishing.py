"""Which forecasts stand as published, because the markets' news has moved them too little to matter.

Daily quotes change some digit of most forecasts every day. Storing each would swell the record, and would
give people a new number every morning for no reason.
"""

from collections.abc import Mapping

import numpy as np

from cfmodels.forecaster import QUANTILES, Forecast
from cfmodels.registry import code_fingerprint
from cfmodels.series import Floats, Panel, fingerprint
from flows.project.checkpoint import digest
from flows.project.run import Run, product_version
from warehouse.forecasts import weights_files
from warehouse.republishing import monthly_state, replace_bases, standing_quantiles

MATERIAL = 0.1  # of the 80% range; measured from the standing forecast, so small moves add up
P10, P90 = QUANTILES.index("p10"), QUANTILES.index("p90")


def find_unmoved(run: Run, panel: Panel, published: Mapping[str, Forecast]) -> set[str]:
    """Also records today's bases. Any change in a price, an input, a training or a setting is published."""
    if not any(series.quotes for series in panel.values()):
        replace_bases(run.db, names=[], bases=[])
        return set()
    prices = fingerprint({name: series for name, series in panel.items() if series.is_target})
    shared = digest(prices, sorted(weights_files(run.db)), run.settings.public())
    bases = {
        name: digest(shared, [panel[other].fingerprint for other in panel[name].related if other in panel])
        for name in published
    }
    unmoved = {
        name
        for name, basis, quantiles in standing_quantiles(run.db)
        if basis == bases.get(name) and _is_close(np.array(quantiles), published[name].quantiles)
    }
    replace_bases(run.db, names=list(bases), bases=list(bases.values()))
    return unmoved


def monthly_digest(run: Run) -> str:
    """Of the prices and the forecasts. Markets' quotes that end no month and move no forecast leave it."""
    models = code_fingerprint(), run.checkpoint("forecast").failures
    return digest(monthly_state(run.db), models, run.settings.public(), product_version())


def _is_close(standing: Floats, new: Floats) -> bool:
    return bool((np.abs(new - standing) <= MATERIAL * (standing[:, [P90]] - standing[:, [P10]])).all())
