"""What the hybrid tells `explain`: the HP trend and cycle, the components, and the chosen settings."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import exprel
from statsmodels.tsa.filters.hp_filter import hpfilter

from cfmodels.forecaster import Detail
from cfmodels.models.baselines import DRIFT_MONTHS
from cfmodels.models.hybrid.endings import Ending
from cfmodels.series import Floats, Series

HP_LAMBDA = 14400
SHOWN_MONTHS = 120


def account(series: Series, ending: Ending, weights: Mapping[str, float]) -> list[Detail]:
    cycle, trend = hpfilter(series.recent[-DRIFT_MONTHS:], HP_LAMBDA)
    details = [*_monthly("hp", "trend", trend, series), *_monthly("hp", "cycle", cycle, series)]
    models = dict.fromkeys(ending.decomposition.components, "GRU")
    models |= {name: str(model) for name, model in ending.models.items()}
    notes = {**models, "drift": "carried on", "jumps": "not forecast"}
    for name, values in price_components(series.recent, ending).items():
        details += _monthly("component", name, values, series, notes[name])
    for name, entropy in ending.decomposition.entropy.items():
        details.append(Detail("entropy", name, entropy if np.isfinite(entropy) else None, note=models[name]))
    details.append(Detail("setting", "K", len(ending.decomposition.modes) - 1))
    details += [Detail("setting", f"{name} order", note=models[name]) for name in ending.models]
    details += [Detail("setting", f"{part} weight", weight) for part, weight in weights.items()]
    return details


def price_components(prices: Floats, ending: Ending) -> dict[str, Floats]:
    """What each component has added to the price since the first month shown. They add up to the price.

    `drift` starts from that month's price, and `jumps` is what clipping kept out of the decomposition.
    """
    prices, changes = prices[-SHOWN_MONTHS:], ending.changes
    log_changes = np.diff(np.log(prices))
    count = len(log_changes)
    shares = {name: (changes.scale * row)[-count:] for name, row in ending.decomposition.components.items()}
    shares["drift"] = np.full(count, changes.drift)
    shares["jumps"] = log_changes - sum(shares.values())
    price_per_log = prices[:-1] * exprel(log_changes)
    added = {name: np.append(0, np.cumsum(share * price_per_log)) for name, share in shares.items()}
    added["drift"] += prices[0]
    return added


def _monthly(
    kind: str, term: str, values: Floats, series: Series, note: str | None = None
) -> Iterator[Detail]:
    shown = values[-SHOWN_MONTHS:].tolist()
    for month, value in enumerate(shown, series.end - len(shown) + 1):
        yield Detail(kind, term, value, month, note=note)
