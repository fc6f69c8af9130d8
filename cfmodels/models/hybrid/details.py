"""What the hybrid tells `explain`: the HP trend and cycle, the components and modes, and its settings."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.special import exprel

from cfmodels.forecaster import Detail
from cfmodels.models.hybrid.decomposition import ENTROPY_THRESHOLD, Decomposition
from cfmodels.series import Floats, Series

HP_LAMBDA = 14400
HP_MONTHS, SHOWN_MONTHS = 240, 120


def details(series: Series, parts: Decomposition, edition: str) -> list[Detail]:
    prices = series.recent[-HP_MONTHS:]
    trend = hp_trend(prices)
    rows = [_curve("hp", "trend", trend, series), _curve("hp", "cycle", prices - trend, series)]
    models = {
        n: "GRU" if value > ENTROPY_THRESHOLD else str(parts.arima) for n, value in parts.entropy.items()
    }
    prices = prices[-len(parts.smooth) - 1 :]
    changes = np.diff(np.log(prices))
    price_per_log = prices[:-1] * exprel(changes)

    def added(log_changes: Floats | float) -> Floats:
        """What a part has added to the price since the first month."""
        return np.append(0, np.cumsum(log_changes * price_per_log))

    for name, component in parts.components.items():
        rows.append(_curve("component", name, added(parts.scale * component), series, models[name]))
    rows.append(_curve("component", "drift", prices[0] + added(parts.drift), series, "carried on"))
    jumps = changes - parts.drift - parts.scale * sum(parts.components.values())
    rows.append(_curve("component", "jumps", added(jumps), series, "not forecast"))
    names = [*(f"mode{number}" for number in range(1, len(parts.modes))), "remainder"]
    for name, mode in zip(names, parts.modes, strict=True):
        rows.append(_curve("mode", name, added(parts.scale * mode), series, "GRU"))
    for name, entropy in parts.entropy.items():
        rows.append(Detail("entropy", name, entropy if np.isfinite(entropy) else None, note=models[name]))
    return [
        *rows,
        Detail("setting", "K", len(parts.modes) - 1),
        Detail("setting", "ARIMA order", note=str(parts.arima)),
        Detail("setting", "edition", note=edition),
    ]


def hp_trend(prices: Floats) -> Floats:
    """The Hodrick-Prescott filter, as statsmodels' `hpfilter` gives it, which a refresh does not import."""
    inner = np.ones(len(prices) - 2)
    bands = HP_LAMBDA * np.array([np.convolve(inner, taps) for taps in ([1, 4, 1], [-2, -2, 0], [1, 0, 0])])
    bands[0] += 1
    return solveh_banded(bands, prices, lower=True)


def _curve(kind: str, term: str, values: Floats, series: Series, note: str | None = None) -> Detail:
    return Detail(kind, term, period=series.end, note=note, curve=values[-SHOWN_MONTHS:].tolist())
