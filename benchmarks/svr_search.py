"""The coarse-then-fine search beside GridSearchCV on the full grid: CPU time and cross-validation score.

python -m benchmarks.svr_search [china_construction_annual.csv]
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from sklearn.preprocessing import minmax_scale

from benchmarks.svr_comparison import TEST_YEARS, full_grid, read_hubei, read_national
from cfmodels.models.svr.search import grid_search


def race(table: pd.DataFrame) -> dict[str, float]:
    scaled = minmax_scale(table.to_numpy()[:-TEST_YEARS])
    x, y = scaled[:, :-1], scaled[:, -1]
    start = time.process_time()
    point, scores = grid_search(x, y)
    middle = time.process_time()
    best = -full_grid().fit(x, y).best_score_
    ours, theirs = middle - start, time.process_time() - middle
    return {
        "CPU s": ours,
        "full grid CPU s": theirs,
        "speed-up": theirs / ours,
        "score ratio": scores[point] / best,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("national", type=Path, nargs="?")
    path = parser.parse_args().national
    tables = {"Hubei": read_hubei()} | ({"China": read_national(path)} if path else {})
    print(pd.DataFrame({name: race(table) for name, table in tables.items()}).T.round(3).to_string())


if __name__ == "__main__":
    main()
