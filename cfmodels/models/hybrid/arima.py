"""ARIMA for the smooth components: the ADF test chooses d, and AIC and BIC choose p and q.

Every forecast fits its own, so the estimators are plain least squares: statsmodels' take several times as
long as all of the hybrid's other steps together. The tests check them against statsmodels.
"""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from cfmodels.series import Floats

ORDERS = ((1, 0), (2, 0), (1, 1), (2, 1))
ADF_CRITICAL = -1.95  # the 5% point of the test without a constant
LONG_ORDER = 4  # of the autoregression whose residuals stand for the shocks (Hannan and Rissanen, 1982)


class Arima(NamedTuple):
    """A fitted model without a constant."""

    ar: list[float]
    differences: int
    ma: list[float]

    def __str__(self) -> str:
        return f"ARIMA({len(self.ar)},{self.differences},{len(self.ma)})"

    def forecast(self, component: Floats, steps: int) -> Floats:
        autoregressive, moving_average = [1.0, *(-term for term in self.ar)], [1.0, *self.ma]
        if self.differences:
            autoregressive = np.convolve(autoregressive, [1, -1]).tolist()
        shocks = np.append(lfilter(autoregressive, moving_average, component), np.zeros(steps))
        return lfilter(moving_average, autoregressive, shocks)[-steps:]

    @property
    def is_stable(self) -> bool:
        """Stationary and invertible, for p up to 2 and q up to 1."""
        first, second = [*self.ar, 0.0, 0.0][:2]
        return abs(first) < 1 - second < 2 and all(abs(term) < 1 for term in self.ma)


def adf_statistic(component: Floats) -> float:
    """The augmented Dickey-Fuller t statistic, with one lagged difference and no constant."""
    changes = np.diff(component)
    terms = np.column_stack([component[1:-1], changes[:-1]])
    slopes, residuals = _regress(terms, changes[1:])
    variance = residuals @ residuals / (len(residuals) - 2) * np.linalg.inv(_gram(terms))[0, 0]
    return float(slopes[0] / np.sqrt(variance + 1e-30))


def fit(component: Floats) -> Arima:
    """The stable candidate with the lowest mean of AIC and BIC."""
    differences = int(adf_statistic(component) > ADF_CRITICAL)
    values = np.diff(component, differences)
    lags = np.column_stack([values[LONG_ORDER - lag : -lag] for lag in range(1, LONG_ORDER + 1)])
    shocks = _regress(lags, values[LONG_ORDER:])[1]
    best, lowest = Arima([], differences, []), np.inf
    for p, q in ORDERS:
        terms = np.column_stack([lags[1:, :p], shocks[:-1]])[:, : p + q]
        slopes, residuals = _regress(terms, values[LONG_ORDER + 1 :])
        model, count = Arima(slopes[:p].tolist(), differences, slopes[p:].tolist()), len(residuals)
        criterion = count * np.log(residuals @ residuals / count + 1e-30) + (p + q) * (2 + np.log(count)) / 2
        if model.is_stable and criterion < lowest:
            best, lowest = model, criterion
    return best


def _regress(terms: Floats, target: Floats) -> tuple[Floats, Floats]:
    slopes = np.linalg.solve(_gram(terms), terms.T @ target).astype(float)
    return slopes, target - terms @ slopes


def _gram(terms: Floats) -> Floats:
    return terms.T @ terms + 1e-10 * np.eye(terms.shape[1])  # a straight line's lags are collinear
