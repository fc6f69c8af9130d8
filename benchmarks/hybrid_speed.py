"""CPU seconds a forecast, the hybrid against a plainly written one.

python -m benchmarks.hybrid_speed PANEL.csv --plain plain_hybrid.py [--plain-series 3]

Ours is a whole backtest, with its trainings and the import of its libraries, over the forecasts made.
The plain script is run as `SCRIPT PANEL_NAME SERIES_COUNT` and prints its CPU seconds a series.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.hybrid_accuracy import HORIZON, read_backtest
from cfmodels.evaluation.backtest import backtest
from cfmodels.frames import to_request
from cfmodels.models.hybrid import Hybrid


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plain", type=Path, required=True)
    parser.add_argument("--plain-series", type=int, default=3)
    args, panel, origins = read_backtest(parser)
    request = to_request(panel, horizon=HORIZON, wants_details=True)

    with threadpool_limits(1):
        frame = backtest(request, "hybrid", origins)
        walked = time.process_time()  # since the process started
        training = Hybrid().train(request, None)
        trained = time.process_time()
        Hybrid().forecast(request, training)
        forecast = time.process_time()
    count = len(frame) // HORIZON
    command = [sys.executable, args.plain, args.panel.stem, str(args.plain_series)]
    plain = float(subprocess.check_output(command, text=True))

    print(f"backtest, a forecast ({count} of them): {walked / count:.3f}")
    print(f"plain hybrid, a forecast: {plain:.2f}")
    print(f"speed-up: {plain * count / walked:.0f}")
    print(f"one training, a series: {(trained - walked) / len(request.names):.3f}")
    print(f"one forecast with details, a series: {(forecast - trained) / len(request.names):.3f}")


if __name__ == "__main__":
    main()
