"""What the PINN or the SVR forecasts if some of the series that it runs on change for good."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cfmodels.forecaster import Forecast, Learned, NotApplicableError, Request, Skip, Training
from cfmodels.models.pinn.forecasting import forecast_price
from cfmodels.models.ranges import VOLATILITY_WINDOW, known_changes
from cfmodels.models.related import Related, stored_links
from cfmodels.models.svr.forecasting import forecast_level

MAX_RISE = 100.0  # as a share; more is a slip of the keyboard


@dataclass(frozen=True, eq=False)
class Scenario:
    baseline: Forecast
    scenario: Forecast
    warnings: list[str]


def what_if(
    request: Request, model: str, training: Training, series: str, changes: Mapping[str, float]
) -> Scenario:
    """A change is a share: `{"cement": 0.1}` puts cement 10% above its forecast from the next period on."""
    target = request.panel[series]
    models = {
        "pinn": (forecast_price, target.inputs and (*target.inputs, *target.indicators), "inputs"),
        "svr": (forecast_level, target.drivers, "drivers"),
    }
    forecast, valid, setting = models[model]
    if not valid:
        raise NotApplicableError(f"{series} has no `{setting}`, which the {model} needs")
    for name, share in changes.items():
        if name not in valid:
            raise NotApplicableError(f"{series} does not depend on {name!r}; choose from {', '.join(valid)}")
        if not -1 < share <= MAX_RISE:
            raise NotApplicableError(f"the change in {name} must be above -100% and at most {MAX_RISE:+.0%}")
    learned = training.by_series.get(series, Skip("it has not been trained"))
    if isinstance(learned, Skip):
        raise NotApplicableError(f"the {model} cannot answer for {series}: {learned.reason}")

    related = Related.of(request, series)
    changed = replace(related, changes=changes)
    return Scenario(forecast(related, learned), forecast(changed, learned), list(_warnings(changed, learned)))


def _warnings(related: Related, learned: Learned) -> Iterator[str]:
    links, dropped = stored_links(learned), learned.settings["dropped"]
    used = [link.name for link in links]
    for name in related.changes:
        if name not in used:
            reason = dropped.get(name, "was added after the last training")
            yield f"{name} changes nothing: the model leaves it out, because it {reason}"
    unchanged = replace(related, changes={})
    moves, before = (case.moves(links, case.align(links).centre) for case in (related, unchanged))
    moves[np.isclose(moves, before, rtol=1e-9, atol=1e-12)] = np.nan
    for link, column, (low, high) in zip(links, moves.T, learned.arrays["seen"].T, strict=True):
        excess = np.nan_to_num(np.maximum(low - column, column - high))
        if excess.max() > 0:
            move, low, high = link.readable(np.array([column[excess.argmax()], low, high]))
            yield (
                f"{link.name} moves by {move:+.1f}{link.unit}, outside the {low:+.1f} to {high:+.1f} "
                "that the model has seen, so the answer is an extrapolation"
            )
    changes, periods = known_changes(related.target.values, VOLATILITY_WINDOW)
    if learned.settings["spread"] ** 2 > np.mean(changes**2 / periods):
        yield f"on its newest periods the model explained {related.target.name} worse than its last value did"
