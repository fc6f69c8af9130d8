"""The speed peer of `costcast.forecast`: Chronos-2 with cross-learning, on a wide panel's last 240 months.

Run it with a Python that has chronos-forecasting. It prints the CPU-seconds of one 12-month forecast, with
imports, loading and warm-up left out.
"""

import sys
import time

import pandas as pd
import torch
from chronos import BaseChronosPipeline

if __name__ == "__main__":
    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    panel = list(torch.tensor(pd.read_csv(sys.argv[1], index_col=0).to_numpy()[-240:].T, dtype=torch.float32))
    for _ in range(2):
        began = time.process_time()
        pipeline.predict_quantiles(
            panel,
            prediction_length=12,
            quantile_levels=[level / 10 for level in range(1, 10)],
            cross_learning=True,
        )
    print(time.process_time() - began)
