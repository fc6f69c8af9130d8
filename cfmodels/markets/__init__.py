"""What is known today beyond a price's last period: daily quotes, and indicators' newer values.

Members forecast from finished periods. Their forecasts are then shifted and narrowed here, first by the
markets that the price follows and then by its own quotes. docs/models/markets.md gives the method.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from weakref import ref

import numpy as np

from cfmodels.forecaster import MEDIAN, Forecast, Forecasts, Skip
from cfmodels.markets.own_quotes import OwnQuotes, own_quotes
from cfmodels.markets.pass_through import Effect, market_effects
from cfmodels.series import Panel, Series


def for_members(panel: Panel) -> Panel:
    """The panel less the daily indicators that no price names. Their monthly means only add noise."""
    named = {name for series in panel.values() for name in series.related}
    return {name: s for name, s in panel.items() if s.is_target or not s.quotes or name in named}


def adjust(panel: Panel, forecasts: Mapping[str, Forecast | Skip], *, own_only: bool = False) -> Forecasts:
    """One member's forecasts, brought up to the panel's moment. The shift is the reason `markets`.

    `own_only` is for a member that has already seen the markets, in the forecasts of its inputs.
    """
    if all(series.is_target and not series.quotes for series in panel.values()):
        return dict(forecasts)
    effects, quoted = _news(tuple(map(ref, panel.values())))
    adjusted = dict(forecasts)
    for name, forecast in forecasts.items():
        effect, own = None if own_only else effects.get(name), quoted.get(name)
        if isinstance(forecast, Skip) or not (effect or own):
            continue
        last = panel[name].values[-1]
        changes = np.log(forecast.quantiles / last)
        centre, narrowing = changes[:, MEDIAN], np.ones(len(changes))
        if effect:
            shift, narrowing = effect.on(changes)
            centre = centre + shift
        if own:
            centre, own_narrowing = own.on(centre)
            narrowing = np.minimum(narrowing, own_narrowing)
        offsets = (changes - changes[:, [MEDIAN]]) * narrowing[:, None]
        adjusted[name] = replace(
            forecast,
            quantiles=last * np.exp(centre[:, None] + offsets),
            reasons={**forecast.reasons, "markets": centre - changes[:, MEDIAN]},
            details=[*forecast.details, *(effect.details if effect else ())],
        )
    return adjusted


@lru_cache(maxsize=40)
def _news(references: tuple[ref[Series], ...]) -> tuple[dict[str, Effect], dict[str, OwnQuotes]]:
    """Every member asks about the same panels. The references are weak, so that this keeps none of them."""
    panel = [series for reference in references if (series := reference())]
    quoted = {series.name: own for series in panel if series.is_target and (own := own_quotes(series))}
    return market_effects(panel), quoted
