"""Score `costcast.forecast` on 30 months of prices from a country that no edition has seen.

python -m benchmarks.unseen_countries COUNTRY.csv [--model NAME ...]

The file is a wide table in which related series stand side by side. Ten evenly spaced runs of twelve series
make ten projects. Only series that moved three times in their first 30 months count.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import read_prices, score
from costcast import forecast

MONTHS, PROJECTS, SERIES = 30, 10, 12


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("country", type=Path)
    parser.add_argument("--model", nargs="+", default=["ensemble"])
    options = parser.parse_args()
    prices = read_prices(options.country).dropna(axis=1).copy()
    prices = prices.loc[:, (prices.head(MONTHS).diff().abs() > 0).sum() >= 3]
    firsts = np.linspace(0, prices.shape[1] - SERIES, PROJECTS).astype(int)
    for model in options.model:
        forecasts = [
            forecast(prices.iloc[end - MONTHS : end, first : first + SERIES], models=model).assign(
                origin=prices.index[end - 1]
            )
            for first in firsts
            for end in range(MONTHS, len(prices) - 11, 5)
        ]
        print(model, score(prices, pd.concat(forecasts, ignore_index=True)).loc["1-12"].round(3).to_dict())


if __name__ == "__main__":
    main()
