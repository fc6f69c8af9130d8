"""ETS, Theta and ARIMA on log prices.

statsmodels estimates the parameters in training. Each of the three is an ARIMA(p, 1, q), so a forecast is
one pass of scipy's filter over the newest data, which spares every refresh the import of statsmodels.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from cfmodels.forecaster import Forecast, Learned, NotApplicableError, Request, Skip, Training, attempt
from cfmodels.models.ranges import lognormal_quantiles
from cfmodels.series import Floats, Series

CONTEXT = 240  # periods
MINIMUM_PERIODS = 10
MINIMUM_CHANGES = 5
SEASON_YEARS = 3
PERCENT = 100  # the optimisers' tolerances suit changes of about 1, not 0.01
ARMA_ORDERS = ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (3, 0), (2, 1))

Settings = dict[str, Any]
Projection = tuple[Floats, Floats, Floats]
"""The central path, the one-step errors, and the response of the level to a shock 0, 1, ... periods ago."""


class Statistical(ABC):
    """What the three share: logs, a calendar pattern where there is one, and normal ranges."""

    name: str

    @abstractmethod
    def estimate(self, levels: Floats) -> Settings: ...

    @abstractmethod
    def project(self, levels: Floats, steps: int, settings: Settings) -> Projection: ...

    def applies(self, series: Series) -> bool:
        return True

    def train(self, request: Request, shared: Learned | None) -> Training:
        return Training(request.each(self._train, {series.name: (series,) for series in request.series}))

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        return {
            series.name: attempt(self._forecast, (series, training.by_series[series.name], request.horizon))
            for series in request.series
        }

    def _train(self, series: Series) -> Learned:
        levels, seasons = _levels(series, 0)
        if np.count_nonzero(np.diff(levels)) < MINIMUM_CHANGES:
            raise NotApplicableError(f"needs a price that has changed at least {MINIMUM_CHANGES} times")
        pattern = calendar_pattern(levels, seasons, 12 // series.step)
        return Learned(self.estimate(levels - pattern[seasons]), {"pattern": pattern})

    def _forecast(self, series: Series, learned: Learned, horizon: int) -> Forecast:
        steps = series.steps(horizon)
        levels, seasons = _levels(series, steps)
        pattern = learned.arrays["pattern"][seasons]
        path, errors, response = self.project(levels - pattern[:-steps], steps, dict(learned.settings))
        spread = np.sqrt(np.mean(errors**2) * np.cumsum(response**2))
        change = path + pattern[-steps:]
        season = pattern[-steps:] - pattern[-steps - 1]
        trend = learned.settings.get("drift", 0.0) * np.arange(1, steps + 1)
        reasons = {"trend": trend, "season": season, "momentum": change - season - trend}
        return Forecast(
            series.values[-1] * lognormal_quantiles(change / PERCENT, spread / PERCENT),
            reasons={reason: part / PERCENT for reason, part in reasons.items()},
        )


def _levels(series: Series, steps: int) -> tuple[Floats, Any]:
    """Logs that end at zero, and the season of each period and of `steps` more."""
    values = series.recent[-CONTEXT:]
    if len(values) < MINIMUM_PERIODS:
        raise NotApplicableError(f"needs at least {MINIMUM_PERIODS} periods in a row")
    periods = series.end // series.step + np.arange(1 - len(values), steps + 1)
    return PERCENT * np.log(values / values[-1]), periods % (12 // series.step)


def calendar_pattern(levels: Floats, seasons: Any, per_year: int) -> Floats:
    """Each season's level, from its mean change, shrunk by how much of that chance explains (James-Stein)."""
    changes, seasons = np.diff(levels), seasons[1:]
    if per_year == 1 or len(changes) < SEASON_YEARS * per_year:
        return np.zeros(per_year)
    means = np.bincount(seasons, changes) / np.bincount(seasons)
    within = np.sum((changes - means[seasons]) ** 2) / (len(changes) - per_year)
    between = np.sum((means[seasons] - changes.mean()) ** 2) / (per_year - 1)
    kept = 1 - within / between if between > 2 * within else 0.0
    return np.cumsum(kept * (means - means.mean()))


def _aicc(errors: Floats, parameters: int) -> float:
    count = len(errors)
    fit = count * np.log(np.mean(errors**2) + 1e-12)
    return float(fit + 2 * (parameters + 1) * count / max(count - parameters - 2, 0.5))


def _simple_smoothing(levels: Floats) -> float:
    """The most likely smoothing weight, without a trend."""
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    model = ETSModel(levels, initialization_method="known", initial_level=levels[0])
    return float(model.fit(disp=False, return_params=True)[0])


class Ets(Statistical):
    """Exponential smoothing with no trend or a damped one, whichever has the lower AICc."""

    name = "ets"

    def estimate(self, levels: Floats) -> Settings:
        from statsmodels.tsa.exponential_smoothing.ets import ETSModel

        start = {"initialization_method": "known", "initial_level": levels[0], "initial_trend": 0.0}
        trended = ETSModel(levels, trend="add", damped_trend=True, **start)
        alpha, beta, phi = trended.fit([0.9, 0.1, 0.95], disp=False, return_params=True, maxiter=30)
        candidates = [
            (1, {"alpha": _simple_smoothing(levels), "beta": 0.0, "phi": 0.0}),
            (3, {"alpha": float(alpha), "beta": float(beta), "phi": float(phi)}),
        ]
        return min(candidates, key=lambda c: _aicc(self.project(levels, 1, c[1])[1], c[0]))[1]

    def project(self, levels: Floats, steps: int, settings: Settings) -> Projection:
        alpha, beta, phi = settings["alpha"], settings["beta"], settings["phi"]
        # Damped-trend smoothing is this ARIMA(1, 1, 2).
        return _project_arima(levels, steps, [phi], [alpha + phi * beta - 1 - phi, (1 - alpha) * phi])


class Theta(Statistical):
    """Simple smoothing plus half the linear trend (Hyndman and Billah's form of the method)."""

    name = "theta"

    def estimate(self, levels: Floats) -> Settings:
        # As statsmodels' ThetaModel estimates them, which takes ten times as long through its Kalman filter.
        slope = np.polyfit(np.arange(len(levels)), levels, 1)[0]
        return {"alpha": _simple_smoothing(levels), "drift": float(slope) / 2}

    def project(self, levels: Floats, steps: int, settings: Settings) -> Projection:
        alpha = settings["alpha"]
        path, errors, response = Ets().project(levels, steps, {"alpha": alpha, "beta": 0.0, "phi": 0.0})
        lag = (1 - (1 - alpha) ** len(levels)) / alpha
        return path + settings["drift"] * (np.arange(steps) + lag), errors, response


class Arima(Statistical):
    """ARIMA(p, 1, q), with or without drift: chosen by AICc on quick estimates, then fitted by likelihood."""

    name = "arima"

    def estimate(self, levels: Floats) -> Settings:
        from statsmodels.tsa.arima.estimators.hannan_rissanen import hannan_rissanen
        from statsmodels.tsa.arima.model import ARIMA

        changes = np.diff(levels)
        candidates = []
        for p, q in ARMA_ORDERS:
            if (p + q) * MINIMUM_PERIODS > len(changes):
                continue
            quick, _ = hannan_rissanen(changes, p, q, unbiased=False)
            if not (quick.is_stationary and quick.is_invertible):
                continue
            for drift in (0.0, float(changes.mean())):
                found = {"ar": quick.ar_params.tolist(), "ma": quick.ma_params.tolist(), "drift": drift}
                candidates.append((_aicc(self.project(levels, 1, found)[1], p + q + bool(drift)), found))
        best: Settings = min(candidates, key=lambda candidate: candidate[0])[1]
        if not best["ma"]:  # least squares already is the conditional likelihood's answer
            return best
        order = (len(best["ar"]), 0, len(best["ma"]))
        model = ARIMA(changes - best["drift"], order=order, trend="n", concentrate_scale=True)
        fitted = model.fit(best["ar"] + best["ma"], return_params=True, method_kwargs={"maxiter": 20})
        return {**best, "ar": fitted[: order[0]].tolist(), "ma": fitted[order[0] :].tolist()}

    def project(self, levels: Floats, steps: int, settings: Settings) -> Projection:
        return _project_arima(levels, steps, settings["ar"], settings["ma"], settings["drift"])


def _project_arima(
    levels: Floats, steps: int, ar: list[float], ma: list[float], drift: float = 0.0
) -> Projection:
    from scipy.signal import lfilter

    autoregressive, moving_average = [1, *(-term for term in ar)], [1, *ma]
    errors = lfilter(autoregressive, moving_average, np.diff(levels) - drift)
    future = lfilter(moving_average, autoregressive, np.append(errors, np.zeros(steps)))[-steps:]
    response = lfilter(moving_average, autoregressive, np.eye(1, steps)[0])
    return levels[-1] + np.cumsum(future + drift), errors, np.cumsum(response)
