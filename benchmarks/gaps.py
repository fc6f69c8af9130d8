"""Hide known values in wide monthly panels, fill them by each method, and compare.

python -m benchmarks.gaps PANEL.csv [PANEL.csv ...]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from cfingest.imputation import fill

LENGTHS = (1, 2, 3, 6)
HOLES = 40  # for each series and length


def errors(panel: pd.DataFrame) -> pd.DataFrame:
    """The mean absolute error in percent, by method and gap length."""
    rng, rows = np.random.default_rng(0), []
    for name in panel:
        values = panel[name].dropna().to_numpy()
        for length in LENGTHS:
            for start in rng.integers(1, len(values) - length, HOLES):
                hole = slice(start, start + length)
                hidden = values.copy()
                hidden[hole] = np.nan
                for method in ("linear", "akima"):
                    filled = fill(hidden, method, length).values
                    rows.append((method, length, 100 * np.abs(filled[hole] / values[hole] - 1).mean()))
    return pd.DataFrame(rows, columns=["method", "length", "error"]).pivot_table("error", "method", "length")


if __name__ == "__main__":
    for path in sys.argv[1:] or sys.exit(__doc__):
        print(Path(path).stem, errors(pd.read_csv(path, index_col=0)).round(3), sep="\n")
