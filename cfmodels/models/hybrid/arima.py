"""ARIMA for a smooth component: ADF chooses d, AIC and BIC choose p and q, statsmodels estimates."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from cfmodels.series import Floats

ORDERS = ((1, 0), (2, 0), (1, 1), (2, 1))
ADF_LEVEL = 0.05
ADF_LAGS = 2
BURN_IN = 6  # residuals left out of the criteria, while the filter forgets that it started from zeros


class Arima(NamedTuple):
    """A fitted model without a constant. It is stored as a JSON list."""

    ar: list[float]
    differences: int
    ma: list[float]

    def __str__(self) -> str:
        return f"ARIMA({len(self.ar)},{self.differences},{len(self.ma)})"

    @property
    def polynomials(self) -> tuple[Floats, Floats]:
        autoregressive = np.append(1.0, np.negative(self.ar))
        for _ in range(self.differences):
            autoregressive = np.convolve(autoregressive, [1, -1])
        return autoregressive, np.append(1.0, self.ma)

    def residuals(self, component: Floats) -> Floats:
        return lfilter(*self.polynomials, component)

    def forecast(self, component: Floats, steps: int) -> Floats:
        """What statsmodels' `forecast` gives, without building a state-space model for each component."""
        autoregressive, moving_average = self.polynomials
        shocks = np.append(self.residuals(component), np.zeros(steps))
        return lfilter(moving_average, autoregressive, shocks)[-steps:]


def choose_differences(component: Floats) -> int:
    """0 if the ADF test rejects a unit root, else 1. The component is already one of monthly changes."""
    from statsmodels.tsa.stattools import adfuller

    return (
        0 if adfuller(component, ADF_LAGS, "n", autolag=None, result_object=True).pvalue <= ADF_LEVEL else 1
    )


def fit(component: Floats) -> Arima:
    """The stable candidate with the lowest mean of AIC and BIC."""
    with warnings.catch_warnings(action="ignore"):
        differences = choose_differences(component)
        candidates = [_estimate(component, p, differences, q) for p, q in ORDERS]
    stable = [model for model in candidates if _is_stable(model)]
    return min(stable, key=lambda model: _criterion(model, component), default=Arima([], differences, []))


def _estimate(component: Floats, p: int, differences: int, q: int) -> Arima:
    from statsmodels.tsa.arima.model import ARIMA

    # Closed-form estimators: a likelihood search is slow and often fails on so smooth a curve.
    # Hannan-Rissanen's can be unstable; `fit` drops such a candidate, where statsmodels would raise.
    checks = {"enforce_stationarity": not q, "enforce_invertibility": not q}
    model = ARIMA(np.diff(component, differences), order=(p, 0, q), trend="n", **checks)
    options = {"initial_ar_order": 2 * (p + q), "unbiased": False} if q else None
    found = model.fit(method="hannan_rissanen" if q else "burg", method_kwargs=options, return_params=True)
    return Arima(found[:p].tolist(), differences, found[p : p + q].tolist())


def _is_stable(model: Arima) -> bool:
    polynomials = model._replace(differences=0).polynomials
    return all(np.isfinite(terms).all() and (np.abs(np.roots(terms)) < 1).all() for terms in polynomials)


def _criterion(model: Arima, component: Floats) -> float:
    residuals = model.residuals(component)[BURN_IN:]
    count, terms = len(residuals), len(model.ar) + len(model.ma)
    misfit = count * np.log(np.mean(residuals**2) + 1e-30)
    aic, bic = misfit + 2 * terms, misfit + np.log(count) * terms
    return float(aic + bic) / 2
