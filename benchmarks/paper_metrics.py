"""The error measures that the three papers report."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn import metrics


def paper_metrics(actual: ArrayLike, forecast: ArrayLike, predictors: int) -> dict[str, float]:
    """Every measure, by its column title. MAPE and Theil are in percent.

    Theil is the SVR paper's mean of |a - f| / (|a| + |f|), not the textbook's ratio of root mean squares.
    Adjusted R2 is NaN where the predictors leave no degree of freedom.
    """
    actual, forecast = np.ravel(actual), np.ravel(forecast)
    r2 = float(metrics.r2_score(actual, forecast))
    freedom = len(actual) - predictors - 1
    return {
        "adjusted R2": 1 - (1 - r2) * (len(actual) - 1) / freedom if freedom > 0 else float("nan"),
        "MSE": float(metrics.mean_squared_error(actual, forecast)),
        "RMSE": float(metrics.root_mean_squared_error(actual, forecast)),
        "MAE": float(metrics.mean_absolute_error(actual, forecast)),
        "MAPE": 100 * float(metrics.mean_absolute_percentage_error(actual, forecast)),
        "R2": r2,
        "Theil": 100 * float(np.mean(np.abs(actual - forecast) / (np.abs(actual) + np.abs(forecast)))),
    }
