"""The speed peer: statsforecast's AutoETS, AutoTheta, AutoCES and AutoARIMA on each series of a wide panel.

Run it with a Python that has statsforecast, which needs pandas < 3. It prints the CPU-seconds of one
12-month forecast of the panel's last 240 months, in logs, with imports and warm-up left out.
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from statsforecast.models import AutoARIMA, AutoCES, AutoETS, AutoTheta


def forecast(logs: np.ndarray) -> None:
    for model in (AutoETS, AutoTheta, AutoCES, AutoARIMA):
        model(season_length=12).forecast(y=logs, h=12, level=[20, 40, 60, 80])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    panel = np.log(pd.read_csv(sys.argv[1], index_col=0).to_numpy()[-240:].T)
    forecast(panel[0])
    began = time.process_time()
    for series in panel:
        forecast(series)
    print(time.process_time() - began)
