"""What was learned from the world's prices, as dated files that `python -m pretraining` builds.

A file is named for the last month of its training data. A forecast uses the newest that ends by its origin,
and none before the first, so a backtest never leans on what came later.
"""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import safetensors.numpy

from cfmodels.series import Floats, Month, Series, to_month

SUFFIX = ".safetensors"


class Edition(NamedTuple):
    name: str
    arrays: dict[str, Floats]

    def part(self, prefix: str) -> dict[str, Floats]:
        """The arrays stored as `prefix/name`, by name."""
        start = f"{prefix}/"
        return {key.removeprefix(start): array for key, array in self.arrays.items() if key.startswith(start)}


NO_EDITION = Edition("", {})


@cache
def shipped() -> tuple[Edition, ...]:
    """Oldest first."""
    editions = []
    for file in sorted(files(__name__).iterdir(), key=lambda file: file.name):
        if file.name.endswith(SUFFIX):
            arrays = safetensors.numpy.load(file.read_bytes())
            editions.append(
                Edition(file.name.removesuffix(SUFFIX), {k: v.astype(float) for k, v in arrays.items()})
            )
    return tuple(editions)


def edition_at(month: Month) -> Edition:
    return next((edition for edition in reversed(shipped()) if to_month(edition.name) <= month), NO_EDITION)


def edition_for(prices: Iterable[Series], step: int) -> Edition:
    """The edition in force at the end of the newest period of the prices that have this step."""
    return edition_at(max(s.end for s in prices if s.is_target and s.step == step) + step - 1)
