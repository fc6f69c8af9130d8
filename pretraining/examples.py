"""What the pooled model and the hybrid would have read in each simulated project, and what came next."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cfmodels.frames import to_panel
from cfmodels.models.hybrid.decomposition import decompose
from cfmodels.models.hybrid.inputs import gather, obstacle
from cfmodels.models.pooled.member import KNOTS
from cfmodels.models.pooled.signals import Signals
from cfmodels.models.pooled.table import tabulate
from cfmodels.series import Floats, Month, to_month
from pretraining.projects import Project, simulate

UNDECOMPOSED = 0.6  # the share of the hybrid's examples that come as they do when it is adapted
LEAST_MONTHS = 12  # too few to decompose, but they teach the network what a short history is worth
SLOW_PROJECTS = 3  # one project in this many is also seen as quarterly and as annual prices


class Examples(NamedTuple):
    fields: tuple[NDArray[Any], ...]  # of a `View`, or of the hybrid's `Inputs`
    outcomes: Floats  # (example, knot): log changes; for the hybrid, in typical changes
    known_by: NDArray[Any]  # (example, knot): the month in which each outcome ends

    @property
    def quarters(self) -> NDArray[np.int64]:
        """Numbered from 0. Examples from one quarter share the shocks that followed it."""
        return np.unique(self.known_by[:, 0] // 3, return_inverse=True)[1]

    def until(self, cut: Month) -> "Examples":
        """Only the outcomes that were known by the end of a month."""
        outcomes = np.where(self.known_by <= cut, self.outcomes, np.nan)
        is_kept = ~np.isnan(outcomes).all(axis=1)
        return Examples(
            tuple(field[is_kept] for field in self.fields), outcomes[is_kept], self.known_by[is_kept]
        )


def collect(corpus: Mapping[str, pd.DataFrame], seeds: Iterable[int]) -> dict[str, Examples]:
    """By the part of an edition that they teach."""
    found = []
    for seed in seeds:
        project, rng = simulate(corpus, seed), np.random.default_rng(seed)
        found += [_examples(project, step, rng) for step in KNOTS if step == 1 or seed % SLOW_PROJECTS == 0]
    return join(found)


def join(parts: list[dict[str, Examples]]) -> dict[str, Examples]:
    joined = {}
    for key in sorted({key for part in parts for key in part}):
        fields, outcomes, known_by = zip(*(part[key] for part in parts if key in part), strict=True)
        columns = tuple(np.concatenate(field, dtype=np.float32) for field in zip(*fields, strict=True))
        joined[key] = Examples(columns, np.concatenate(outcomes), np.concatenate(known_by))
    return joined


def _examples(project: Project, step: int, rng: np.random.Generator) -> dict[str, Examples]:
    prices = _period_means(project.prices, step)
    starts = np.array([to_month(period) for period in prices.index])
    known = prices[starts + step - 1 <= project.origins[-1]].dropna(axis=1, how="all")
    if known.empty:
        return {}
    signals = Signals(tabulate(to_panel(known, step), step))
    table, knots = signals.table, np.array(KNOTS[step])
    values = prices.loc[starts >= table.start, list(table.names)].to_numpy()
    is_example = (signals.move_count >= 2) & table.is_observed & np.isin(table.names, project.shown)
    origins = [(origin + 1 - table.start) // step - 1 for origin in project.origins]
    is_example &= np.isin(np.arange(len(table.levels)), origins)[:, None] & (signals.regularity < 0.5)
    rows, columns = np.nonzero(is_example)
    if not len(rows):
        return {}
    outcomes = np.log(values[rows[:, None] + knots, columns[:, None]] / values[rows, columns, None])
    known_by = table.start + (rows[:, None] + knots + 1) * step - 1
    found = {f"pooled/{step}": Examples(signals.view(knots, (rows, columns)), outcomes, known_by)}
    runs = [_unbroken(values[: row + 1, column]) for row, column in zip(rows, columns, strict=True)]
    if step == 1 and (served := [index for index, run in enumerate(runs) if len(run) >= LEAST_MONTHS]):
        at = rows[served], columns[served]
        parts = [
            None if rng.random() < UNDECOMPOSED or obstacle(runs[index], 0) else decompose(runs[index])
            for index in served
        ]
        scaled = outcomes[served] / signals.size[at][:, None]
        found["hybrid"] = Examples(gather(signals, at, knots, parts), scaled, known_by[served])
    return found


def _period_means(prices: pd.DataFrame, step: int) -> pd.DataFrame:
    """Over whole calendar quarters or years, each named by its first month."""
    first = -to_month(prices.index[0]) % step
    values = prices.to_numpy()[first:]
    means = values[: len(values) // step * step].reshape(-1, step, prices.shape[1]).mean(axis=1)
    return pd.DataFrame(means, prices.index[first::step][: len(means)], prices.columns)


def _unbroken(values: Floats) -> Floats:
    return values[np.flatnonzero(np.isnan(values)).max(initial=-1) + 1 :]
