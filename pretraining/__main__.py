"""Rebuild the editions in cfmodels/editions/ from a corpus: a folder with us.csv, uk.csv and world.csv.

python -m pretraining CORPUS
"""

import argparse
from collections.abc import Callable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.numpy
from joblib import Parallel, delayed, parallel_config

from cfmodels import editions
from cfmodels.series import Floats, to_month
from pretraining.combination import learn_combination, run_trials
from pretraining.examples import collect, join
from pretraining.members import learn_members
from pretraining.projects import read_corpus

FOLDER = Path(editions.__file__).parent
CUTS = [f"{year}-12" for year in range(1995, 2024, 4)]
PROJECTS = range(10_000)  # their seeds
TRIAL_PROJECTS = range(10_000, 12_400)
BATCH = 250


def build(corpus: Mapping[str, pd.DataFrame]) -> None:
    """The members first: the combination is learned from the forecasts that they then make."""

    def in_batches(function: Callable[..., Any], seeds: range) -> list[Any]:
        batches = (seeds[first : first + BATCH] for first in range(0, len(seeds), BATCH))
        return Parallel()(delayed(function)(corpus, batch) for batch in batches)

    print("Simulating projects", flush=True)
    examples = join(in_batches(collect, PROJECTS))
    print("Training the members", flush=True)
    members = Parallel()(delayed(learn_members)(examples, to_month(cut)) for cut in CUTS)
    for file in FOLDER.glob(f"*{editions.SUFFIX}"):
        file.unlink()
    for cut, arrays in zip(CUTS, members, strict=True):
        write(cut, arrays)
    print("Forecasting later years, to weigh the members", flush=True)
    trials = list(chain.from_iterable(in_batches(run_trials, TRIAL_PROJECTS)))
    for cut, arrays in zip(CUTS, members, strict=True):
        write(cut, arrays | learn_combination(trials, to_month(cut)))


def write(cut: str, arrays: Mapping[str, Floats]) -> None:
    stored = {name: np.ascontiguousarray(values, np.float32) for name, values in arrays.items()}
    (FOLDER / f"{cut}{editions.SUFFIX}").write_bytes(safetensors.numpy.save(stored))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m pretraining", description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    with parallel_config("loky", n_jobs=2, inner_max_num_threads=1):
        build(read_corpus(parser.parse_args().corpus))
    print(f"Wrote {len(CUTS)} editions to {FOLDER}")
