"""The pooled model as a member: fitted at a few horizons, and interpolated between them."""

from dataclasses import replace

import numpy as np

from cfmodels.forecaster import MEDIAN, Forecast, Learned, Request, Skip, Training
from cfmodels.models.pooled import regression
from cfmodels.models.pooled.neighbours import LEADERS, nowcast
from cfmodels.models.pooled.regression import Fit
from cfmodels.models.pooled.signals import UNCHANGED, Signals
from cfmodels.models.pooled.table import CONTEXT, LEAD_PERIODS, Table, tabulate
from cfmodels.series import Floats, Series

KNOTS = {1: (1, 2, 3, 6, 9, 12, 18, 24, 36), 3: (1, 2, 4, 8, 12), 12: (1, 2, 3)}  # periods, by step
MINIMUM_PERIODS = 4
WARM_UP = 4  # changes that a series has move_count before it gives examples
EXAMPLE_SERIES = 150
LARGEST_CHANGE = 5.0  # in logs; keeps a wild history from overflowing


class Pooled:
    name = "pooled"

    def applies(self, series: Series) -> bool:
        return True

    def train(self, request: Request, shared: Learned | None) -> Training:
        """Learns from every target of the panel, whichever the request names."""
        arrays = dict(shared.arrays) if shared else {}
        for step in sorted({series.step for series in request.series}):
            if f"centre/{step}" not in arrays:
                fits = _fit(Signals(tabulate(request.panel, step)))
                arrays |= {
                    f"{part}/{step}": np.array([getattr(f, part) for f in fits]) for part in Fit._fields
                }
        return Training({name: Learned() for name in request.names}, Learned(arrays=arrays))

    def forecast(self, request: Request, training: Training) -> dict[str, Forecast | Skip]:
        results: dict[str, Forecast | Skip] = {}
        for step in sorted({series.step for series in request.series}):
            table = tabulate(request.panel, step)
            fits = Fit(*(training.shared.arrays[f"{part}/{step}"] for part in Fit._fields))
            own = [series for series in request.series if series.step == step]
            changes = dict(
                zip(table.names, _forecast(table, fits, own[0].steps(request.horizon)), strict=True)
            )
            for series in own:
                prices = series.values[-1] * np.exp(
                    changes[series.name].clip(-LARGEST_CHANGE, LARGEST_CHANGE)
                )
                results[series.name] = _refusal(series, table) or Forecast(prices)
        return results


def _refusal(series: Series, table: Table) -> Skip | None:
    changes = np.diff(np.log(series.values[series.months >= table.start]))
    if np.count_nonzero(~np.isnan(changes)) < MINIMUM_PERIODS - 1:
        return Skip(f"needs at least {MINIMUM_PERIODS} periods among the project's last {CONTEXT}")
    if not (np.abs(changes) > UNCHANGED).any():
        return Skip("needs a price that has changed")
    return None


def _fit(signals: Signals) -> list[Fit]:
    table = signals.table
    columns = np.array(table.sample(EXAMPLE_SERIES, table.is_target))
    observed = np.where(table.is_observed, table.levels, np.nan)[:, columns]
    fits = []
    for periods in KNOTS[table.step]:
        changes = observed[periods:] - observed[:-periods]
        is_example = (np.abs(changes) > UNCHANGED) & (signals.move_count[:-periods, columns] >= WARM_UP)
        rows, chosen = np.nonzero(is_example)
        start = regression.prior(signals.centre_names, signals.spread_names, periods)
        view = signals.view(periods, (rows, columns[chosen]))
        fits.append(regression.fit(view, changes[is_example], start, periods, len(set(chosen))))
    return fits


def _forecast(table: Table, fits: Fit, steps: int) -> Floats:
    """(series, period, level) log changes from each series' own last period."""
    ends = len(table.levels) - 1 - np.argmax(~np.isnan(table.levels[::-1]), axis=0)
    signals = Signals(table)
    changes = _predict(signals, ends, fits, max(steps, LEAD_PERIODS))
    levels, narrowing = _catch_up(signals, ends, changes[..., MEDIAN])
    lags = np.count_nonzero(~np.isnan(levels) & np.isnan(table.levels), axis=0)
    if lags.any():
        later = _predict(Signals(replace(table, levels=levels)), ends + lags, fits, changes.shape[1])
        for column in np.flatnonzero(lags):
            end, lag = ends[column], lags[column]
            known = levels[end + 1 : end + lag + 1, column] - levels[end, column]
            centre = np.r_[known, known[-1] + later[column, :-lag, MEDIAN]]
            offsets = changes[column] - changes[column, :, MEDIAN, None]
            periods = np.arange(1, len(centre) + 1)
            left = np.sqrt(1 - np.minimum(narrowing[column] * np.minimum(lag, periods) / periods, 0.9))
            changes[column] = centre[:, None] + offsets * left[:, None]
    return changes[:, :steps]


def _predict(signals: Signals, rows: Floats, fits: Fit, steps: int) -> Floats:
    knots = np.log(KNOTS[signals.table.step])
    found = []
    for periods in range(1, steps + 1):
        shares = np.array([np.interp(np.log(periods), knots, row) for row in np.eye(len(knots))])
        view = signals.view(periods, (rows, np.arange(len(rows))))
        found.append(regression.predict(view, Fit(*(shares @ part for part in fits))))
    return np.stack(found, axis=1)


def _catch_up(signals: Signals, ends: Floats, medians: Floats) -> tuple[Floats, Floats]:
    """Levels with a late series' newest periods estimated from its peers', and the variance that explains."""
    table = signals.table
    levels, explained = table.levels.copy(), np.zeros(len(ends))
    peers = signals.surprise[:, table.sample(LEADERS, np.ones(len(ends), bool))]
    for column in np.flatnonzero(table.is_target & (ends < len(levels) - 1) & (medians[:, 0] != 0)):
        end, shift = ends[column], 0.0
        for ahead, row in enumerate(range(end + 1, min(end + 1 + LEAD_PERIODS, len(levels)))):
            if (found := nowcast(signals.surprise[:, column], peers, row)) is None:
                break
            shift += found[0] * signals.size[end, column]
            levels[row, column] = levels[end, column] + medians[column, ahead] + shift
            explained[column] = found[1]
    return levels, explained
